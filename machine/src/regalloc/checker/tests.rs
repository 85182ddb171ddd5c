//! Each test states a small allocation that is right, and the same with one mistake.

use dag_core::id::ClassId;

use super::Fault;
use crate::flow::{BlockNumber, Cfg};
use crate::mir::Run;
use crate::regalloc::problem::{
    Access, BlockEntry, Constraint, InstEntry, NO_CLOBBERS, Operand, Problem, Timing, Value, Width,
};
use crate::regalloc::solution::{Allocation, Move, Point, Solution};
use crate::register::{BankId, PReg, Unit, Units};

const BANK: BankId = BankId(0);
/// Registers 0 to 3 are singles. This one is the pair of 0 and 1.
const PAIR: u8 = 4;
const RESERVED: u8 = 5;
/// A call preserves four of its bytes.
const PARTLY_SAVED: u8 = 3;
/// This value has eight bytes, and the others four.
const WIDE: usize = 9;

type Placed = (Operand, Allocation);

fn r(number: u8) -> Allocation {
    Allocation::register(PReg::new(BANK, number))
}

fn slot(offset: usize) -> Allocation {
    Allocation::slot(offset)
}

fn width(bytes: u8) -> Width {
    Width {
        bytes,
        bits: 8 * u16::from(bytes),
        class: ClassId(0),
        is_pair: bytes == 8,
        units: bytes / 4,
        bank: BANK,
    }
}

fn read(value: usize, place: Allocation) -> Placed {
    let value = Value::new(value, BANK);
    (
        Operand {
            value,
            inst: 0,
            constraint: Constraint::Register,
            access: Access::Use,
            timing: Timing::Early,
        },
        place,
    )
}

fn def(value: usize, place: Allocation) -> Placed {
    (Operand { access: Access::Def, timing: Timing::Late, ..read(value, place).0 }, place)
}

fn with(constraint: Constraint, (operand, place): Placed) -> Placed {
    (Operand { constraint, ..operand }, place)
}

fn timed(timing: Timing, (operand, place): Placed) -> Placed {
    (Operand { timing, ..operand }, place)
}

#[derive(Default)]
struct Code {
    problem: Problem,
    solution: Solution,
    successors: Vec<Vec<BlockNumber>>,
}

impl Code {
    fn new() -> Code {
        Code::default().block(&[])
    }

    fn values(&mut self, values: &[usize]) -> Run {
        Run::append(&mut self.problem.values, values.iter().map(|&value| Value::new(value, BANK)))
    }

    fn block(mut self, params: &[usize]) -> Code {
        let (params, insts) = (self.values(params), Run::append(&mut self.problem.insts, []));
        self.problem.blocks.push(BlockEntry { insts, params, frequency: 1.0, loop_end: BlockNumber(0) });
        self.successors.push(Vec::new());
        self
    }

    fn inst(mut self, placed: &[Placed]) -> Code {
        let inst = self.problem.insts.len() as u32;
        let operands =
            Run::append(&mut self.problem.operands, placed.iter().map(|it| Operand { inst, ..it.0 }));
        self.solution.allocations.extend(placed.iter().map(|it| it.1));
        self.problem.insts.push(InstEntry {
            operands,
            clobbers: NO_CLOBBERS,
            calls: false,
            banks: 1,
            is_plain: false,
        });
        self.problem.blocks.last_mut().unwrap().insts.end += 1;
        self
    }

    fn call(mut self, placed: &[Placed], clobbered: u8) -> Code {
        self = self.inst(placed);
        let inst = self.problem.insts.last_mut().unwrap();
        (inst.clobbers, inst.calls) = (self.problem.clobbers.len() as u32, true);
        self.problem.clobbers.push([PReg::new(BANK, clobbered)].into_iter().collect());
        self
    }

    fn copy(mut self, from: Allocation, to: Allocation, bytes: u8) -> Code {
        let point = Point::before(self.problem.insts.len());
        self.solution.moves.push(Move { point, from, to, width: width(bytes) });
        self
    }

