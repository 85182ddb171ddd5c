//! Gives the operands of one instruction their registers. Each step gives nothing if there are too few.

use super::liveness::{DEAD, LATER};
use super::moves::Location;
use super::walk::Walk;
use super::{Mask, Reg, bit, members};
use crate::regalloc::problem::{Constraint, Operand};
use crate::regalloc::solution::{Allocation, Point};
use crate::register::PReg;

/// How far ahead, in positions, a register must be unassigned for a value to be copied there over a call.
const SPLIT_LOOKAHEAD: u32 = 16;

/// The registers that the instruction has a claim on so far.
#[derive(Default)]
struct Claims {
    /// The registers that must hold a certain input, or that are written before the inputs are read.
    fixed_early: Mask,
    /// The registers that don't keep their values past the instruction.
    written: Mask,
    read: Mask,
    read_late: Mask,
    reads_slot: bool,
}

impl Walk<'_> {
    /// Allocates one instruction. If it is the last of its block, no move may be put after it.
    #[inline(never)]
    pub fn instruction(&mut self, inst: usize, is_last: bool) -> Option<()> {
        let operands = self.bank.operands(inst);
        let mut claims =
            Claims { written: self.bank.clobbers(inst) & self.bank.available, ..Claims::default() };
        let mut has_early_result = false;
        for (at, operand) in operands.clone() {
            match operand.fixed() {
                Some(reg) => {
                    let span = self.bank.span(reg);
                    claims.fixed_early |= if operand.is_use() || !operand.is_late() { span } else { 0 };
                    claims.written |= if operand.is_use() { 0 } else { span };
                    self.allocate(at, reg);
                }
                None if operand.is_use() => {
                    claims.read |= self.bank.span(self.buffers.places[operand.value.index()])
                }
                None => has_early_result |= !operand.is_late() || operand.constraint != Constraint::Register,
            }
        }
        let fixed_results = claims.written;
        if claims.fixed_early | claims.written != 0 {
            self.place_fixed_inputs(inst, &mut claims);
        }
        let inputs = operands.clone().filter(|&(_, operand)| operand.is_use() && operand.fixed().is_none());
        if !self.bank.problem.limits.is_empty() {
            // An input that has to move has no claim on the register that it is in.
            let place = |(at, operand): (usize, Operand)| {
                self.bank.overlapping(bit(self.buffers.places[operand.value.index()]) & self.limit(at))
            };
            claims.read = inputs.clone().map(place).fold(claims.fixed_early, |all, reg| all | reg);
        }
        for (at, operand) in inputs {
            self.input(inst, at, operand, &mut claims)?;
        }
        if has_early_result {
            self.early_results(inst, &mut claims)?;
        }
        for (at, operand) in operands.clone().filter(|&(_, operand)| operand.is_use()) {
            let Some(reg) = self.place(operand.value.index()) else { continue };
            match self.liveness.next_reader[at] {
                DEAD => self.release(bit(reg)),
                next => self.held[usize::from(reg)].next_reader = next,
            }
        }
        if claims.written & self.occupied != 0 {
            members(claims.written & self.occupied).for_each(|reg| self.spill(reg));
            self.release(claims.written);
        }
        if self.bank.partly_saved != 0 && self.bank.problem.insts[inst].calls {
            self.evict_wide_values();
        }
        self.results(inst, is_last, &mut claims)?;
        if fixed_results != 0 && !is_last {
            self.move_results_to_assigned(inst);
        }
        Some(())
    }

    #[inline]
    pub fn allocate(&mut self, at: usize, reg: Reg) {
        debug_assert!(self.limit(at) & bit(reg) != 0 || self.bank.problem.operands[at].fixed().is_some());
        self.allocations[at] = Allocation::register(PReg::new(self.bank.id, reg));
    }

    #[inline]
    fn limit(&self, at: usize) -> Mask {
        self.bank.problem.limits.of(at)
    }

    /// Before a call, spills the values that are wider than the part of their registers that it preserves.
    fn evict_wide_values(&mut self) {
        for reg in members(self.occupied & self.bank.partly_saved) {
            if self.bank.too_narrow(self.bank.problem.width(self.holder(reg))) != 0 {
                self.spill(reg);
                self.release(bit(reg));
            }
        }
    }

    #[inline]
    fn register_of(&self, at: usize) -> Option<Reg> {
        self.allocations[at].as_register().map(PReg::number)
    }

    /// Puts the fixed inputs in place, and what must outlast the instruction out of its way, all at once.
    fn place_fixed_inputs(&mut self, inst: usize, claims: &mut Claims) {
        let (mut in_place, mut dying) = (0, 0);
        let uses = self.bank.operands(inst).filter(|&(_, operand)| operand.is_use());
        for (at, operand) in uses.clone() {
            let value = operand.value.index();
            let place = self.buffers.places[value];
            dying |= if self.liveness.next_reader[at] == DEAD { bit(place) } else { 0 };
            match operand.fixed() {
                Some(reg) if reg == place => in_place |= self.bank.span(reg),
                Some(reg) => self.add_move(value, Location::register(reg)),
                None => {}
            }
        }
        let overwritten = claims.fixed_early & !in_place;
        let sources = self.occupied;
        for reg in members(self.occupied & (overwritten | claims.written & !dying)) {
            let (value, is_dying) = (self.holder(reg), dying & bit(reg) != 0);
            if !is_dying || claims.read & bit(reg) != 0 {
                let allowed =
                    !claims.fixed_early & self.cost_free & if is_dying { !0 } else { !claims.written };
                if let Some(other) = self.split_register(reg, allowed) {
                    self.add_move(value, Location::register(other));
                    self.transfer(reg, other);
                    continue;
                }
                self.spill(reg);
            }
            debug_assert_eq!(self.place(value), Some(reg));
            self.release(bit(reg) & overwritten);
        }
        self.cost_free |= claims.fixed_early | claims.written;
        self.make_moves(sources | self.occupied | claims.fixed_early);
        claims.read = claims.fixed_early;
        for (at, operand) in uses {
            let value = operand.value.index();
            match operand.fixed() {
                Some(reg)
                    if self.place(value).is_none()
                        && (claims.written | self.bank.overlapping(self.occupied)) & bit(reg) == 0 =>
                {
                    self.occupy(reg, value, inst as u32, self.liveness.next_reader[at] != DEAD);
                }
                Some(_) => {}
                None => claims.read |= self.bank.span(self.buffers.places[value]),
            }
        }
    }

    /// Another register to move this one's value to, if splitting its live range so is better than spilling it.
    fn split_register(&self, reg: Reg, allowed: Mask) -> Option<Reg> {
        let (value, next) = (self.holder(reg), self.next_reader(reg));
        let crosses_call = allowed & self.bank.caller_saved == 0;
        let unsafe_there =
            if crosses_call { self.bank.too_narrow(self.bank.problem.width(value)) } else { 0 };
        let found = self.free_for(value, allowed & !unsafe_there, next)?;
        let is_cheap_to_lose =
            self.clean & bit(reg) != 0 && (crosses_call || next == LATER && self.is_unassigned(reg));
        let is_wanted = || {
            let now = 2 * self.point.inst();
            self.assignment.taken.free_in(
                (now, next.min(LATER / 2).saturating_mul(2).clamp(now + 2, now + SPLIT_LOOKAHEAD)),
                bit(found),
            ) == 0
        };
        (found == self.assigned(value) || !(is_cheap_to_lose || crosses_call && is_wanted())).then_some(found)
    }

    #[inline]
    fn input(&mut self, inst: usize, at: usize, operand: Operand, claims: &mut Claims) -> Option<()> {
        let value = operand.value.index();
        if operand.constraint == Constraint::RegisterOrSlot
            && !claims.reads_slot
            && self.is_better_left_in_slot(value, at)
        {
            claims.reads_slot = true;
            self.edits.read_slot(at, self.point, self.slot(value));
            return Some(());
        }
        let unfit = !self.limit(at) | if operand.is_late() { claims.written } else { 0 };
        let reg = match self.place(value) {
            Some(reg) if unfit & bit(reg) == 0 => reg,
            place => {
                let allowed = !claims.read & !unfit;
                let reg = self.claim(
                    value,
                    allowed,
                    !claims.read & !claims.written,
                    self.liveness.next_reader[at].min(LATER),
                )?;
                match place {
                    Some(place) => self.relocate(place, reg),
                    None => {
                        self.copy(value, reg);
                        self.occupy(reg, value, inst as u32, true);
                    }
                }
                reg
            }
        };
        claims.read |= self.bank.span(reg);
        claims.read_late |= if operand.is_late() { self.bank.span(reg) } else { 0 };
        self.allocate(at, reg);
        Some(())
    }

    fn is_better_left_in_slot(&self, value: usize, at: usize) -> bool {
        self.place(value).is_none()
            && self.webs.of(value).recipe.is_none()
            && match self.liveness.next_reader[at] {
                DEAD => true,
                LATER => self.free() & bit(self.assigned(value)) == 0,
                _ => self.free() & self.cost_free == 0,
            }
    }

    /// Finds registers for the results that overwrite an input, or are written before the inputs are read.
    fn early_results(&mut self, inst: usize, claims: &mut Claims) -> Option<()> {
        for (at, operand) in self.bank.operands(inst).filter(|&(_, it)| !it.is_use() && it.fixed().is_none())
        {
            let (value, until) = (operand.value.index(), self.liveness.next_reader[at]);
            let unclaimed = !claims.read & !claims.written;
            let reg = match operand.constraint {
                Constraint::Tied(input) => self.tie(inst, input.into(), value, until, claims)?,
                _ if operand.is_late() => continue,
                _ => self.claim(value, unclaimed & self.limit(at), unclaimed, until)?,
            };
            claims.written |= self.bank.span(reg);
            self.allocate(at, reg);
        }
        Some(())
    }

    /// Gives a tied input a register that the result may overwrite.
    fn tie(
        &mut self,
        inst: usize,
        input: usize,
        result: usize,
        until: u32,
        claims: &mut Claims,
    ) -> Option<Reg> {
        let at = self.bank.problem.first_operand(inst) + input;
        let value = self.bank.problem.operands_of(inst)[input].value.index();
        let (reg, next, assigned) =
            (self.register_of(at)?, self.liveness.next_reader[at], self.assigned(result));
        let spare = !claims.read & !claims.written;
        let unclaimed = spare & self.bank.fitting(value);
        if (claims.written | claims.read_late) & bit(reg) == 0 {
            let is_expendable = next == DEAD
                || next == LATER
                    && self.clean & bit(reg) != 0
                    && self.is_unassigned(reg)
                    && self.free() & self.cost_free & unclaimed == 0;
            let should_move = until == LATER && self.free() & unclaimed & bit(assigned) != 0;
            if is_expendable && !should_move {
                return Some(reg);
            }
            if next != DEAD
                && (assigned == reg || self.free() & unclaimed == 0)
                && self.place(value) == Some(reg)
            {
                // The input leaves instead; failing a register, it is spilled when this one is released.
                if let Some(other) = self.free_for(value, unclaimed, next) {
                    self.relocate(reg, other);
                }
                return Some(reg);
            }
        }
        let Some(copy) = self.claim(result, unclaimed & self.limit(at), spare, until) else {
            return ((claims.written | claims.read_late) & bit(reg) == 0).then_some(reg);
        };
        self.edits.copy(
            self.point,
            Location::register(reg),
            Location::register(copy),
            self.bank.problem.width(value),
        );
        self.allocate(at, copy);
        Some(copy)
    }

    #[inline]
    fn results(&mut self, inst: usize, is_last: bool, claims: &mut Claims) -> Option<()> {
        let mut unused = 0;
        for (at, operand) in self.bank.operands(inst).filter(|&(_, operand)| !operand.is_use()) {
            let (value, next) = (operand.value.index(), self.liveness.next_reader[at]);
            let reg = match self.register_of(at) {
                Some(reg) => reg,
                None => {
                    let until = if next == DEAD { inst as u32 } else { next };
                    self.claim(
                        value,
                        !claims.written & !claims.read_late & self.limit(at),
                        !claims.written & !claims.read,
                        until,
                    )?
                }
            };
            claims.written |= self.bank.span(reg);
            unused |= self.define(at, value, reg, is_last);
        }
        self.release(unused);
        Some(())
    }

    /// Puts a result in a register. Gives that register's bit if the value needn't stay there.
    #[inline(always)]
    pub fn define(&mut self, at: usize, value: usize, reg: Reg, is_last: bool) -> Mask {
        let next = self.liveness.next_reader[at];
        self.allocate(at, reg);
        self.occupy(reg, value, next, false);
        if !is_last {
            self.edits.defined(value, Point::just_after(self.point.inst() as usize), reg, self.weight);
        }
        if next == DEAD || self.webs.list[value].recipe.is_some() { bit(reg) } else { 0 }
    }

    /// A result in a fixed register moves at once, rather than on each path that it later takes.
    fn move_results_to_assigned(&mut self, inst: usize) {
        self.point = Point::after(inst);
        // A second round serves those whose assigned register another result has just left.
        for _ in 0..2 {
            for (_, operand) in self.bank.operands(inst).filter(|&(_, operand)| !operand.is_use()) {
                let value = operand.value.index();
                let (assigned, Some(reg)) = (self.assigned(value), self.place(value)) else { continue };
                let lives_on =
                    self.webs.of(value).hull().1 > self.next_reader(reg).saturating_mul(2).saturating_add(2);
                if self.free() & bit(assigned) != 0 && (lives_on || self.next_reader(reg) == LATER) {
                    self.relocate(reg, assigned);
                }
            }
        }
    }
}
