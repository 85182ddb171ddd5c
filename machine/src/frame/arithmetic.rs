//! Moves, additions and stack accesses on physical registers, whatever the size of their constants.

use dag_core::description::ParamKind;
use dag_core::id::{ClassId, FormId, InstId, RegId};
use dag_core::ty::sign_extend;

use crate::mir::{Inst, Operand};
use crate::target::{Fill, TargetMachine};

/// An addition that needs more instructions than this is refused.
const MAX_STEPS: usize = 64;

/// Appends instructions to a list of `T`.
pub struct Code<'a, T> {
    pub machine: &'a TargetMachine<'a>,
    pub operands: &'a mut Vec<Operand>,
    pub out: &'a mut Vec<T>,
}

impl<T: From<Inst>> Code<'_, T> {
    pub fn emit(&mut self, id: InstId, fill: Fill) {
        self.out.push(self.machine.synthesize(self.operands, id, fill).into());
    }

    pub fn copy(&mut self, class: ClassId, to: RegId, from: RegId) {
        let frame = &self.machine.description.frame;
        let id = match frame.stack_pointer_moves {
            _ if to == from => return,
            Some((put, _)) if to == frame.stack_pointer => put,
            Some((_, take)) if from == frame.stack_pointer => take,
            _ => self.machine.description[class].copy,
        };
        self.emit(id, Fill::registers(to, from, 0));
    }

    /// Leaves every state alone, if the frame has a scratch register.
    pub fn add(&mut self, to: RegId, from: RegId, amount: i64) -> Result<(), String> {
        let (frame, class) = (&self.machine.description.frame, self.machine.pointer_class);
        match frame.stack_pointer_moves {
            Some(_) if from == frame.stack_pointer => {
                self.copy(class, to, from);
                self.add_with(&[], to, to, amount)
            }
            Some(_) if to == frame.stack_pointer => {
                self.add_with(&[], from, from, amount)?;
                self.copy(class, to, from);
                self.add_with(&[], from, from, -amount)
            }
            _ => self.add_with(&[], to, from, amount),
        }
    }

    /// Moves the frame pointer, and puts the stack pointer where that then is. It may change a state.
    pub fn adjust_by_frame_pointer(&mut self, amount: i64) -> Result<(), String> {
        let frame = &self.machine.description.frame;
        self.add_with(&frame.adjust, frame.frame_pointer, frame.frame_pointer, amount)?;
        self.copy(self.machine.pointer_class, frame.stack_pointer, frame.frame_pointer);
        Ok(())
    }

    /// Moves the stack pointer, perhaps changing a state.
    pub fn adjust(&mut self, amount: i64) -> Result<(), String> {
        let frame = &self.machine.description.frame;
        self.add_with(&frame.adjust, frame.stack_pointer, frame.stack_pointer, amount)
    }

    fn add_with(
        &mut self,
        preferred: &[InstId],
        to: RegId,
        mut from: RegId,
        mut left: i64,
    ) -> Result<(), String> {
        let machine = self.machine;
        let takes_register = |id: &InstId| match (machine.description[*id].outs[0].kind, machine.preg(to)) {
            (ParamKind::Register(class), Some(preg)) => {
                machine.limit(class).is_none_or(|it| it & preg.bit() != 0)
            }
            _ => true,
        };
        let adders = preferred.iter().chain(&machine.description.frame.add).copied().filter(takes_register);
        for _ in 0..MAX_STEPS {
            if left == 0 {
                self.copy(machine.pointer_class, to, from);
                return Ok(());
            }
            // Steps that are powers of two keep the stack pointer aligned on the way.
            let powers = (0..=left.unsigned_abs().ilog2()).rev().map(|log2| left.signum() << log2);
            let fitting = |step| Some((adders.clone().find(|&id| machine.takes_immediate(id, step))?, step));
            let Some((id, step)) = std::iter::once(left).chain(powers).find_map(fitting) else { break };
            if machine.description[id].outs[0].tied.is_some() {
                self.copy(machine.pointer_class, to, from);
                from = to;
            }
            self.emit(id, Fill::registers(to, from, step));
            (from, left) = (to, left - step);
        }
        Err("the stack frame is too large for the instructions in the target's `add`".into())
    }

    /// The register and the offset with which an operand like `form` addresses a place, and the form that holds them.
    /// If that moves the frame pointer, the caller must move it back by the [`displacement`].
    pub fn reach(
        &mut self,
        form: FormId,
        (base, offset): (RegId, i64),
    ) -> Result<(FormId, RegId, i64), String> {
        // Addresses wrap, so the upper half of a small memory has negative offsets.
        let offset = sign_extend(offset as u128, self.machine.description.pointer.bits()) as i64;
        if let Some(form) = self.machine.form_reaching(form, offset) {
            return Ok((form, base, offset));
        }
        if self.machine.description.frame.stack_pointer_moves.is_some() {
            let near = self.machine.last_near(form);
            self.add(base, base, offset - near)?;
            return Ok((form, base, near));
        }
        let scratch = self.machine.description.frame.scratch;
        let scratch =
            scratch.ok_or("the stack frame is too large for a target without a `scratch` register")?;
        self.add(scratch, base, offset)?;
        Ok((form, scratch, 0))
    }

    /// Rounds the stack pointer down, perhaps changing a state.
    pub fn realign(&mut self, align: u64) -> Result<(), String> {
        let frame = &self.machine.description.frame;
        let Some(realign) = frame.realign.filter(|&id| self.machine.takes_immediate(id, -(align as i64)))
        else {
            return Err(format!("the stack can't be aligned to {align} bytes"));
        };
        self.emit(realign, Fill::registers(frame.stack_pointer, frame.stack_pointer, -(align as i64)));
        Ok(())
    }

    /// `id` is a spill or a reload.
    #[inline]
    pub fn access(&mut self, id: InstId, register: RegId, place: (RegId, i64)) -> Result<(), String> {
        let Some(inst) = self.machine.near_access(self.operands, id, register, place) else {
            return self.any_access(id, register, place);
        };
        self.out.push(inst.into());
        Ok(())
    }

    #[inline(never)]
    fn any_access(&mut self, id: InstId, register: RegId, place: (RegId, i64)) -> Result<(), String> {
        let (_, base, offset) = self.reach(self.machine.stack_form(id), place)?;
        self.emit(id, Fill::access(register, base, offset));
        match displacement(self.machine, place, (base, offset)) {
            0 => Ok(()),
            moved => self.add(base, base, -moved),
        }
    }
}

/// How far the register of a place has been moved, given how the place is reached.
#[inline]
pub fn displacement(machine: &TargetMachine, place: (RegId, i64), reached: (RegId, i64)) -> i64 {
    let moved = if place.0 == reached.0 { place.1.wrapping_sub(reached.1) } else { 0 };
    sign_extend(moved as u128, machine.description.pointer.bits()) as i64
}
