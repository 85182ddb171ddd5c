//! Describes a frame to an unwinder that doesn't read DWARF, as if each register had been pushed.

use output::{Argument, Sink};

use super::FunctionWriter;

impl<S: Sink> FunctionWriter<'_, S> {
    pub(super) fn unwind_table(&mut self) -> Result<(), String> {
        let (machine, description, frame) = (self.module.machine, self.unit.description, self.listing.frame);
        let Some(table) = &description.assembler.unwind_table else { return Ok(()) };
        if !self.listing.may_be_unwound() {
            self.sink.template(&table.none, &[]);
            return Ok(());
        }
        let pad = |sink: &mut S, bytes: i64| {
            if bytes > 0 {
                sink.template(&table.pad, &[Argument::Number(bytes)]);
            }
        };
        let mut reached = 0;
        for (register, class, depth) in frame.saves(machine) {
            let save = table.saves[usize::from(description[class].bank)].as_ref();
            let save = save.ok_or("the target's `UnwindTable` can't describe a register that is saved")?;
            pad(self.sink, depth - i64::from(machine.class_bytes(class)) - reached);
            self.sink.template(save, &[Argument::Register { register, bits: description[class].bits }]);
            reached = depth;
        }
        match frame.frame_pointer_depth() {
            Some(depth) => {
                let (register, bits) = (description.frame.frame_pointer, description.pointer.bits());
                let arguments = [Argument::Register { register, bits }, Argument::Number(reached - depth)];
                self.sink.template(&table.frame_pointer, &arguments);
            }
            None => pad(self.sink, frame.depth() - reached),
        }
        Ok(())
    }
}
