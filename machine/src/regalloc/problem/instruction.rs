//! States where the operands of one instruction may be, and what it overwrites.

use dag_core::description::{Control, Param};
use dag_core::digest::HalfCopy;
use dag_core::id::InstId;
use smallvec::SmallVec;

use super::limits::{Limits, Starts};
use super::{Access, Constraint, InstEntry, NO_CLOBBERS, Operand, Problem, Timing};
use crate::mir::{self, Function, Inst, Opcode, Run, skip_operand};
use crate::pairs;
use crate::register::{PReg, RegSet};
use crate::target::{InstInfo, TargetMachine};

/// How many of the latest sets of clobbers are searched for an equal one. A function's calls come in only a few kinds.
const RECENT_CLOBBERS: usize = 8;

impl Problem {
    #[inline(always)]
    pub(super) fn add_inst(&mut self, machine: &TargetMachine, function: &Function, inst: &Inst) {
        self.add_plain_or_group(machine, function, inst, std::slice::from_ref(inst));
    }

    /// Adds the tail of a block. Most are a jump, or a plain branch and a jump.
    pub(super) fn add_tail(&mut self, machine: &TargetMachine, function: &Function, tail: &[Inst]) {
        let is_bare = |inst: &Inst| {
            machine.info(inst).is_some_and(|info| info.is_plain)
                && registers_in(function.operands_of(inst)) == 0
        };
        match tail {
            [first, jump @ ..] if jump.len() <= 1 && jump.iter().all(is_bare) => {
                self.add_plain_or_group(machine, function, first, tail)
            }
            _ => self.add_group(machine, function, tail),
        }
    }

    /// Only the `first` of the group has registers.
    #[inline(always)]
    fn add_plain_or_group(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        first: &Inst,
        group: &[Inst],
    ) {
        let start = self.operands.len();
        if self.add_plain(machine, function, first, group.len() == 1).is_none() {
            self.operands.truncate(start);
            self.add_group(machine, function, group);
        }
    }

    /// Does what `add_group` would for a plain instruction, which most are, and gives up on any other.
    #[inline(always)]
    fn add_plain(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        inst: &Inst,
        is_alone: bool,
    ) -> Option<()> {
        let info = machine.info(inst).filter(|info| info.is_plain)?;
        let (start, number) = (self.operands.len(), self.insts.len() as u32);
        let (operands, mut banks) = (function.operands_of(inst), 0);
        let mut add = |this: &mut Self, vreg, access, timing| {
            let value = this.value_of(machine, function, vreg);
            banks |= 1 << value.bank().0;
            this.operands.push(Operand {
                value,
                inst: number,
                constraint: Constraint::Register,
                access,
                timing,
            });
        };
        let mut inputs = operands;
        if let [mir::Operand::Def(vreg), others @ ..] = operands {
            add(self, *vreg, Access::Def, Timing::Late);
            inputs = others;
        }
        for operand in inputs {
            match *operand {
                mir::Operand::Use(vreg) => add(self, vreg, Access::Use, Timing::Early),
                other if other.used().or(other.defined()).is_some() => return None,
                _ => {}
            }
        }
        if info.overwrites_first {
            let [mir::Operand::Def(_), others @ ..] = operands else { return None };
            others.iter().find(|other| !matches!(other, mir::Operand::State))?.used()?;
            self.operands[start].constraint = Constraint::Tied(1);
        }
        if !info.facts.memory_forms.is_empty() && is_alone {
            self.allow_slots(info, operands, start);
        }
        let operands = Run { start: start as u32, end: self.operands.len() as u32 };
        self.insts.push(InstEntry { operands, clobbers: NO_CLOBBERS, calls: false, banks, is_plain: true });
        Some(())
    }

