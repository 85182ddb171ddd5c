//! Prints what comes before the first global and after the last.

use dag_core::Mode;
use dag_core::description::Directives;
use llvm_reader::{Item, Linkage, Pool};

use super::Printer;
use super::sections::Section;
use super::templates::fill_lines;
use super::text::{Quoted, Text, put};

/// The type of section in which a linker finds the names of libraries to add.
const DEPENDENT_LIBRARIES: &str = "0x6fff4c04";

impl Printer<'_> {
    pub fn file_start(&self, text: &mut Text) {
        let (module, assembler) = (self.unit.module, &self.unit.description.assembler);
        fill_lines(text, &assembler.file_start, "");
        for directives in self.directives(self.machine.mode) {
            fill_lines(text, &directives.file_start, "");
        }
        if let Some(name) = module.header.source_filename.as_deref().filter(|name| !name.contains('\0')) {
            put!(text, "\t.file ", Quoted(name.rsplit('/').next().unwrap_or(name).as_bytes()), "\n");
        }
        self.stand_in_labels(text);
        if !module.asm.is_empty() {
            put!(text, "\t.text\n");
            fill_lines(text, &assembler.inline_start, "");
            for directives in self.directives(self.machine.mode) {
                fill_lines(text, &directives.function_start, "");
            }
            self.module_assembly(text);
            fill_lines(text, &assembler.inline_end, "");
        }
    }

    /// Those whose guards hold.
    pub(super) fn directives(&self, mode: Mode) -> impl Iterator<Item = &Directives> {
        let all = self.unit.description.assembler.directives.iter();
        all.filter(move |directives| self.unit.target.holds(&directives.guard, mode))
    }

    /// To LLVM, which rustc writes for, a bare `.intel_syntax` also means that registers have no prefix.
    fn module_assembly(&self, text: &mut Text) {
        let intel_start = &self.unit.description.assembler.intel_start;
        for line in self.unit.module.asm.split_inclusive('\n') {
            if line.trim() == ".intel_syntax" && !intel_start.lines.is_empty() {
                fill_lines(text, intel_start, "");
            } else {
                put!(text, line);
            }
        }
    }

    /// Puts the strings of a list of named metadata in a section of their own.
    fn string_list(&self, text: &mut Text, name: &str, section: Section) {
        let module = self.unit.module;
        let items = module.named_metadata(name).and_then(|list| module.tuple(list, &mut Pool::default()));
        let section = Section { entry_size: Some(1), ..section };
        for item in items.into_iter().flatten() {
            if let Item::Node(node) = item
                && let Some(string) = module.metadata_string(node)
            {
                self.enter(text, &section, None);
                put!(text, "\t.asciz ", Quoted(string.as_bytes()), "\n");
            }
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
        let symbols = &self.unit.symbols;
        for id in symbols.behind_aliases() {
            put!(text, "\t.set ", symbols.name(symbols.global(id)), ", ", symbols.defining_name(id), "\n");
        }
        self.personality_pointers(text);
        self.string_list(
            text,
            "llvm.dependent-libraries",
            Section::new(".deplibs", "MS", DEPENDENT_LIBRARIES),
        );
        self.string_list(text, "llvm.commandline", Section::new(".GCC.command.line", "MS", "progbits"));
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
            self.enter(text, &Section::new(name, "", "progbits"), None);
        }
    }
}
