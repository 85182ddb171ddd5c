//! The target description, digested once into the tables that the passes over machine IR read.

mod inst_info;
mod memory_forms;

use std::ops::Index;

use dag_core::description::{Description, ParamKind};
use dag_core::id::{BlockId, ClassId, ImmId, InstId, RegId};
use dag_core::op::Op;
use dag_core::rule::{Step, Term};
use dag_core::{Mode, Target};
use regalloc2::{PReg, PRegSet, RegClass};

pub use self::inst_info::InstInfo;
use crate::mir::{Inst, Opcode, Operand, Run};

pub const BANKS: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

/// Most frames are smaller than this.
const NEAR: i64 = 512;

pub struct Machine<'a> {
    pub target: &'a Target,
    pub description: &'a Description,
    /// With the default features.
    pub mode: Mode,
    pub pointer_class: ClassId,
    pub allocatable: PRegSet,
    /// For each convention, the allocatable registers that a call overwrites.
    pub call_clobbers: Vec<PRegSet>,
    pub trap: Option<InstId>,
    pub has_delay_slots: bool,
    /// The least that any branch reaches.
    pub shortest_range: Option<u64>,
    /// Offsets in this range are known to fit the frame's form.
    near: std::ops::Range<i64>,
    insts: Vec<InstInfo>,
    physical: Vec<Option<PReg>>,
    registers: [RegId; PReg::NUM_INDEX],
    class_bytes: Vec<u32>,
}

/// The operands of an instruction that the description names for a job. Each goes to the parameter of its kind.
#[derive(Clone, Copy)]
pub struct Fill {
    pub result: Operand,
    pub input: Operand,
    /// The register of the frame's form.
    pub base: Operand,
    pub immediate: i64,
}

impl Fill {
    pub const NONE: Fill =
        Fill { result: Operand::State, input: Operand::State, base: Operand::State, immediate: 0 };

    pub fn registers(result: RegId, input: RegId, immediate: i64) -> Fill {
        Fill { result: Operand::Reg(result), input: Operand::Reg(input), immediate, ..Fill::NONE }
    }

    /// A load into `register`, or a store of it.
    pub fn access(register: RegId, base: RegId, offset: i64) -> Fill {
        Fill { base: Operand::Reg(base), ..Fill::registers(register, register, offset) }
    }

    pub fn label(block: BlockId) -> Fill {
        Fill { input: Operand::Label(block), ..Fill::NONE }
    }
}

impl<'a> Machine<'a> {
    pub fn new(target: &'a Target, mode: Mode) -> Self {
        let description = &target.description;
        let mut physical = vec![None; description.registers.len()];
        let mut registers = [RegId(0); PReg::NUM_INDEX];
        let mut allocatable = PRegSet::empty();
        for (&class, bank) in description.banks.iter().zip(BANKS) {
            for (position, &register) in description[class].order.iter().enumerate().take(PReg::MAX) {
                let preg = PReg::new(position, bank);
                physical[register.index()] = Some(preg);
                registers[preg.index()] = register;
                allocatable.add(preg);
            }
        }
        let bytes = |class: &dag_core::description::RegClass| class.types.iter().map(|ty| ty.bytes()).max();
        let mut machine = Machine {
            target,
            description,
            mode,
            pointer_class: description.class_of(description.pointer).unwrap_or(ClassId(0)),
            allocatable,
            call_clobbers: Vec::new(),
            trap: description.insts.iter().position(is_trap).map(InstId::new),
            has_delay_slots: description.insts.iter().any(|inst| inst.delay_slot),
            shortest_range: description.insts.iter().filter_map(|inst| inst.range).min(),
            near: 0..0,
            insts: Vec::new(),
            physical,
            registers,
            class_bytes: description
                .classes
                .iter()
                .map(|c| bytes(c).unwrap_or(1).next_power_of_two())
                .collect(),
        };
        for convention in &description.conventions {
            let saved = convention.saved.iter().filter(|&&saved| saved != description.frame.return_address);
            machine.call_clobbers.push(machine.set_of(saved).invert() & allocatable);
        }
        machine.insts = description.insts.iter().map(|inst| InstInfo::new(&machine, inst)).collect();
        // These move a value to or from a place that no operand shows, so they are needed even if it is not.
        let places = description.conventions.iter().flat_map(|convention| &convention.results);
        for id in places.filter_map(|place| place.moves).flat_map(<[InstId; 2]>::from) {
            (machine.insts[id.index()].pure, machine.insts[id.index()].speculable) = (false, false);
        }
        if mode.optimize {
            for (id, form) in memory_forms::find(description) {
                machine.insts[id.index()].memory_forms.push(form);
            }
        }
        machine.near.end = (0..NEAR).find(|&offset| !machine.reaches(offset)).unwrap_or(NEAR);
        machine
    }