    /// Adds a group of machine instructions as one instruction of the problem.
    pub(super) fn add_group(&mut self, machine: &TargetMachine, function: &Function, group: &[Inst]) {
        let start = self.operands.len();
        let (mut clobbers, mut calls) = (None, false);
        let mut clobber = |set: RegSet| *clobbers.get_or_insert(RegSet::EMPTY) |= set;
        for inst in group.iter().filter(|inst| inst.opcode != Opcode::Removed) {
            let first = self.operands.len();
            let (operands, starts) = (function.operands_of(inst), Starts { group: start, inst: first });
            let convention = self.add_operands(machine, function, operands, first - start);
            match inst.opcode {
                Opcode::Target(id) => {
                    let info = &machine[id];
                    if info.constrained {
                        match &info.only_fixed {
                            Some(fixed) => self.fix(fixed, operands, first),
                            None => self.constrain(machine, id, operands, first, first - start),
                        }
                        if info.has_clobbers {
                            clobber(info.clobbers);
                        }
                    }
                    if !info.facts.memory_forms.is_empty() && !info.has_clobbers && group.len() == 1 {
                        self.allow_slots(info, operands, first);
                    }
                    if !info.facts.half_copies.is_empty() {
                        self.add_half_copies(&info.facts.half_copies, operands, first);
                    }
                    if info.limited {
                        let classes = machine.description[id].params().map(Limits::class_of);
                        self.limits.add(machine, classes, operands, &self.operands, &self.widths, starts);
                    }
                    if info.calls {
                        calls = true;
                        clobber(partly_lost(machine, function.convention, convention));
                    }
                    match info.control {
                        Control::Call => clobber(machine.call_clobbers[usize::from(convention)]),
                        Control::TailCall => self.keep_callee_out_of_saved(machine, function, first),
                        _ if info.has_clobbers => self.read_late(first, first - start),
                        _ => {}
                    }
                }
                Opcode::InlineAsm(index) => {
                    let asm = &function.inline_asm[index as usize];
                    self.limits.add(
                        machine,
                        asm.classes.iter().copied(),
                        operands,
                        &self.operands,
                        &self.widths,
                        starts,
                    );
                    if !asm.clobbers.is_empty() {
                        clobber(machine.overlapping(&asm.clobbers));
                        self.read_late(first, first - start);
                    }
                }
                // Each becomes one of the frame's `add`s.
                Opcode::StackTop | Opcode::SetStackTop | Opcode::FrameAddress => {
                    let adds =
                        machine.description.frame.add.iter().flat_map(|&id| machine.description[id].params());
                    for class in adds.filter_map(Limits::class_of) {
                        self.limits.add(
                            machine,
                            [Some(class)],
                            operands,
                            &self.operands,
                            &self.widths,
                            starts,
                        );
                    }
                }
                _ => {}
            }
        }
        let clobbers =
            clobbers.as_mut().map_or(NO_CLOBBERS, |clobbers| self.add_clobbers(machine, clobbers, start));
        let operands = Run { start: start as u32, end: self.operands.len() as u32 };
        let banks = self.operands[start..].iter().fold(0, |banks, it| banks | 1 << it.value.bank().0);
        self.insts.push(InstEntry { operands, clobbers, calls, banks, is_plain: false });
    }

    /// Stores the clobbers of the instruction whose operands begin at `start`, leaving out its fixed results.
    fn add_clobbers(&mut self, machine: &TargetMachine, clobbers: &mut RegSet, start: usize) -> u32 {
        let results = self.operands[start..].iter().filter(|operand| !operand.is_use());
        if self.paired_banks == 0 {
            results.filter_map(fixed_register).for_each(|preg| clobbers.remove(preg));
        } else {
            let singles = clobbers.map_banks(self.paired_banks, |mask| mask & pairs::SINGLES);
            let results: RegSet = results.filter_map(fixed_register).collect();
            *clobbers = machine.with_overlaps(singles - results.map_banks(self.paired_banks, pairs::units));
        }
        let mut recent = self.clobbers.iter().enumerate().rev().take(RECENT_CLOBBERS);
        if let Some((index, _)) = recent.find(|(_, set)| *set == clobbers) {
            return index as u32;
        }
        self.clobbers.push(*clobbers);
        self.clobbers.len() as u32 - 1
    }

