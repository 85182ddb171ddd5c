//! Goes through the blocks in order, tracking what each register holds.
//!
//! A live value is in at most one register. If it is in none, its web's slot has it.

use super::assignment::Assignment;
use super::edges::Edges;
use super::edits::Edits;
use super::liveness::{LATER, Liveness};
use super::loop_splitting::LoopSplits;
use super::moves::{Location, ParallelMove};
use super::webs::Webs;
use super::{Bank, Mask, NO_REG, Reg, Solver, bit, first, members};
use crate::flow::BlockNumber;
use crate::regalloc::problem::{NO_CLOBBERS, Problem};
use crate::regalloc::solution::{Allocation, Point};

/// How far ahead, in positions, an unassigned value looks for a register that no web is assigned.
const LOOKAHEAD: u32 = 64;

/// An argument is made in the register that passes it only if the call is at most this many instructions away.
const NEAR_CALL: u32 = 16;

/// The loss from evicting a value that the very next instruction reads. It falls off with the distance to the reader, and
/// is large enough that a near reader outweighs a store and any difference in weight.
const NEAR_READER_LOSS: f32 = 16.0;

/// What an occupied register holds.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub value: u32,
    /// The next instruction in this block that reads the value, or else `LATER`.
    pub next_reader: u32,
}

#[derive(Default)]
pub struct Buffers {
    /// For each value, the register that holds it.
    pub places: Vec<Reg>,
    pub moves: ParallelMove,
    pub edges: Edges,
    pub splits: LoopSplits,
}

impl Buffers {
    pub fn start_function(&mut self, problem: &Problem) {
        crate::refill(&mut self.places, problem.widths.len(), NO_REG);
        self.edges.start_function(problem);
    }
}

pub(super) struct Walk<'a> {
    pub bank: Bank<'a>,
    pub liveness: &'a Liveness,
    pub webs: &'a mut Webs,
    pub assignment: &'a Assignment,
    pub buffers: &'a mut Buffers,
    pub edits: &'a mut Edits,
    pub allocations: &'a mut [Allocation],

    pub held: [Contents; Mask::BITS as usize],
    pub occupied: Mask,
    /// The registers whose values are in their slots too.
    pub clean: Mask,
    /// The registers that cost nothing more to use: the caller-saved ones, and the callee-saved ones already in use.
    pub cost_free: Mask,
    /// Where the next move goes.
    pub point: Point,
    /// What a move costs there.
    pub weight: f32,
}

impl<'a> Walk<'a> {
    pub(super) fn new(bank: Bank<'a>, solver: &'a mut Solver, allocations: &'a mut [Allocation]) -> Self {
        let Solver { liveness, webs, assignment, buffers, edits } = solver;
        buffers.edges.start_bank();
        buffers.splits.reset();
        let (held, cost_free, point) = (
            [Contents::default(); Mask::BITS as usize],
            bank.caller_saved | assignment.callee_saved,
            Point::before(0),
        );
        Walk {
            bank,
            liveness,
            webs,
            assignment,
            buffers,
            edits,
            allocations,
            held,
            occupied: 0,
            clean: 0,
            cost_free,
            point,
            weight: 0.0,
        }
    }

    pub fn run(mut self) -> Option<()> {
        self.bank.blocks().try_for_each(|block| self.block(block))?;
        self.release(self.occupied);
        Some(())
    }

    fn block(&mut self, block: BlockNumber) -> Option<()> {
        self.enter(block);
        self.weight = self.bank.weight(block);
        let insts = self.bank.insts(block);
        for (inst, entry) in insts.clone().zip(&self.bank.problem.insts[insts.clone()]) {
            if entry.banks >> self.bank.id.0 & 1 != 0 || entry.clobbers != NO_CLOBBERS && self.occupied != 0 {
                self.point = Point::before(inst);
                let is_last = inst + 1 == insts.end;
                match self.plain_inputs(entry) {
                    Some(inputs) => self.plain_result(inputs, inst, is_last)?,
                    None => self.instruction(inst, is_last)?,
                }
            } else if entry.clobbers != NO_CLOBBERS {
                self.cost_free |= self.bank.clobbers(inst) & self.bank.available;
            }
        }
        self.leave(block);
        Some(())
    }

