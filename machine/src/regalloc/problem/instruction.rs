//! States where the operands of one instruction may be, and what it overwrites.

use dag_core::description::{Control, Param};
use dag_core::id::InstId;
use regalloc2::{OperandConstraint as Constraint, OperandKind as Kind, OperandPos as Timing, PReg, PRegSet};
use smallvec::SmallVec;

use super::limits::Limits;
use super::{InstEntry, Problem};
use crate::mir::{Function, Inst, Opcode, Operand, Run, skip_operand};
use crate::regalloc::solver::mask_of;
use crate::target::{BANKS, TargetMachine};

impl Problem {
    #[inline]
    pub(super) fn add_inst(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        group: &[Inst],
    ) -> &mut InstEntry {
        let start = self.operands.len();
        let (mut clobbers, mut calls) = (PRegSet::empty(), false);
        for inst in group.iter().filter(|inst| inst.opcode != Opcode::Removed) {
            let first = self.operands.len();
            let operands = function.operands_of(inst);
            let convention = self.add_operands(machine, function, operands, first - start);
            match inst.opcode {
                Opcode::Target(id) => {
                    let info = &machine[id];
                    if info.constrained {
                        self.constrain(machine, id, operands, first, first - start);
                        clobbers.union_from(info.clobbers);
                    }
                    if !info.memory_forms.is_empty() && info.clobbers == PRegSet::empty() && group.len() == 1
                    {
                        self.allow_slots(machine, id, operands, first);
                    }
                    if info.limited {
                        let classes = machine.description[id].params().map(Limits::class_of);
                        self.limits.add(machine, classes, operands, &self.operands, (start, first));
                    }
                    if info.calls {
                        calls = true;
                        clobbers.union_from(partly_lost(machine, function.convention, convention));
                    }
                    match info.control {
                        Control::Call => clobbers.union_from(machine.call_clobbers[usize::from(convention)]),
                        Control::TailCall => self.keep_callee_out_of_saved(machine, function, first),
                        _ if info.clobbers != PRegSet::empty() => self.read_late(first, first - start),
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
                        (start, first),
                    );
                    if !asm.clobbers.is_empty() {
                        clobbers.union_from(machine.set_of(&asm.clobbers));
                        self.read_late(first, first - start);
                    }
                }
                // Each becomes one of the frame's `add`s.
                Opcode::StackTop | Opcode::SetStackTop | Opcode::FrameAddress => {
                    let adds =
                        machine.description.frame.add.iter().flat_map(|&id| machine.description[id].params());
                    for class in adds.filter_map(Limits::class_of) {
                        self.limits.add(machine, [Some(class)], operands, &self.operands, (start, first));
                    }
                }
                _ => {}
            }
        }
        let mut index = 0;
        if clobbers != PRegSet::empty() {
            for operand in &self.operands[start..] {
                if let (Kind::Def, Constraint::FixedReg(preg)) = (operand.kind(), operand.constraint()) {
                    clobbers.remove(preg);
                }
            }
            // Calls come in a few kinds.
            let recent = self.clobbers.iter().enumerate().rev().take(8).find(|(_, set)| **set == clobbers);
            index = recent.map_or(self.clobbers.len(), |(index, _)| index) as u32;
            if index as usize == self.clobbers.len() {
                self.clobbers.push(clobbers);
                self.clobber_masks.push(BANKS.map(|bank| mask_of(clobbers, bank)));
            }
        }
        let operands = Run { start: start as u32, end: self.operands.len() as u32 };
        self.insts.push_mut(InstEntry { operands, clobbers: index, calls, branches: false, returns: false })
    }

    /// Adds the operands as they are marked, after `earlier` others of the group. Gives the callee's convention.
    #[inline]
    fn add_operands(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        operands: &[Operand],
        earlier: usize,
    ) -> u8 {
        let fixed = |register| machine.preg(register).map_or(Constraint::Reg, Constraint::FixedReg);
        let mut convention = 0;
        for &operand in operands {
            let (vreg, constraint, kind, timing) = match operand {
                Operand::Use(vreg) => (vreg, Constraint::Reg, Kind::Use, Timing::Early),
                Operand::Def(vreg) => (vreg, Constraint::Reg, Kind::Def, Timing::Late),
                Operand::FixedUse(vreg, register) => (vreg, fixed(register), Kind::Use, Timing::Early),
                Operand::FixedDef(vreg, register) => (vreg, fixed(register), Kind::Def, Timing::Late),
                Operand::EarlyDef(vreg) => (vreg, Constraint::Reg, Kind::Def, Timing::Early),
                Operand::TiedDef(vreg, input) => {
                    let constraint = match operands[usize::from(input)] {
                        Operand::FixedUse(_, register) => fixed(register),
                        _ => Constraint::Reuse(earlier + registers_in(&operands[..usize::from(input)])),
                    };
                    (vreg, constraint, Kind::Def, Timing::Late)
                }
                Operand::Call(site) => {
                    convention = site.convention;
                    continue;
                }
                _ => continue,
            };
            let name = self.name(machine, function, vreg);
            self.operands.push(regalloc2::Operand::new(name, constraint, kind, timing));
        }
        convention
    }