    /// The allocator's name for a register, unless it is reserved.
    #[inline]
    pub fn preg(&self, register: RegId) -> Option<PReg> {
        self.physical[register.index()]
    }

    #[inline]
    pub fn register(&self, preg: PReg) -> RegId {
        self.registers[preg.index()]
    }

    pub fn set_of<'r>(&self, registers: impl IntoIterator<Item = &'r RegId>) -> PRegSet {
        let pregs = registers.into_iter().filter_map(|&register| self.preg(register));
        pregs.fold(PRegSet::empty(), PRegSet::with)
    }

    #[inline]
    pub fn bank(&self, class: ClassId) -> RegClass {
        BANKS[usize::from(self.description[class].bank)]
    }

    /// The size and alignment of a spilled register.
    #[inline]
    pub fn class_bytes(&self, class: ClassId) -> u32 {
        self.class_bytes[class.index()]
    }

    /// The class that moves all of a register.
    pub fn whole_class(&self, register: RegId) -> ClassId {
        let bank = self.description[register].bank;
        bank.map_or(self.pointer_class, |bank| self.description.banks[usize::from(bank)])
    }

    pub fn accepts(&self, imm: ImmId, value: i64) -> bool {
        let value = i128::from(value);
        dag_core::ty::sign_extend(value as u128, self.description[imm].ty.bits()) == value
            && self.target.imm_accepts(imm, value, self.mode)
    }

    /// Whether `value` fits the immediate among an instruction's inputs.
    pub fn takes_immediate(&self, inst: InstId, value: i64) -> bool {
        let mut kinds = self.description[inst].ins.iter().map(|param| param.kind);
        kinds.any(|kind| matches!(kind, ParamKind::Imm(imm) if self.accepts(imm, value)))
    }

    /// Whether the frame's form can hold `offset`.
    pub fn reaches(&self, offset: i64) -> bool {
        let kind = self.description[self.description.frame.form].parts[1].kind;
        self.near.contains(&offset) || matches!(kind, ParamKind::Imm(imm) if self.accepts(imm, offset))
    }

    /// Makes an instruction whose operands are added to `pool`. Its temporaries get the scratch register.
    pub fn synthesize(&self, pool: &mut Vec<Operand>, id: InstId, fill: Fill) -> Inst {
        let (inst, frame) = (&self.description[id], &self.description.frame);
        let start = pool.len() as u32;
        pool.extend(inst.outs.iter().map(|out| match out.kind {
            ParamKind::State(_) => Operand::State,
            _ => fill.result,
        }));
        for input in &inst.ins {
            match input.kind {
                ParamKind::State(_) => pool.push(Operand::State),
                ParamKind::Imm(_) => pool.push(Operand::Imm(fill.immediate)),
                ParamKind::Operand(_) => {
                    pool.extend([Operand::Form(frame.form), fill.base, Operand::Imm(fill.immediate)]);
                }
                _ => pool.push(fill.input),
            }
        }
        pool.extend(
            inst.temps.iter().map(|temp| temp.fixed.or(frame.scratch).map_or(fill.result, Operand::Reg)),
        );
        Inst { opcode: Opcode::Target(id), operands: Run { start, end: pool.len() as u32 }, location: 0 }
    }

    pub fn jump(&self, pool: &mut Vec<Operand>, target: BlockId) -> Inst {
        self.synthesize(pool, self.description.branches.jump, Fill::label(target))
    }

    pub fn has_delay_slot(&self, inst: &Inst) -> bool {
        matches!(inst.opcode, Opcode::Target(id) if self.description[id].delay_slot)
    }

    /// What is known of a target's instruction; nothing for a pseudo-instruction.
    #[inline]
    pub fn info(&self, inst: &Inst) -> Option<&InstInfo> {
        if let Opcode::Target(id) = inst.opcode { Some(&self[id]) } else { None }
    }
}

fn is_trap(inst: &dag_core::description::Inst) -> bool {
    let traps = |step: &Step| matches!(&step.term, Term::Node(node) if node.op == Op::Trap);
    inst.params().next().is_none() && inst.guard.is_none() && inst.sem.body.steps.iter().any(traps)
}

impl Index<InstId> for Machine<'_> {
    type Output = InstInfo;

    #[inline]
    fn index(&self, id: InstId) -> &InstInfo {
        &self.insts[id.index()]
    }
}