    #[inline]
    pub fn free(&self) -> Mask {
        self.bank.available & !self.bank.overlapping(self.occupied)
    }

    #[inline]
    pub fn place(&self, value: usize) -> Option<Reg> {
        Some(self.buffers.places[value]).filter(|&reg| reg != NO_REG)
    }

    #[inline]
    pub fn assigned(&self, value: usize) -> Reg {
        self.webs.of(value).assigned
    }

    #[inline]
    pub fn holder(&self, reg: Reg) -> usize {
        self.held[usize::from(reg)].value as usize
    }

    #[inline]
    pub fn next_reader(&self, reg: Reg) -> u32 {
        self.held[usize::from(reg)].next_reader
    }

    pub fn slot(&self, value: usize) -> Location {
        Location::slot(self.webs.leader(value))
    }

    #[inline]
    pub fn location(&self, value: usize) -> Location {
        self.place(value).map_or_else(|| self.slot(value), Location::register)
    }

    #[inline]
    pub fn occupy(&mut self, reg: Reg, value: usize, next_reader: u32, clean: bool) {
        debug_assert!(self.occupied & self.bank.span(reg) == 0 && self.place(value).is_none());
        self.held[usize::from(reg)] = Contents { value: value as u32, next_reader };
        self.buffers.places[value] = reg;
        self.occupied |= bit(reg);
        self.cost_free |= self.bank.span(reg);
        self.clean = self.clean & !bit(reg) | Mask::from(clean) << reg;
    }

    #[inline]
    pub fn release(&mut self, registers: Mask) {
        for reg in members(registers & self.occupied) {
            self.buffers.places[self.held[usize::from(reg)].value as usize] = NO_REG;
        }
        self.occupied &= !registers;
    }

    /// Makes sure that the register's value is in its slot too.
    pub fn spill(&mut self, reg: Reg) {
        if self.clean & bit(reg) == 0 {
            let value = self.holder(reg);
            self.edits.spill(
                self.point,
                value,
                reg,
                self.slot(value),
                self.bank.problem.width(value),
                self.weight,
            );
            self.clean |= bit(reg);
        }
    }

    /// Notes that a value is now in another register. The caller makes the copy.
    pub fn transfer(&mut self, from: Reg, to: Reg) {
        let (value, next_reader, clean) =
            (self.holder(from), self.next_reader(from), self.clean & bit(from) != 0);
        self.release(bit(from));
        self.occupy(to, value, next_reader, clean);
    }

    /// Copies a value from wherever it is.
    pub fn copy(&mut self, value: usize, to: Reg) {
        self.edits.copy(
            self.point,
            self.location(value),
            Location::register(to),
            self.bank.problem.width(value),
        );
    }

    /// Copies a value from wherever it is, as one of the moves that `make_moves` makes at once.
    pub fn add_move(&mut self, value: usize, to: Location) {
        let from = self.location(value);
        self.buffers.moves.add(from, to, self.bank.problem.width(value));
    }

    pub fn relocate(&mut self, from: Reg, to: Reg) {
        self.copy(self.holder(from), to);
        self.transfer(from, to);
    }

    /// A free register among `allowed` for a value that is needed until instruction `until`.
    pub fn free_for(&self, value: usize, allowed: Mask, until: u32) -> Option<Reg> {
        let (web, free) = (self.webs.of(value), self.free() & allowed & self.bank.fitting(value));
        if free & bit(web.assigned) != 0 {
            return Some(web.assigned);
        }
        let now = 2 * self.point.inst();
        let end = until.saturating_mul(2).clamp(now + 2, now + LOOKAHEAD);
        let unwanted = self.assignment.taken.free_in((now, end), free & self.cost_free);
        first(unwanted & bit(web.hint.reg))
            .or(first(unwanted))
            .or(first(free & self.cost_free))
            .or(first(free))
    }

