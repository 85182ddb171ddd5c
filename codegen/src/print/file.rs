//! Prints what comes before the first global and after the last.

use llvm_reader::Linkage;

use super::Printer;
use super::sections::Section;
use super::templates::fill_lines;
use super::text::{Quoted, Text, put};

impl Printer<'_> {
    pub fn file_start(&self, text: &mut Text) {
        let (module, assembler) = (self.unit.module, &self.unit.description.assembler);
        fill_lines(text, &assembler.file_start, "");
        if let Some(name) = module.header.source_filename.as_deref().filter(|name| !name.contains('\0')) {
            put!(text, "\t.file ", Quoted(name.rsplit('/').next().unwrap_or(name).as_bytes()), "\n");
        }
        self.stand_in_labels(text);
        if !module.asm.is_empty() {
            put!(text, "\t.text\n");
            fill_lines(text, &assembler.inline_start, "");
            put!(text, &module.asm);
            fill_lines(text, &assembler.inline_end, "");
        }
    }

    /// Unlike `.set`, `.weakref` leaves the relocations to the symbol itself, so that it can still be replaced.
    fn stand_in_labels(&self, text: &mut Text) {
        let symbols = &self.unit.symbols;
        for id in symbols.behind_labels() {
            let (global, name) = (&self.unit.module[id], symbols.defining_name(id));
            put!(text, "\t.weakref ", symbols.name(symbols.global(id)), ", ", name, "\n");
            // Otherwise a symbol that is defined elsewhere would turn weak.
            if matches!(global.linkage, Linkage::External | Linkage::AvailableExternally) {
                put!(text, "\t.globl ", name, "\n");
            }
        }
    }

    pub fn file_end(&self, text: &mut Text) {
        self.personality_pointers(text);
        let functions = self.unit.module.globals.iter().filter_map(|global| global.function());
        let mut splits =
            functions.filter(|it| it.body.is_some()).map(|it| it.attributes.string("split-stack").is_some());
        let some_split = splits.clone().any(|splits| splits);
        let notes = [
            (some_split, ".note.GNU-split-stack"),
            (some_split && splits.any(|splits| !splits), ".note.GNU-no-split-stack"),
            (true, ".note.GNU-stack"),
        ];
        for (_, name) in notes.into_iter().filter(|&(wanted, _)| wanted) {
            self.enter(
                text,
                &Section { name: name.into(), flags: "", kind: "progbits", entry_size: None },
                None,
                false,
            );
        }
    }
}