    /// Ends the block with an instruction that leads to each of `targets`.
    fn branch(mut self, targets: &[usize], arguments: &[usize]) -> Code {
        for &target in targets {
            let arguments = self.values(arguments);
            self.problem.arguments.push(arguments);
            self.successors.last_mut().unwrap().push(BlockNumber::new(target));
        }
        self.inst(&[])
    }

    fn fault(mut self) -> Option<Fault> {
        let (mut units, mut cfg, problem) = (Units::default(), Cfg::default(), &mut self.problem);
        [0, 1, 2, 3, RESERVED].into_iter().for_each(|it| units.add(PReg::new(BANK, it), [Unit(it.into())]));
        units.add(PReg::new(BANK, PAIR), [Unit(0), Unit(1)]);
        cfg.build(self.successors);
        let values = problem.operands.len() + WIDE + 1;
        problem.widths = (0..values).map(|value| width(if value == WIDE { 8 } else { 4 })).collect();
        problem.available = (0..RESERVED).map(|number| PReg::new(BANK, number)).collect();
        problem.partly_saved.insert(PReg::new(BANK, PARTLY_SAVED));
        (problem.saved_bytes[0], problem.spill_unit) = (4, 4);
        self.solution.spill_units = values;
        super::check(problem, &cfg, &units, &self.solution).err().map(|error| error.fault)
    }
}

#[track_caller]
fn check<T>(code: impl Fn(T) -> Code, right: T, wrong: T, fault: Fault) {
    assert_eq!(code(right).fault(), None);
    assert_eq!(code(wrong).fault(), Some(fault));
}

#[test]
fn a_live_value_must_not_be_overwritten() {
    let code = |second| Code::new().inst(&[def(0, r(0))]).inst(&[def(1, second)]).inst(&[read(0, r(0))]);
    check(code, r(1), r(0), Fault::WrongValue);
    check(code, r(1), r(RESERVED), Fault::Unavailable);
    check(code, r(1), slot(0), Fault::NeedsRegister);
}

#[test]
fn a_pair_overlaps_both_of_its_singles() {
    let single_first = |it| Code::new().inst(&[def(0, it)]).inst(&[def(WIDE, r(PAIR))]).inst(&[read(0, it)]);
    let pair_first =
        |it| Code::new().inst(&[def(WIDE, r(PAIR))]).inst(&[def(0, it)]).inst(&[read(WIDE, r(PAIR))]);
    let together = |it| Code::new().inst(&[def(WIDE, r(PAIR)), def(0, it)]);
    let clobbered = |it| Code::new().inst(&[def(WIDE, r(PAIR))]).call(&[], it).inst(&[read(WIDE, r(PAIR))]);
    for half in [0, 1] {
        check(single_first, r(2), r(half), Fault::WrongValue);
        check(pair_first, r(2), r(half), Fault::WrongValue);
        check(together, r(2), r(half), Fault::ResultsOverlap);
        check(clobbered, 2, half, Fault::WrongValue);
    }
}

#[test]
fn a_value_takes_a_register_of_its_own_kind() {
    let in_bank_with_pairs = |mut code: Code| {
        code.problem.paired_banks = 1;
        code
    };
    check(|it| in_bank_with_pairs(Code::new().inst(&[def(WIDE, it)])), r(PAIR), r(0), Fault::Unavailable);
    check(|it| in_bank_with_pairs(Code::new().inst(&[def(0, it)])), r(0), r(PAIR), Fault::Unavailable);
}

#[test]
fn a_single_value_goes_along_with_its_pair() {
    let code = |half| {
        let saved = Code::new().inst(&[def(0, r(1))]).copy(r(PAIR), slot(0), 8).inst(&[def(1, r(1))]);
        saved.copy(slot(0), r(PAIR), 8).inst(&[read(0, half)])
    };
    check(code, r(1), r(0), Fault::WrongValue);
}