    /// A register among `allowed`, emptied if need be. What is moved out of the way goes to one of `spare`.
    #[inline]
    pub fn claim(&mut self, value: usize, allowed: Mask, spare: Mask, until: u32) -> Option<Reg> {
        let (assigned, hint) = (self.assigned(value), self.webs.of(value).hint.reg);
        if hint != assigned && allowed & bit(hint) != 0 && self.takes_early(value, hint, until) {
            Some(hint)
        } else if self.free() & allowed & bit(assigned) != 0 {
            Some(assigned)
        } else {
            self.claim_slowly(value, allowed, spare, until)
        }
    }

    /// An argument is made in its own register if what is there would have to leave for the call anyway.
    fn takes_early(&mut self, value: usize, reg: Reg, call: u32) -> bool {
        let is_soon = call < LATER && call - self.point.inst() < NEAR_CALL;
        if !is_soon || self.webs.of(value).hull().1 != 2 * call + 1 || self.bank.clobbers(call as usize) == 0
        {
            return false;
        }
        if self.occupied & self.bank.span(reg) & !bit(reg) != 0 {
            return false;
        }
        if self.occupied & bit(reg) != 0 {
            if self.next_reader(reg) <= call || self.assigned(self.holder(reg)) != reg {
                return false;
            }
            self.vacate(reg, 0);
        }
        true
    }

    fn claim_slowly(&mut self, value: usize, allowed: Mask, spare: Mask, until: u32) -> Option<Reg> {
        let (assigned, allowed) = (self.assigned(value), allowed & self.bank.fitting(value));
        if allowed & self.occupied & bit(assigned) != 0 && self.assigned(self.holder(assigned)) != assigned {
            let is_idle = self.clean & bit(assigned) != 0 && self.next_reader(assigned) == LATER;
            // A value that dies at its next reader does as well in any register, so nothing is evicted for it.
            if is_idle
                || self.webs.of(value).hull().1 > until.saturating_mul(2).saturating_add(1)
                || until == LATER
            {
                self.vacate(assigned, if is_idle { 0 } else { spare & self.cost_free });
                return Some(assigned);
            }
        }
        let idle = || {
            members(self.occupied & allowed & self.clean)
                .find(|&reg| self.is_unassigned(reg) && self.next_reader(reg) == LATER)
        };
        let reg = match self.free_for(value, allowed, until) {
            Some(reg) if self.cost_free & bit(reg) != 0 => return Some(reg),
            Some(costly) => idle().unwrap_or(costly),
            None => {
                let cost = |reg: Reg| -> f32 {
                    members(self.occupied & self.bank.span(reg)).map(|held| self.eviction_cost(held)).sum()
                };
                members(allowed & (self.occupied | self.bank.available))
                    .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?
            }
        };
        let span = self.bank.span(reg);
        members(self.occupied & span).for_each(|held| self.vacate(held, spare & self.cost_free & !span));
        Some(reg)
    }

    /// Moves a register's value to a free one of `spare`, or else to its slot.
    fn vacate(&mut self, reg: Reg, spare: Mask) {
        match self.free_for(self.holder(reg), spare, self.next_reader(reg)) {
            Some(other) => self.relocate(reg, other),
            None => {
                self.spill(reg);
                self.release(bit(reg));
            }
        }
    }

    /// Whether the register's value belongs to a web that is assigned none.
    pub fn is_unassigned(&self, reg: Reg) -> bool {
        self.assigned(self.holder(reg)) == NO_REG
    }

    /// How much is lost by evicting a register's value. An unassigned value that only later blocks read scores below 1,
    /// and so goes before any other. Within each kind, it counts against eviction that a store is needed, that the web
    /// is heavy, and that the next reader is near.
    fn eviction_cost(&self, reg: Reg) -> f32 {
        let (weight, store) = (self.webs.of(self.holder(reg)).weight, f32::from(self.clean & bit(reg) == 0));
        match self.next_reader(reg) {
            LATER if self.is_unassigned(reg) => 0.25 * store + 0.25 * weight / (weight + self.weight),
            LATER => 1.0 + 0.5 * store + 0.5 * weight / (weight + self.weight),
            next => {
                1.0 + 0.5 * store + NEAR_READER_LOSS / (next.saturating_sub(self.point.inst()) as f32 + 1.0)
            }
        }
    }
}
