//! Prologues and epilogues, with the call frame information that describes each step.

use dag_core::id::{ClassId, InstId, RegId};

use super::{Code, Frame};
use crate::mir::Inst;
use crate::mir::{Cfi, Line};
use crate::target::Fill;

impl Code<'_, Line> {
    pub(super) fn note(&mut self, cfi: Cfi) {
        self.out.push(Line::Cfi(cfi));
    }

    /// The `put` and `take` of a register that no instruction loads or stores, and the one that they go through.
    fn detour(&self, register: RegId) -> Option<((InstId, InstId), RegId)> {
        let frame = &self.machine.description.frame;
        frame.return_address_moves.zip(frame.scratch).filter(|_| register == frame.return_address)
    }

    /// Stores a register at an offset from the stack pointer.
    fn save(&mut self, mut register: RegId, class: ClassId, offset: i64) -> Result<(), String> {
        let description = self.machine.description;
        if let Some(((_, take), scratch)) = self.detour(register) {
            if self.machine.form_reaching(self.machine.stack_form(description[class].spill), offset).is_none()
            {
                return Err("the frame's `form` can't reach the place of the return address".into());
            }
            self.emit(take, Fill::registers(scratch, scratch, 0));
            register = scratch;
        }
        self.access(description[class].spill, register, (description.frame.stack_pointer, offset))
    }

    fn restore(&mut self, register: RegId, class: ClassId, offset: i64) -> Result<(), String> {
        let (description, detour) = (self.machine.description, self.detour(register));
        let loaded = detour.map_or(register, |(_, scratch)| scratch);
        self.access(description[class].reload, loaded, (description.frame.stack_pointer, offset))?;
        if let Some(((put, _), scratch)) = detour {
            self.emit(put, Fill::registers(scratch, scratch, 0));
        }
        Ok(())
    }
}

impl Frame {
    pub fn prologue(&self, code: &mut Code<Line>) -> Result<(), String> {
        let (machine, needs) = (code.machine, self.needs);
        let frame = &machine.description.frame;
        let (sp, word) = (frame.stack_pointer, self.pushed_bytes(machine));
        if needs.split_stack {
            code.check_segment(self.depth + needs.realign.unwrap_or(0) as i64, self.incoming)?;
        }
        let mut anchored = false;
        let anchor = |code: &mut Code<Line>, depth: i64| {
            code.add(frame.frame_pointer, sp, depth - self.frame_pointer_depth)?;
            code.note(Cfi::Base(frame.frame_pointer, self.frame_pointer_depth));
            Ok::<_, String>(true)
        };
        if let Some(place) = self.link_depth {
            code.save(frame.return_address, machine.pointer_class, -place)?;
            code.note(Cfi::Saved(frame.return_address, place));
        }
        let mut depth = self.entry_depth;
        for (&register, push) in self.pushed.iter().zip(frame.push.into_iter().cycle()) {
            depth += word;
            code.emit(push, Fill::registers(register, register, 0));
            if !anchored {
                code.note(Cfi::Depth(depth));
            }
            code.note(Cfi::Saved(register, depth - i64::from(frame.stack_bias)));
            if needs.frame_pointer && !anchored && !self.is_indirect {
                anchored = anchor(code, depth)?;
            }
        }
        if self.is_indirect {
            return self.set_frame_pointer(code);
        }
        code.descend(depth, self.stored_depth, anchored)?;
        for &(register, class, place) in &self.stored {
            code.save(register, class, self.stored_depth - place)?;
        }
        self.stored.iter().for_each(|&(register, _, place)| code.note(Cfi::Saved(register, place)));
        if needs.frame_pointer && !anchored {
            anchored = anchor(code, self.stored_depth)?;
        }
        let lowest = self.depth + needs.realign.unwrap_or(0) as i64;
        let probed =
            self.probes.map(|probes| code.probe(probes, self.stored_depth, lowest, anchored)).transpose()?;
        code.descend(probed.unwrap_or(self.stored_depth), self.depth, anchored)?;
        if let Some(align) = needs.realign {
            code.realign(align)?;
        }
        if let Some(base) = needs.base_pointer {
            code.copy(machine.pointer_class, base, sp);
        }
        self.chain(code)
    }

    /// Where the stack pointer is no address, the frame pointer starts as a copy of it, and both go to the bottom.
    fn set_frame_pointer(&self, code: &mut Code<Line>) -> Result<(), String> {
        let frame = &code.machine.description.frame;
        if self.needs.frame_pointer {
            code.copy(code.machine.pointer_class, frame.frame_pointer, frame.stack_pointer);
            if self.depth != self.pushed_depth {
                code.adjust_by_frame_pointer(self.pushed_depth - self.depth)?;
            }
            code.note(Cfi::Base(frame.frame_pointer, self.depth));
        }
        Ok(())
    }

    /// Stores the caller's stack pointer at the bottom of the frame, if the target keeps such a chain.
    pub fn chain<T: From<Inst>>(&self, code: &mut Code<T>) -> Result<(), String> {
        let (machine, frame) = (code.machine, &code.machine.description.frame);
        let Some(scratch) = frame.scratch.filter(|_| frame.back_chain && self.outgoing > 0) else {
            return Ok(());
        };
        match self.floats() {
            true => code.add(scratch, frame.frame_pointer, self.frame_pointer_depth)?,
            false => code.add(scratch, frame.stack_pointer, self.depth)?,
        }
        code.access(machine.description[machine.pointer_class].spill, scratch, (frame.stack_pointer, 0))
    }

    /// Only an `eh_return` takes back the registers in which an unwinder hands something over.
    pub fn epilogue(&self, code: &mut Code<Line>, eh_return: bool) -> Result<(), String> {
        let machine = code.machine;
        let frame = &machine.description.frame;
        let (sp, word) = (frame.stack_pointer, self.pushed_bytes(machine));
        if self.is_indirect {
            if self.depth != self.pushed_depth || self.needs.dynamic {
                code.adjust_by_frame_pointer(self.depth - self.pushed_depth)?;
            }
        } else if self.floats() {
            code.add(sp, frame.frame_pointer, self.frame_pointer_depth - self.stored_depth)?;
        } else {
            code.adjust(self.depth - self.stored_depth)?;
        }
        if self.needs.frame_pointer {
            code.note(Cfi::Base(sp, self.stored_depth));
        } else if self.depth != self.stored_depth {
            code.note(Cfi::Depth(self.stored_depth));
        }
        for &(register, class, place) in
            self.stored.iter().filter(|(it, ..)| eh_return || !frame.eh_saved.contains(it))
        {
            code.restore(register, class, self.stored_depth - place)?;
        }
        code.descend(self.stored_depth, self.pushed_depth, false)?;
        if let Some(place) = self.link_depth {
            code.restore(frame.return_address, machine.pointer_class, -place)?;
        }
        let mut depth = self.pushed_depth;
        for (&register, pop) in self.pushed.iter().rev().zip(frame.pop.into_iter().cycle()) {
            depth -= word;
            code.emit(pop, Fill::registers(register, register, 0));
            code.note(Cfi::Depth(depth));
        }
        Ok(())
    }
}