    /// Applies what the description says about fixed, tied and early registers.
    fn constrain(
        &mut self,
        machine: &TargetMachine,
        id: InstId,
        operands: &[Operand],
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
        let fixed = |param: &Param| machine.preg(param.fixed?).map(Constraint::FixedReg);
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
                (Some(fixed), Some((_, input))) => added[input] = changed(added[input], fixed, Timing::Early),
                (None, Some((_, input))) => constraint = Some(Constraint::Reuse(earlier + input)),
                _ => {}
            }
            // A register that also brings an input in can't be taken early; the other inputs avoid it instead.
            let shared =
                input.is_some() || param.fixed.is_some() && inst.ins.iter().any(|i| i.fixed == param.fixed);
            let early = added[place].kind() == Kind::Def && (param.early || index >= first_temp);
            read_late |= early && shared;
            let timing = if early && !shared { Timing::Early } else { added[place].pos() };
            added[place] = changed(added[place], constraint.unwrap_or(added[place].constraint()), timing);
        }
        if read_late {
            self.read_late(first, earlier);
        }
    }

    /// Lets the inputs that the instruction can read from memory stay in their slots.
    fn allow_slots(&mut self, machine: &TargetMachine, id: InstId, operands: &[Operand], first: usize) {
        for form in
            machine[id].memory_forms.iter().filter(|form| matches!(operands[form.position], Operand::Use(_)))
        {
            let index = registers_in(&operands[..form.position]);
            let operand = self.operands[first + index];
            let is_tied = self.operands[first..].iter().any(|it| it.constraint() == Constraint::Reuse(index));
            let is_all_stored = form.bits <= self.widths[operand.vreg().vreg()].bits.into();
            if operand.constraint() == Constraint::Reg
                && operand.pos() == Timing::Early
                && !is_tied
                && is_all_stored
            {
                self.operands[first + index] = changed(operand, Constraint::Any, Timing::Early);
            }
        }
    }

    /// Keeps the inputs that may be anywhere out of every register that the instruction writes.
    fn read_late(&mut self, first: usize, earlier: usize) {
        let added = &mut self.operands[first..];
        for at in 0..added.len() {
            let reused = added.iter().any(|operand| operand.constraint() == Constraint::Reuse(earlier + at));
            if added[at].kind() == Kind::Use && added[at].constraint() == Constraint::Reg && !reused {
                added[at] = changed(added[at], Constraint::Reg, Timing::Late);
            }
        }
    }

    /// The epilogue comes before a tail call, and would overwrite a saved register.
    fn keep_callee_out_of_saved(&mut self, machine: &TargetMachine, function: &Function, first: usize) {
        let added = &mut self.operands[first..];
        let mut free = machine.call_clobbers[usize::from(function.convention)] & function.reserved.invert();
        machine.preg(machine.description.frame.return_address).inspect(|&preg| free.remove(preg));
        for operand in &*added {
            if let Constraint::FixedReg(preg) = operand.constraint() {
                free.remove(preg);
            }
        }
        for (at, operand) in added.iter_mut().enumerate().filter(|(_, it)| it.constraint() == Constraint::Reg)
        {
            let suits = |preg: &PReg| {
                preg.class() == operand.class() && self.limits.of(first + at) >> preg.hw_enc() & 1 != 0
            };
            if let Some(preg) = free.into_iter().filter(suits).last() {
                free.remove(preg);
                *operand = changed(*operand, Constraint::FixedReg(preg), operand.pos());
            } else {
                self.limits.forbid(first + at);
            }
        }
    }
}

/// The registers that a callee preserves only a part of, unless that is the part that the caller preserves too.
fn partly_lost(machine: &TargetMachine, caller: u8, callee: u8) -> PRegSet {
    if caller == callee {
        return PRegSet::empty();
    }
    let differs = |&preg: &PReg| {
        let register = machine.register(preg);
        !machine.partly_saved(caller).contains(preg)
            || machine.saved_class(caller, register) != machine.saved_class(callee, register)
    };
    machine.partly_saved(callee).into_iter().filter(differs).collect()
}

fn changed(operand: regalloc2::Operand, constraint: Constraint, timing: Timing) -> regalloc2::Operand {
    regalloc2::Operand::new(operand.vreg(), constraint, operand.kind(), timing)
}

fn registers_in(operands: &[Operand]) -> usize {
    operands.iter().filter(|operand| operand.used().or(operand.defined()).is_some()).count()
}
