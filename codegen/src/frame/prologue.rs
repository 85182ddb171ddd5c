//! Prologues and epilogues, with the call frame information that describes each step.

use super::{Code, Frame};
use crate::emit::{Cfi, Line};
use crate::machine::Fill;

impl Code<'_, Line> {
    pub(super) fn note(&mut self, cfi: Cfi) {
        self.out.push(Line::Cfi(cfi));
    }
}

impl Frame {
    pub fn prologue(&self, code: &mut Code<Line>) -> Result<(), String> {
        let (machine, needs) = (code.machine, self.needs);
        let frame = &machine.description.frame;
        let (sp, word) = (frame.stack_pointer, i64::from(machine.description.pointer.bytes()));
        if needs.split_stack {
            code.check_segment(self.depth + needs.realign.unwrap_or(0) as i64, self.incoming)?;
        }
        let mut anchored = false;
        let anchor = |code: &mut Code<Line>| {
            code.copy(machine.pointer_class, frame.frame_pointer, sp);
            code.note(Cfi::Base(frame.frame_pointer, self.frame_pointer_depth));
            true
        };
        let mut depth = self.entry_depth;
        for (&register, push) in self.pushed.iter().zip(frame.push.into_iter().cycle()) {
            depth += word;
            code.emit(push, Fill::registers(register, register, 0));
            if !anchored {
                code.note(Cfi::Depth(depth));
            }
            code.note(Cfi::Saved(register, depth));
            if needs.frame_pointer && !anchored {
                anchored = anchor(code);
            }
        }
        code.descend(depth, self.stored_depth, anchored)?;
        for &(register, place) in &self.stored {
            let spill = machine.description[machine.whole_class(register)].spill;
            code.access(spill, register, (sp, self.stored_depth - place))?;
        }
        self.stored.iter().for_each(|&(register, place)| code.note(Cfi::Saved(register, place)));
        if needs.frame_pointer && !anchored {
            anchored = anchor(code);
        }
        let lowest = self.depth + needs.realign.unwrap_or(0) as i64;
        let probed =
            self.probes.map(|probes| code.probe(probes, self.stored_depth, lowest, anchored)).transpose()?;
        code.descend(probed.unwrap_or(self.stored_depth), self.depth, anchored)?;
        if let Some(align) = needs.realign {
            if !machine.takes_immediate(frame.realign, -(align as i64)) {
                return Err(format!("the stack can't be aligned to {align} bytes"));
            }
            code.emit(frame.realign, Fill::registers(sp, sp, -(align as i64)));
        }
        if needs.base_pointer {
            code.copy(machine.pointer_class, frame.base_pointer, sp);
        }
        Ok(())
    }

    /// Only an `eh_return` takes back the registers in which an unwinder hands something over.
    pub fn epilogue(&self, code: &mut Code<Line>, eh_return: bool) -> Result<(), String> {
        let machine = code.machine;
        let frame = &machine.description.frame;
        let (sp, word) = (frame.stack_pointer, i64::from(machine.description.pointer.bytes()));
        if self.floats() {
            code.add(sp, frame.frame_pointer, self.frame_pointer_depth - self.stored_depth)?;
        } else {
            code.adjust(self.depth - self.stored_depth)?;
        }
        if self.needs.frame_pointer {
            code.note(Cfi::Base(sp, self.stored_depth));
        } else if self.depth != self.stored_depth {
            code.note(Cfi::Depth(self.stored_depth));
        }
        for &(register, place) in
            self.stored.iter().filter(|(it, _)| eh_return || !frame.eh_saved.contains(it))
        {
            let reload = machine.description[machine.whole_class(register)].reload;
            code.access(reload, register, (sp, self.stored_depth - place))?;
        }
        code.descend(self.stored_depth, self.pushed_depth, false)?;
        let mut depth = self.pushed_depth;
        for (&register, pop) in self.pushed.iter().rev().zip(frame.pop.into_iter().cycle()) {
            depth -= word;
            code.emit(pop, Fill::registers(register, register, 0));
            code.note(Cfi::Depth(depth));
        }
        Ok(())
    }
}
