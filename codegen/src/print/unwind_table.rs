//! Describes a frame to an unwinder that doesn't read DWARF, as if each register had been pushed.

use dag_core::description::Template;

use super::templates::{fill_line, fill_lines};
use super::text::{Text, put};
use super::{Listing, Printer};

impl Printer<'_> {
    /// `is_passed` says whether an unwinder may have to pass through the function.
    pub(super) fn unwind_table(
        &self,
        text: &mut Text,
        listing: &Listing,
        is_passed: bool,
    ) -> Result<(), String> {
        let (description, frame) = (self.unit.description, listing.frame);
        let Some(table) = &description.assembler.unwind_table else { return Ok(()) };
        if !is_passed {
            fill_lines(text, &table.none, "");
            return Ok(());
        }
        let pad = |text: &mut Text, bytes: i64| {
            if bytes > 0 {
                fill_lines(text, &table.pad, itoa::Buffer::new().format(bytes));
            }
        };
        let mut reached = 0;
        for (register, class, depth) in frame.saves(self.machine) {
            let save = table.saves[usize::from(description[class].bank)].as_ref();
            let save: &Template =
                save.ok_or("the target's `UnwindTable` can't describe a register that is saved")?;
            pad(text, depth - i64::from(self.machine.class_bytes(class)) - reached);
            fill_lines(text, save, description[register].asm_at(description[class].bits));
            reached = depth;
        }
        let Some(depth) = frame.frame_pointer_depth() else {
            pad(text, frame.depth() - reached);
            return Ok(());
        };
        let pointer = description[description.frame.frame_pointer].asm_at(description.pointer.bits());
        for line in &table.frame_pointer.lines {
            put!(text, "\t");
            fill_line(
                text,
                line,
                |text, param| if param == 0 { put!(text, pointer) } else { put!(text, reached - depth) },
            );
            put!(text, "\n");
        }
        Ok(())
    }
}
