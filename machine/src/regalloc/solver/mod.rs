//! The register allocator. It solves one bank at a time, in time near-linear in the size of the function.
//!
//! 1. `liveness` finds where each value is live, and when it is next read.
//! 2. `webs` joins the values that ought to share a register, and `homes` picks one for each web that earns it.
//! 3. `walk` goes through the code in order, giving each operand a register. Homes are only its preferences, so it
//!    alone has to be right: it may move, spill or reload any value anywhere, and mends the edges afterwards.
//! 4. `edits` stores each spilled value wherever that is cheaper, and `slots` lays out the spills.
//!
//! It takes regalloc2's statement of the problem and gives its form of answer, so that crate's checker can judge it.

mod edges;
mod edits;
mod homes;
mod instruction;
mod intervals;
mod liveness;
mod loops;
mod moves;
mod occupancy;
mod slots;
mod walk;
mod webs;

use dag_core::id::ClassId;
use regalloc2::{Allocation, Block, Function, Inst, Operand, Output, PRegSet, RegAllocError, RegClass};

use self::edits::Edits;
use self::homes::Homes;
use self::liveness::Liveness;
use self::walk::{Buffers, Walk};
use self::webs::Webs;
use super::Problem;
use super::problem::Width;

/// A register of the bank, by its number there.
type Reg = u8;
const NO_REG: Reg = Reg::MAX;

/// What an instruction costs just by being there, where running once in each call costs 1.
const SIZE_WEIGHT: f32 = 0.3;

/// A bit for each register of the bank.
type Mask = u64;

#[derive(Default)]
pub struct Solver {
    liveness: Liveness,
    webs: Webs,
    homes: Homes,
    buffers: Buffers,
    edits: Edits,
    answer: Answer,
}

#[derive(Default)]
pub struct Answer {
    pub output: Output,
    /// For each edit, the class whose instructions make it.
    pub classes: Vec<ClassId>,
}

/// The problem, as far as one bank is concerned.
#[derive(Clone, Copy)]
struct Bank<'a> {
    problem: &'a Problem,
    class: RegClass,
    available: Mask,
    /// Those that a function may use without saving them.
    volatile: Mask,
    /// Those that keep only a narrow value over a call.
    partly_saved: Mask,
}

impl Solver {
    /// Without `optimize`, values get no homes and are simply kept in registers for as long as there is room.
    pub fn solve(
        &mut self,
        problem: &Problem,
        available: PRegSet,
        volatile: PRegSet,
        optimize: bool,
    ) -> Result<&Answer, RegAllocError> {
        let output = &mut self.answer.output;
        output.num_spillslots = 0;
        output.inst_alloc_offsets.clear();
        output
            .inst_alloc_offsets
            .extend((0..problem.num_insts()).map(|inst| problem.first_operand(inst) as u32));
        crate::refill(&mut output.allocs, problem.num_operands(), Allocation::none());
        self.edits.start();
        for class in problem.banks() {
            let available = mask_of(available, class);
            let (volatile, partly_saved) =
                (mask_of(volatile, class) & available, problem.partly_saved(class));
            let bank = Bank { problem, class, available, volatile, partly_saved };
            self.liveness.analyse(bank);
            self.webs.form(bank, &mut self.liveness);
            if optimize {
                self.homes.choose(bank, &mut self.webs);
            } else {
                self.homes.clear();
            }
            self.edits.start_bank(problem.num_vregs());
            let answer = (&mut self.edits, &mut output.allocs[..]);
            Walk::new(bank, &self.liveness, (&mut self.webs, &self.homes), &mut self.buffers, answer)
                .run()?;
            self.edits.finish_bank(bank, &self.webs, output);
        }
        self.edits.finish(&mut self.answer);
        Ok(&self.answer)
    }
}

impl<'a> Bank<'a> {
    fn blocks(self) -> impl DoubleEndedIterator<Item = Block> {
        (0..self.problem.num_blocks()).map(Block::new)
    }

    #[inline]
    fn insts(self, block: Block) -> std::ops::Range<usize> {
        let insts = self.problem.block_insns(block);
        insts.first().index()..insts.last().index() + 1
    }

    /// The instruction's operands in this bank, each with its place among all those of the function.
    #[inline]
    fn operands(self, inst: usize) -> impl Iterator<Item = (usize, Operand)> + Clone + 'a {
        let all = self.problem.inst_operands(Inst::new(inst)).iter().copied();
        (self.problem.first_operand(inst)..)
            .zip(all)
            .filter(move |(_, operand)| operand.class() == self.class)
    }

    #[inline]
    fn params(self, block: Block) -> impl Iterator<Item = usize> + 'a {
        let params = self.problem.block_params(block).iter();
        params.filter(move |param| param.class() == self.class).map(|param| param.vreg())
    }

    /// Each parameter of a block's nth successor, with the argument that it gets.
    #[inline]
    fn bindings(self, block: Block, successor: usize) -> impl Iterator<Item = (usize, usize)> + 'a {
        let params = self.problem.block_params(self.problem.block_succs(block)[successor]);
        let pairs = params.iter().zip(self.problem.branch_blockparams(block, Inst::invalid(), successor));
        pairs
            .filter(move |(param, _)| param.class() == self.class)
            .map(|(param, argument)| (param.vreg(), argument.vreg()))
    }

    #[inline]
    fn clobbers(self, inst: usize) -> Mask {
        self.problem.clobber_mask(inst, self.class)
    }

    /// The saved registers in which a value of this width doesn't outlast a call.
    #[inline]
    fn too_narrow(self, width: Width) -> Mask {
        let exceeds = self.partly_saved != 0 && self.problem.exceeds_saved_part(self.class, width);
        if exceeds { self.partly_saved } else { 0 }
    }

    /// What an instruction costs there.
    #[inline]
    fn weight(self, block: Block) -> f32 {
        self.problem.frequency(block) + SIZE_WEIGHT
    }
}

pub(super) fn mask_of(set: PRegSet, class: RegClass) -> Mask {
    set.into_iter().filter(|preg| preg.class() == class).fold(0, |mask, preg| mask | 1 << preg.hw_enc())
}

#[inline]
fn bit(reg: Reg) -> Mask {
    1u64.checked_shl(reg.into()).unwrap_or(0)
}

#[inline]
fn first(mask: Mask) -> Option<Reg> {
    (mask != 0).then(|| mask.trailing_zeros() as Reg)
}

#[inline]
fn members(mut mask: Mask) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || first(mask).inspect(|_| mask &= mask - 1))
}

#[inline]
fn fixed_reg(operand: Operand) -> Option<Reg> {
    if let regalloc2::OperandConstraint::FixedReg(preg) = operand.constraint() {
        Some(preg.hw_enc() as Reg)
    } else {
        None
    }
}
