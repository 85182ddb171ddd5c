//! The register allocator. Its time is near-linear in the size of the function. From the assignment on, it solves one
//! bank at a time.
//!
//! 1. `live_sets` and `liveness` find where each value is live, and when it is next read.
//! 2. `webs` coalesces the values that ought to share a register. `assignment` then goes through the webs by priority,
//!    and assigns a register to each that is worth one for its whole live range.
//! 3. `walk` goes through the code in order, giving each operand a register. It follows the assignment where it can, but
//!    may move, spill or reload any value anywhere, so it alone has to be right. `instruction` has its work at one
//!    instruction, with a short cut in `plain`, `edges` at the boundaries of blocks, and `loop_splitting` at the start of a loop.
//! 4. `edits` puts each spill wherever it is cheapest, and `slots` lays out the spill slots.
//!
//! In a bank that has pairs, a mask of registers that are claimed or taken also has all that overlaps them. `partners`
//! steers the assignment so that a value is made in the half of a pair that it is to be copied to.

mod assignment;
mod edges;
mod edits;
mod instruction;
mod intervals;
mod live_sets;
mod liveness;
mod loop_splitting;
mod moves;
mod occupancy;
mod partners;
mod plain;
mod slots;
mod walk;
mod webs;

use self::assignment::Assignment;
use self::edits::Edits;
use self::liveness::Liveness;
use self::walk::{Buffers, Walk};
use self::webs::Webs;
use super::problem::{Operand, Problem, Width};
use super::solution::{Allocation, Solution};
use crate::flow::{BlockNumber, Cfg};
use crate::pairs;
use crate::register::{BankId, Mask, bit, first, members};

/// A register of the bank, by its number there.
type Reg = u8;
const NO_REG: Reg = Reg::MAX;

/// The cost of an instruction's size, on a scale where running once in each call of the function costs 1.
const SIZE_WEIGHT: f32 = 0.3;

#[derive(Default)]
pub struct Solver {
    liveness: Liveness,
    webs: Webs,
    assignment: Assignment,
    buffers: Buffers,
    edits: Edits,
}

/// The problem, as far as one bank is concerned.
#[derive(Clone, Copy)]
struct Bank<'a> {
    problem: &'a Problem,
    cfg: &'a Cfg,
    id: BankId,
    available: Mask,
    /// The registers that the function may use without saving them.
    caller_saved: Mask,
    /// The callee-saved registers that keep only a narrow value over a call.
    partly_saved: Mask,
    has_pairs: bool,
}

impl Solver {
    /// Without `optimize`, no web is assigned a register, and values are simply kept in registers for as long as there is room.
    /// Gives nothing if some instruction needs more registers than there are.
    pub fn solve(
        &mut self,
        problem: &Problem,
        cfg: &Cfg,
        optimize: bool,
        solution: &mut Solution,
    ) -> Option<()> {
        solution.spill_units = 0;
        solution.moves.clear();
        crate::refill(&mut solution.allocations, problem.operands.len(), Allocation::NONE);
        self.liveness.analyse(problem, cfg);
        self.webs.form(problem, cfg, &mut self.liveness);
        self.buffers.start_function(problem);
        self.edits.start_function(problem.widths.len());
        for id in problem.banks() {
            let bank = Bank {
                problem,
                cfg,
                id,
                available: problem.available.mask(id),
                caller_saved: problem.caller_saved.mask(id),
                partly_saved: problem.partly_saved.mask(id),
                has_pairs: problem.has_pairs(id),
            };
            if optimize {
                self.assignment.choose(bank, &mut self.webs);
            } else {
                self.assignment.clear();
            }
            self.edits.start_bank();
            Walk::new(bank, self, &mut solution.allocations).run()?;
            self.edits.finish_bank(bank, &self.webs, solution);
        }
        solution.moves.sort_by_key(|it| it.point);
        Some(())
    }
}

impl<'a> Bank<'a> {
    fn blocks(self) -> impl DoubleEndedIterator<Item = BlockNumber> {
        self.cfg.blocks()
    }

    #[inline]
    fn insts(self, block: BlockNumber) -> std::ops::Range<usize> {
        self.problem.insts_of(block)
    }

    /// The instruction's operands in this bank, each with its place among all those of the function.
    #[inline]
    fn operands(self, inst: usize) -> impl Iterator<Item = (usize, Operand)> + Clone + 'a {
        let all = self.problem.operands_of(inst).iter().copied();
        (self.problem.first_operand(inst)..)
            .zip(all)
            .filter(move |(_, operand)| operand.value.bank() == self.id)
    }

    #[inline]
    fn params(self, block: BlockNumber) -> impl Iterator<Item = usize> + 'a {
        let params = self.problem.params_of(block).iter();
        params.filter(move |param| param.bank() == self.id).map(|param| param.index())
    }

    /// Each parameter of a block's nth successor, with the argument that it gets.
    #[inline]
    fn bindings(self, block: BlockNumber, successor: usize) -> impl Iterator<Item = (usize, usize)> + 'a {
        let params = self.problem.params_of(self.cfg.successors(block)[successor]);
        let pairs = params.iter().zip(self.problem.arguments_of(self.cfg.edges(block).start + successor));
        pairs
            .filter(move |(param, _)| param.bank() == self.id)
            .map(|(param, argument)| (param.index(), argument.index()))
    }

    #[inline]
    fn clobbers(self, inst: usize) -> Mask {
        self.problem.clobbers_of(inst).map_or(0, |clobbers| clobbers.mask(self.id))
    }

    /// The registers that share a bit with one of these.
    #[inline]
    fn overlapping(self, registers: Mask) -> Mask {
        if self.has_pairs { pairs::overlapping(registers) } else { registers }
    }

    /// The registers that can't hold another value while this one holds one.
    #[inline]
    fn span(self, reg: Reg) -> Mask {
        self.overlapping(bit(reg))
    }

    /// The pairs or the single registers, whichever can hold the value.
    #[inline]
    fn fitting(self, value: usize) -> Mask {
        if self.has_pairs { pairs::of_kind(self.problem.width(value).is_pair) } else { !0 }
    }

    /// The callee-saved registers in which a value of this width doesn't outlast a call.
    #[inline]
    fn too_narrow(self, width: Width) -> Mask {
        let exceeds = self.partly_saved != 0 && width.bytes > self.problem.saved_bytes[self.id.index()];
        if exceeds { self.partly_saved } else { 0 }
    }

    #[inline]
    fn weight(self, block: BlockNumber) -> f32 {
        weight(self.problem, block)
    }
}

/// What it costs to add an instruction to this block.
#[inline]
fn weight(problem: &Problem, block: BlockNumber) -> f32 {
    problem.blocks[block.index()].frequency + SIZE_WEIGHT
}

/// A key that sorts by falling priority, and has the index in its low half. Positive floats sort as their bits do.
#[inline]
fn highest_first(priority: f32, index: usize) -> u64 {
    u64::from(!priority.to_bits()) << 32 | index as u64
}