    fn add_half_copies(&mut self, copies: &[HalfCopy], operands: &[mir::Operand], first: usize) {
        let value = |at: usize| {
            (registers_in(&operands[at..=at]) == 1)
                .then(|| self.operands[first + registers_in(&operands[..at])].value)
        };
        let related = copies.iter().filter_map(|it| Some((value(it.single)?, value(it.pair)?, it.half)));
        self.half_copies.extend(related);
    }

    /// Adds the operands as they are marked, after `earlier` others of the group. Gives the callee's convention.
    #[inline]
    fn add_operands(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        operands: &[mir::Operand],
        earlier: usize,
    ) -> u8 {
        let fixed = |register| {
            machine.preg(register).map_or(Constraint::Register, |it| Constraint::Fixed(it.number()))
        };
        let mut convention = 0;
        for &operand in operands {
            let (vreg, constraint, access, timing) = match operand {
                mir::Operand::Use(vreg) => (vreg, Constraint::Register, Access::Use, Timing::Early),
                mir::Operand::Def(vreg) => (vreg, Constraint::Register, Access::Def, Timing::Late),
                mir::Operand::FixedUse(vreg, register) => (vreg, fixed(register), Access::Use, Timing::Early),
                mir::Operand::FixedDef(vreg, register) => (vreg, fixed(register), Access::Def, Timing::Late),
                mir::Operand::EarlyDef(vreg) => (vreg, Constraint::Register, Access::Def, Timing::Early),
                mir::Operand::TiedDef(vreg, input) => {
                    let constraint = match operands[usize::from(input)] {
                        mir::Operand::FixedUse(_, register) => fixed(register),
                        _ => self.tie_to(earlier + registers_in(&operands[..usize::from(input)])),
                    };
                    (vreg, constraint, Access::Def, Timing::Late)
                }
                mir::Operand::Call(site) => {
                    convention = site.convention;
                    continue;
                }
                _ => continue,
            };
            let value = self.value_of(machine, function, vreg);
            self.operands.push(Operand { value, inst: self.insts.len() as u32, constraint, access, timing });
        }
        convention
    }

    /// The constraint that ties the next operand to an input. One that is too far on to name makes allocation fail.
    fn tie_to(&mut self, input: usize) -> Constraint {
        u8::try_from(input).map(Constraint::Tied).unwrap_or_else(|_| {
            self.limits.restrict(self.operands.len(), 0);
            Constraint::Register
        })
    }

    /// Does what `constrain` would for an instruction that only fixes some registers.
    fn fix(&mut self, fixed: &[(u8, u8)], operands: &[mir::Operand], first: usize) {
        for (at, number) in fixed.iter().map(|&(at, number)| (usize::from(at), number)) {
            if registers_in(&operands[at..=at]) == 1 {
                self.operands[first + registers_in(&operands[..at])].constraint = Constraint::Fixed(number);
            }
        }
    }

    /// Applies what the description says about fixed, tied and early registers.
    fn constrain(
        &mut self,
        machine: &TargetMachine,
        id: InstId,
        operands: &[mir::Operand],
        first: usize,
        earlier: usize,
    ) {
        let inst = &machine.description[id];
        // For each parameter that is a virtual register, its place among the instruction's.
        let mut places = SmallVec::<[Option<usize>; 8]>::new();
        let (mut at, mut count) = (0, 0);
        for _ in inst.params() {
            let next = skip_operand(machine.description, operands, at);
            places.push((registers_in(&operands[at..=at]) == 1).then_some(count));
            (at, count) = (next, count + registers_in(&operands[at..next]));
        }
        let fixed = |param: &Param| machine.preg(param.fixed?).map(|preg| Constraint::Fixed(preg.number()));
        let first_temp = inst.outs.len() + inst.ins.len();
        let added = &mut self.operands[first..];
        let mut read_late = false;
        for (index, param) in inst.params().enumerate() {
            let Some(place) = places[index] else { continue };
            let input = param.tied.and_then(|input| {
                let input = usize::from(input);
                Some((&inst.ins[input], places[inst.outs.len() + input]?))
            });
            let mut constraint = fixed(param).or(input.and_then(|(input, _)| fixed(input)));
            match (constraint, input) {
                (Some(fixed), Some((_, input))) => {
                    (added[input].constraint, added[input].timing) = (fixed, Timing::Early)
                }
                (None, Some((_, input))) => {
                    let input = u8::try_from(earlier + input).expect("an instruction has few parameters");
                    constraint = Some(Constraint::Tied(input));
                }
                _ => {}
            }
            // A register that also brings an input in can't be taken early; the other inputs avoid it instead.
            let shared =
                input.is_some() || param.fixed.is_some() && inst.ins.iter().any(|i| i.fixed == param.fixed);
            let early = added[place].access == Access::Def && (param.early || index >= first_temp);
            read_late |= early && shared;
            if early && !shared {
                added[place].timing = Timing::Early;
            }
            added[place].constraint = constraint.unwrap_or(added[place].constraint);
        }
        if read_late {
            self.read_late(first, earlier);
        }
    }

