//! Gives the operands of one instruction their registers. Each step gives nothing if there are too few.

use super::{NO_REG, Walk};
use crate::regalloc::problem::{Constraint, InstEntry, Operand, Value};
use crate::regalloc::solution::Allocation;
use crate::register::{BankId, Mask, PReg, bit, first};

/// The registers that the instruction has a claim on so far.
#[derive(Default)]
struct Claims {
    /// Those that hold its inputs, or that are written before those are read.
    read: Mask,
    read_late: Mask,
    written: Mask,
}

impl Walk<'_> {
    /// Does what `instruction` would for a plain one whose operands are all of one bank.
    #[inline(always)]
    pub(super) fn plain_instruction(&mut self, bank: BankId, entry: &InstEntry, inst: u32) -> Option<()> {
        let (start, operands) =
            (entry.operands.start as usize, &self.problem.operands[entry.operands.range()]);
        let result = operands.first().filter(|first| !first.is_use());
        let (inputs, mut read) = (&operands[usize::from(result.is_some())..], 0);
        for (at, operand) in (start + operands.len() - inputs.len()..).zip(inputs) {
            let reg = self.bring_in(operand.value, !0, read)?;
            read |= 1 << reg;
            self.allocate(at, bank, reg);
        }
        let tied = match result {
            Some(Operand { constraint: Constraint::Tied(_), .. }) => {
                Some(self.tie(start + 1, inst, &Claims { read, ..Claims::default() })?)
            }
            _ => None,
        };
        inputs.iter().for_each(|input| self.retire_at(input.value, inst));
        let Some(&Operand { value, .. }) = result else { return Some(()) };
        let reg = match tied {
            Some(reg) => {
                self.evict(bank, 1 << reg);
                reg
            }
            None => self.claim(bank, !0, self.values[value.index()].hint)?,
        };
        self.define(start, value, reg);
        self.retire_at(value, inst);
        Some(())
    }

    /// Allocates the operands that are in one bank.
    #[inline(never)]
    pub(super) fn instruction(&mut self, bank: BankId, entry: &InstEntry, inst: u32) -> Option<()> {
        let (problem, start) = (self.problem, entry.operands.start as usize);
        let operands = entry.operands.range().zip(&problem.operands[entry.operands.range()]);
        let operands = operands.filter(move |(_, operand)| operand.value.bank() == bank);
        let clobbered = problem.clobbers_of(inst as usize).map_or(0, |clobbers| clobbers.mask(bank));
        let (mut claims, mut sources, mut has_free_operands) =
            (Claims { written: clobbered, ..Claims::default() }, 0, false);
        for (_, operand) in operands.clone() {
            let fixed = operand.fixed().map_or(0, bit);
            has_free_operands |= fixed == 0;
            if operand.is_use() {
                (claims.read, sources) =
                    (claims.read | fixed, sources | bit(self.values[operand.value.index()].place));
            } else {
                claims.written |= fixed;
                claims.read |= if operand.is_late() { 0 } else { fixed };
            }
        }
        for (at, operand) in operands.clone() {
            if let Some(reg) = operand.fixed() {
                self.place_fixed(at, *operand, reg, claims.read, &mut sources);
            }
        }
        if has_free_operands {
            for (at, operand) in operands.clone().filter(|(_, it)| it.is_use() && it.fixed().is_none()) {
                let allowed = problem.limits.of(at) & if operand.is_late() { !claims.written } else { !0 };
                let reg = self.bring_in(operand.value, allowed, claims.read)?;
                claims.read |= 1 << reg;
                claims.read_late |= Mask::from(operand.is_late()) << reg;
                self.allocate(at, bank, reg);
            }
            for (at, operand) in operands.clone().filter(|(_, it)| !it.is_use()) {
                let reg = match operand.constraint {
                    Constraint::Tied(input) => self.tie(start + usize::from(input), inst, &claims)?,
                    Constraint::Register | Constraint::RegisterOrSlot if !operand.is_late() => {
                        self.claim(bank, problem.limits.of(at) & !claims.read & !claims.written, NO_REG)?
                    }
                    _ => continue,
                };
                claims.written |= 1 << reg;
                self.allocate(at, bank, reg);
            }
        }
        operands.clone().filter(|(_, it)| it.is_use()).for_each(|(_, it)| self.retire_at(it.value, inst));
        self.evict(bank, claims.written | if entry.calls { problem.partly_saved.mask(bank) } else { 0 });
        let results = operands.filter(|(_, it)| !it.is_use());
        for (at, &Operand { value, .. }) in results.clone() {
            let allowed = problem.limits.of(at) & !claims.written & !claims.read_late;
            let reg = match self.solution.allocations[at].as_register() {
                Some(preg) => preg.number(),
                None => self.claim(bank, allowed, self.values[value.index()].hint)?,
            };
            claims.written |= 1 << reg;
            self.define(at, value, reg);
        }
        results.for_each(|(_, result)| self.retire_at(result.value, inst));
        Some(())
    }

    /// Puts an input in its fixed register, or empties that for an early result. `fixed` has all such registers, and
    /// `sources` those that hold inputs. A copy that is made for this instruction is not remembered.
    #[inline]
    fn place_fixed(&mut self, at: usize, operand: Operand, reg: u8, fixed: Mask, sources: &mut Mask) {
        let (value, bank) = (operand.value, operand.value.bank());
        self.allocate(at, bank, reg);
        if if operand.is_use() { self.values[value.index()].place == reg } else { operand.is_late() } {
            return;
        }
        let occupied = self.registers(bank).occupied;
        if occupied >> reg & 1 != 0 {
            match first(self.problem.caller_saved.mask(bank) & !occupied & !fixed)
                .filter(|_| *sources >> reg & 1 != 0)
            {
                Some(other) => {
                    self.relocate(Value::new(self.holder(bank, reg), bank), other);
                    *sources |= 1 << other;
                }
                None => self.evict(bank, 1 << reg),
            }
        }
        if operand.is_use() {
            self.copy(value, reg);
        }
    }

    /// The register that a result may overwrite along with the input at `at`.
    #[inline]
    fn tie(&mut self, at: usize, inst: u32, claims: &Claims) -> Option<u8> {
        let (value, reg) =
            (self.problem.operands[at].value, self.solution.allocations[at].as_register()?.number());
        let (bank, unclaimed) = (value.bank(), self.problem.limits.of(at) & !claims.read & !claims.written);
        let (lives_on, preferred) =
            (self.values[value.index()].last != inst, self.problem.caller_saved.mask(bank));
        let registers = self.registers(bank);
        let spares_store =
            lives_on && registers.dirty >> reg & 1 != 0 && preferred & unclaimed & !registers.occupied != 0;
        if !spares_store && (claims.written | claims.read_late) >> reg & 1 == 0 {
            return Some(reg);
        }
        let copy = self.claim(bank, unclaimed, NO_REG)?;
        let [from, to] = [reg, copy].map(|reg| Allocation::register(PReg::new(bank, reg)));
        self.add_move(from, to, self.problem.width(value.index()));
        self.allocate(at, bank, copy);
        Some(copy)
    }

    /// One of the `allowed` registers that has the value. If it has to be moved, that is to none of the `taken`.
    #[inline(always)]
    pub(super) fn bring_in(&mut self, value: Value, allowed: Mask, taken: Mask) -> Option<u8> {
        let place = self.values[value.index()].place;
        if bit(place) & allowed & self.problem.available.mask(value.bank()) != 0 {
            self.registers(value.bank()).recent |= 1 << place;
            return Some(place);
        }
        let reg = self.claim(value.bank(), allowed & !taken, NO_REG)?;
        self.relocate(value, reg);
        Some(reg)
    }

    /// Empties one of the `allowed` registers. One that would have to be saved is the last choice.
    #[inline(always)]
    pub(super) fn claim(&mut self, bank: BankId, allowed: Mask, hint: u8) -> Option<u8> {
        let free = allowed & self.problem.caller_saved.mask(bank) & !self.registers(bank).occupied;
        if free & bit(hint) != 0 {
            Some(hint)
        } else {
            first(free).or_else(|| self.claim_other(bank, allowed))
        }
    }

    #[inline(never)]
    fn claim_other(&mut self, bank: BankId, allowed: Mask) -> Option<u8> {
        let (preferred, available) =
            (self.problem.caller_saved.mask(bank), self.problem.available.mask(bank));
        let allowed = allowed & if allowed & preferred != 0 { preferred } else { available };
        let registers = self.registers(bank);
        if allowed & !registers.recent == 0 {
            registers.recent = 0;
        }
        let (old, clean) = (!registers.recent, !registers.dirty);
        let reg = [!registers.occupied, old & clean, clean, old, !0]
            .into_iter()
            .find_map(|mask| first(allowed & mask))?;
        self.evict(bank, 1 << reg);
        Some(reg)
    }

    /// Copies a value from wherever it is.
    #[inline]
    fn copy(&mut self, value: Value, to: u8) {
        let from = match self.values[value.index()].place {
            NO_REG => self.slot_of(value.index()),
            place => Allocation::register(PReg::new(value.bank(), place)),
        };
        self.add_move(
            from,
            Allocation::register(PReg::new(value.bank(), to)),
            self.problem.width(value.index()),
        );
    }

    /// Makes an empty register the one that holds a value.
    fn relocate(&mut self, value: Value, to: u8) {
        self.copy(value, to);
        let old = bit(self.values[value.index()].place);
        let registers = self.registers(value.bank());
        let is_dirty = registers.dirty & old != 0;
        (registers.occupied, registers.dirty) = (registers.occupied & !old, registers.dirty & !old);
        self.occupy(value, to, is_dirty);
    }

    #[inline(always)]
    fn define(&mut self, at: usize, value: Value, reg: u8) {
        self.allocate(at, value.bank(), reg);
        self.values[value.index()].is_local = self.values[value.index()].last < self.end;
        self.occupy(value, reg, true);
    }

    #[inline(always)]
    pub(super) fn retire_at(&mut self, value: Value, inst: u32) {
        if self.values[value.index()].last == inst {
            self.retire(value);
        }
    }

    #[inline(always)]
    fn allocate(&mut self, at: usize, bank: BankId, reg: u8) {
        self.solution.allocations[at] = Allocation::register(PReg::new(bank, reg));
    }
}