#[test]
fn fixed_and_tied_operands_get_their_registers() {
    check(
        |it| Code::new().inst(&[with(Constraint::Fixed(2), def(0, it))]),
        r(2),
        r(1),
        Fault::NotFixedRegister,
    );
    let tied =
        |it| Code::new().inst(&[def(0, r(0))]).inst(&[with(Constraint::Tied(1), def(1, it)), read(0, r(0))]);
    check(tied, r(0), r(1), Fault::NotTied);
}

#[test]
fn an_operand_stays_in_its_subset() {
    let code = |place| {
        let mut code = Code::new().inst(&[def(0, place)]);
        code.problem.limits.restrict(0, 0b110);
        code
    };
    check(code, r(2), r(0), Fault::OutsideSubset);
}

#[test]
fn early_results_and_late_inputs_share_no_register() {
    let start = || Code::new().inst(&[def(0, r(0))]);
    let late_input = timed(Timing::Late, read(0, r(0)));
    check(
        |it| start().inst(&[timed(it, def(1, r(0))), read(0, r(0))]),
        Timing::Late,
        Timing::Early,
        Fault::WrongValue,
    );
    check(|it| start().inst(&[def(1, it), late_input]), r(1), r(0), Fault::WrongValue);
    check(|it| start().call(&[late_input], it), 1, 0, Fault::WrongValue);
}

#[test]
fn a_partly_saved_register_keeps_only_a_narrow_value_over_a_call() {
    let place = r(PARTLY_SAVED);
    let code = |value| Code::new().inst(&[def(value, place)]).call(&[], 0).inst(&[read(value, place)]);
    check(code, 0, WIDE, Fault::Truncated);
}

#[test]
fn a_spill_is_wide_enough_and_its_slot_is_left_alone() {
    let code = |(bytes, other)| {
        let spilled = Code::new().inst(&[def(WIDE, r(0)), def(0, r(1))]).copy(r(0), slot(0), bytes);
        spilled.copy(r(1), other, 4).copy(slot(0), r(2), 8).inst(&[read(WIDE, r(2))])
    };
    check(code, (8, slot(2)), (4, slot(2)), Fault::Truncated);
    check(code, (8, slot(2)), (8, slot(1)), Fault::WrongValue);
    check(code, (8, slot(2)), (8, slot(1000)), Fault::Unavailable);
}

#[test]
fn a_slot_holds_its_value_on_every_path() {
    let code = |other| {
        let entry =
            Code::new().inst(&[def(0, r(0)), def(1, r(1))]).copy(r(0), slot(0), 4).branch(&[1, 2], &[]);
        let arms = entry.block(&[]).branch(&[3], &[]).block(&[]).copy(r(1), other, 4).branch(&[3], &[]);
        arms.block(&[])
            .branch(&[4], &[])
            .block(&[])
            .inst(&[with(Constraint::RegisterOrSlot, read(0, slot(0)))])
    };
    check(code, slot(1), slot(0), Fault::WrongValue);
}

#[test]
fn a_back_edge_brings_its_argument_to_the_parameter() {
    let code = |to| {
        let header = Code::new().inst(&[def(0, r(0))]).branch(&[1], &[0]).block(&[1]);
        header.inst(&[def(2, r(1)), read(1, r(0))]).copy(r(1), to, 4).branch(&[1], &[2])
    };
    check(code, r(0), r(2), Fault::WrongValue);
}

#[test]
fn many_spills_that_are_live_in_many_blocks_are_checked_quickly() {
    const COUNT: usize = 20_000;
    let values = || WIDE + 1..WIDE + 1 + COUNT;
    let code = |last_slot| {
        let mut code =
            values().fold(Code::new(), |code, it| code.inst(&[def(it, r(0))]).copy(r(0), slot(it), 4));
        code = (1..COUNT).fold(code, |code, next| code.branch(&[next], &[]).block(&[]));
        code = code.copy(r(0), last_slot, 4);
        values().fold(code, |code, it| code.copy(slot(it), r(1), 4).inst(&[read(it, r(1))]))
    };
    check(code, slot(0), slot(COUNT), Fault::WrongValue);
}
