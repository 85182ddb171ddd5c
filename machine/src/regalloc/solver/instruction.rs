//! Gives the operands of one instruction their registers. Each step gives nothing if there are too few.

use super::liveness::{DEAD, LATER};
use super::moves::Location;
use super::walk::Walk;
use super::{Mask, Reg, bit, members};
use crate::regalloc::problem::{Constraint, Operand};
use crate::regalloc::solution::{Allocation, Point};
use crate::register::PReg;

/// The registers that the instruction has a claim on so far.
#[derive(Default)]
struct Claims {
    /// They must hold a certain input, or are written before the inputs are read.
    fixed_early: Mask,
    /// They don't keep their value past it.
    written: Mask,
    read: Mask,
    read_late: Mask,
    reads_slot: bool,
}

impl Walk<'_> {
    /// Nothing can follow the last instruction of a block.
    #[inline]
    pub fn instruction(&mut self, inst: usize, is_last: bool) -> Option<()> {
        let operands = self.bank.operands(inst);
        self.point = Point::before(inst);
        let mut claims =
            Claims { written: self.bank.clobbers(inst) & self.bank.available, ..Claims::default() };
        let mut has_early_result = false;
        for (at, operand) in operands.clone() {
            match operand.fixed() {
                Some(reg) => {
                    claims.fixed_early |= if operand.is_use() || !operand.is_late() { bit(reg) } else { 0 };
                    claims.written |= if operand.is_use() { 0 } else { bit(reg) };
                    self.assign(at, reg);
                }
                None if operand.is_use() => claims.read |= bit(self.buffers.places[operand.value.index()]),
                None => has_early_result |= !operand.is_late() || operand.constraint != Constraint::Register,
            }
        }
        let fixed_results = claims.written;
        if claims.fixed_early | claims.written != 0 {
            self.clear_the_way(inst, &mut claims);
        }
        let inputs = operands.clone().filter(|&(_, operand)| operand.is_use() && operand.fixed().is_none());
        if !self.bank.problem.limits.is_empty() {
            // An input that has to move has no claim on the register that it is in.
            let place = |(at, operand): (usize, Operand)| {
                bit(self.buffers.places[operand.value.index()]) & self.limit(at)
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
                next => self.held[usize::from(reg)].1 = next,
            }
        }
        if claims.written & self.occupied != 0 {
            members(claims.written & self.occupied).for_each(|reg| self.save(reg));
            self.release(claims.written);
        }
        if self.bank.partly_saved != 0 && self.bank.problem.insts[inst].calls {
            self.evict_wide_values();
        }
        self.results(inst, is_last, &mut claims)?;
        if fixed_results != 0 && !is_last {
            self.send_results_home(inst);
        }
        Some(())
    }

    #[inline]
    fn assign(&mut self, at: usize, reg: Reg) {
        debug_assert!(self.limit(at) & bit(reg) != 0 || self.bank.problem.operands[at].fixed().is_some());
        self.allocations[at] = Allocation::register(PReg::new(self.bank.id, reg));
    }

    #[inline]
    fn limit(&self, at: usize) -> Mask {
        self.bank.problem.limits.of(at)
    }

    /// Before a call, which preserves too little of their registers.
    fn evict_wide_values(&mut self) {
        for reg in members(self.occupied & self.bank.partly_saved) {
            if self.bank.too_narrow(self.bank.problem.width(self.holder(reg))) != 0 {
                self.save(reg);
                self.release(bit(reg));
            }
        }
    }

    #[inline]
    fn assigned(&self, at: usize) -> Option<Reg> {
        self.allocations[at].as_register().map(PReg::number)
    }

    /// Puts the fixed inputs in place, and what must outlast the instruction out of its way, all at once.
    fn clear_the_way(&mut self, inst: usize, claims: &mut Claims) {
        let (mut in_place, mut dying) = (0, 0);
        let uses = self.bank.operands(inst).filter(|&(_, operand)| operand.is_use());
        for (at, operand) in uses.clone() {
            let value = operand.value.index();
            let place = self.buffers.places[value];
            dying |= if self.liveness.next_reader[at] == DEAD { bit(place) } else { 0 };
            match operand.fixed() {
                Some(reg) if reg == place => in_place |= bit(reg),
                Some(reg) => self.add_move(value, Location::register(reg)),
                None => {}
            }
        }
        let overwritten = claims.fixed_early & !in_place;
        let sources = self.occupied;
        for reg in members(self.occupied & (overwritten | claims.written & !dying)) {
            let (value, is_dying) = (self.holder(reg), dying & bit(reg) != 0);
            if !is_dying || claims.read & bit(reg) != 0 {
                let allowed = !claims.fixed_early & self.paid & if is_dying { !0 } else { !claims.written };
                if let Some(refuge) = self.refuge(reg, allowed) {
                    self.add_move(value, Location::register(refuge));
                    self.transfer(reg, refuge);
                    continue;
                }
                self.save(reg);
            }
            debug_assert_eq!(self.place(value), Some(reg));
            self.release(bit(reg) & overwritten);
        }
        self.paid |= claims.fixed_early | claims.written;
        self.make_moves(sources | self.occupied | claims.fixed_early);
        claims.read = claims.fixed_early;
        for (at, operand) in uses {
            let value = operand.value.index();
            match operand.fixed() {
                Some(reg)
                    if self.place(value).is_none() && (claims.written | self.occupied) & bit(reg) == 0 =>
                {
                    self.occupy(reg, value, inst as u32, self.liveness.next_reader[at] != DEAD);
                }
                Some(_) => {}
                None => claims.read |= bit(self.buffers.places[value]),
            }
        }
    }

    /// Where a register's value can wait, if a copy is better than its slot.
    fn refuge(&self, reg: Reg, allowed: Mask) -> Option<Reg> {
        let (value, next) = (self.holder(reg), self.next_reader(reg));
        let crosses_call = allowed & self.bank.volatile == 0;
        let unsafe_there =
            if crosses_call { self.bank.too_narrow(self.bank.problem.width(value)) } else { 0 };
        let found = self.free_for(value, allowed & !unsafe_there, next)?;
        let is_cheap_to_lose =
            self.clean & bit(reg) != 0 && (crosses_call || next == LATER && self.is_guest(reg));
        let is_wanted = || {
            let now = 2 * self.point.inst();
            self.homes
                .taken
                .free_in((now, next.min(LATER / 2).saturating_mul(2).clamp(now + 2, now + 16)), bit(found))
                == 0
        };
        (found == self.home(value) || !(is_cheap_to_lose || crosses_call && is_wanted())).then_some(found)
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
        claims.read |= bit(reg);
        claims.read_late |= if operand.is_late() { bit(reg) } else { 0 };
        self.assign(at, reg);
        Some(())
    }

    fn is_better_left_in_slot(&self, value: usize, at: usize) -> bool {
        self.place(value).is_none()
            && match self.liveness.next_reader[at] {
                DEAD => true,
                LATER => self.free() & bit(self.home(value)) == 0,
                _ => self.free() & self.paid == 0,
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
            claims.written |= bit(reg);
            self.assign(at, reg);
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
        let (reg, next, home) = (self.assigned(at)?, self.liveness.next_reader[at], self.home(result));
        let unclaimed = !claims.read & !claims.written;
        if (claims.written | claims.read_late) & bit(reg) == 0 {
            let is_expendable = next == DEAD
                || next == LATER
                    && self.clean & bit(reg) != 0
                    && self.is_guest(reg)
                    && self.free() & self.paid & unclaimed == 0;
            let should_go_home = until == LATER && self.free() & unclaimed & bit(home) != 0;
            if is_expendable && !should_go_home {
                return Some(reg);
            }
            if next != DEAD && (home == reg || self.free() & unclaimed == 0) && self.place(value) == Some(reg)
            {
                // The input leaves instead; failing a register, it is saved when this one is released.
                if let Some(other) = self.free_for(value, unclaimed, next) {
                    self.relocate(reg, other);
                }
                return Some(reg);
            }
        }
        let Some(copy) = self.claim(result, unclaimed & self.limit(at), unclaimed, until) else {
            return ((claims.written | claims.read_late) & bit(reg) == 0).then_some(reg);
        };
        self.edits.copy(
            self.point,
            Location::register(reg),
            Location::register(copy),
            self.bank.problem.width(value),
        );
        self.assign(at, copy);
        Some(copy)
    }

    #[inline]
    fn results(&mut self, inst: usize, is_last: bool, claims: &mut Claims) -> Option<()> {
        let mut unused = 0;
        for (at, operand) in self.bank.operands(inst).filter(|&(_, operand)| !operand.is_use()) {
            let (value, next) = (operand.value.index(), self.liveness.next_reader[at]);
            let reg = match self.assigned(at) {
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
            claims.written |= bit(reg);
            self.assign(at, reg);
            self.occupy(reg, value, next, false);
            unused |= if next == DEAD { bit(reg) } else { 0 };
            if !is_last {
                self.edits.defined(value, Point::just_after(inst), reg, self.weight);
            }
        }
        self.release(unused);
        Some(())
    }

    /// A result in a fixed register moves at once, rather than on each path that it later takes.
    fn send_results_home(&mut self, inst: usize) {
        self.point = Point::after(inst);
        // A second round serves those whose home another result has just left.
        for _ in 0..2 {
            for (_, operand) in self.bank.operands(inst).filter(|&(_, operand)| !operand.is_use()) {
                let value = operand.value.index();
                let (home, Some(reg)) = (self.home(value), self.place(value)) else { continue };
                let lives_on =
                    self.webs.of(value).hull().1 > self.next_reader(reg).saturating_mul(2).saturating_add(2);
                if self.free() & bit(home) != 0 && (lives_on || self.next_reader(reg) == LATER) {
                    self.relocate(reg, home);
                }
            }
        }
    }
}