    /// Lets the inputs that the instruction can read from memory stay in their slots.
    fn allow_slots(&mut self, info: &InstInfo, operands: &[mir::Operand], first: usize) {
        for form in info
            .facts
            .memory_forms
            .iter()
            .filter(|form| matches!(operands[form.position], mir::Operand::Use(_)))
        {
            let index = registers_in(&operands[..form.position]);
            let operand = self.operands[first + index];
            let is_tied = self.operands[first..].iter().any(|it| is_tied_to(it, index));
            let is_all_stored = form.bits <= self.widths[operand.value.index()].bits.into();
            if operand.constraint == Constraint::Register
                && operand.timing == Timing::Early
                && !is_tied
                && is_all_stored
            {
                self.operands[first + index].constraint = Constraint::RegisterOrSlot;
            }
        }
    }

    /// Keeps the inputs that may be anywhere out of every register that the instruction writes.
    fn read_late(&mut self, first: usize, earlier: usize) {
        let added = &mut self.operands[first..];
        for at in 0..added.len() {
            let is_tied = added.iter().any(|operand| is_tied_to(operand, earlier + at));
            if added[at].access == Access::Use && added[at].constraint == Constraint::Register && !is_tied {
                added[at].timing = Timing::Late;
            }
        }
    }

    /// The epilogue comes before a tail call, and would overwrite a saved register.
    fn keep_callee_out_of_saved(&mut self, machine: &TargetMachine, function: &Function, first: usize) {
        let added = &mut self.operands[first..];
        let mut free = machine.caller_saved(function.convention) - function.reserved;
        free = free - machine.with_overlaps(added.iter().filter_map(fixed_register).collect());
        for (at, operand) in
            added.iter_mut().enumerate().filter(|(_, it)| it.constraint == Constraint::Register)
        {
            let suits = |preg: &PReg| {
                let is_pair = machine.description.is_pair(machine.register(*preg));
                preg.bank() == operand.value.bank()
                    && self.limits.of(first + at) & preg.bit() != 0
                    && is_pair == self.widths[operand.value.index()].is_pair
            };
            if let Some(preg) = free.iter().filter(suits).last() {
                free = free - machine.with_overlaps([preg].into_iter().collect());
                operand.constraint = Constraint::Fixed(preg.number());
            } else {
                self.limits.restrict(first + at, 0);
            }
        }
    }
}

/// The registers that a callee preserves only a part of, unless that is the part that the caller preserves too.
fn partly_lost(machine: &TargetMachine, caller: u8, callee: u8) -> RegSet {
    if caller == callee {
        return RegSet::EMPTY;
    }
    let differs = |&preg: &PReg| {
        let register = machine.register(preg);
        !machine.partly_saved(caller).contains(preg)
            || machine.saved_class(caller, register) != machine.saved_class(callee, register)
    };
    machine.partly_saved(callee).iter().filter(differs).collect()
}

fn fixed_register(operand: &Operand) -> Option<PReg> {
    Some(PReg::new(operand.value.bank(), operand.fixed()?))
}

fn is_tied_to(operand: &Operand, input: usize) -> bool {
    matches!(operand.constraint, Constraint::Tied(tied) if usize::from(tied) == input)
}

fn registers_in(operands: &[mir::Operand]) -> usize {
    operands.iter().filter(|operand| operand.used().or(operand.defined()).is_some()).count()
}
