//! What comes before the first global and after the last.

use dag_core::Mode;
use dag_core::description::Directives;
use llvm_reader::{GlobalId, Item, Linkage, Pool, ValueKind};
use output::{Attribute, Encoding, Label, Section, SectionFlags, SectionKind, Sink, Symbol, Value};

use super::{Contents, ModuleWriter};

impl ModuleWriter<'_> {
    pub fn file_start(&self, sink: &mut impl Sink) {
        let (module, assembler) = (self.unit.module, &self.unit.description.assembler);
        sink.list_names(self.unit.symbols.references());
        sink.template(&assembler.file_start, &[]);
        for directives in self.directives(self.machine.mode) {
            sink.template(&directives.file_start, &[]);
        }
        if let Some(name) = module.header.source_filename.as_deref().filter(|name| !name.contains('\0')) {
            sink.source_name(name.rsplit('/').next().unwrap_or(name));
        }
        self.stand_in_labels(sink);
        if !module.asm.is_empty() {
            self.module_assembly(sink);
        }
        if let Some(files) = &self.source_files {
            files.write(sink);
        }
    }

    /// The description's `Directives` whose guards hold.
    pub fn directives(&self, mode: Mode) -> impl Iterator<Item = &Directives> {
        let all = self.unit.description.assembler.directives.iter();
        all.filter(move |directives| self.unit.target.holds(&directives.guard, mode))
    }

    fn module_assembly(&self, sink: &mut impl Sink) {
        let (module, assembler) = (self.unit.module, &self.unit.description.assembler);
        sink.origin(module.asm_span.start..module.asm_span.end);
        sink.section(&Section::text());
        sink.template(&assembler.inline_start, &[]);
        for directives in self.directives(self.machine.mode) {
            sink.template(&directives.function_start, &[]);
        }
        // To LLVM, which rustc writes for, a bare `.intel_syntax` also means that registers have no prefix.
        let is_bare = |line: &str| line.trim() == ".intel_syntax" && !assembler.intel_start.lines.is_empty();
        let lines = Vec::from_iter(module.asm.split_inclusive('\n'));
        for run in lines.chunk_by(|one, next| !is_bare(one) && !is_bare(next)) {
            if is_bare(run[0]) {
                sink.template(&assembler.intel_start, &[])
            } else {
                sink.module_assembly(&run.concat())
            }
        }
        sink.template(&assembler.inline_end, &[]);
    }

    /// Defines the labels that instructions use in place of names that would mislead the assembler. Unlike an alias,
    /// a weak reference leaves the relocations to the symbol itself, so that another module can still replace it.
    fn stand_in_labels(&self, sink: &mut impl Sink) {
        let symbols = &self.unit.symbols;
        for id in symbols.behind_labels() {
            let name = symbols.definition(id);
            sink.weak_reference(symbols.reference(symbols.global(id)), name);
            // Otherwise a symbol that is defined elsewhere would turn weak.
            if matches!(self.unit.module[id].linkage, Linkage::External | Linkage::AvailableExternally) {
                sink.attribute(name, Attribute::Global);
            }
        }
    }

    pub fn file_end(&self, sink: &mut impl Sink) {
        let symbols = &self.unit.symbols;
        for id in symbols.behind_aliases() {
            sink.equate(symbols.reference(symbols.global(id)), symbols.definition(id), 0);
        }
        self.personality_pointers(sink);
        self.string_list(sink, "llvm.dependent-libraries", ".deplibs", SectionKind::DependentLibraries);
        self.string_list(sink, "llvm.commandline", ".GCC.command.line", SectionKind::Progbits);
        let mut splits = self.definitions().map(|it| it.attributes.string("split-stack").is_some());
        let some_split = splits.clone().any(|splits| splits);
        let notes = [
            (some_split, ".note.GNU-split-stack"),
            (some_split && splits.any(|splits| !splits), ".note.GNU-no-split-stack"),
            (!self.unit.options.in_memory, ".note.GNU-stack"),
        ];
        for (_, name) in notes.into_iter().filter(|&(wanted, _)| wanted) {
            sink.section(&Section::new(name, SectionFlags::empty(), SectionKind::Progbits));
        }
    }

    /// The functions that have bodies.
    fn definitions(&self) -> impl Iterator<Item = &llvm_reader::Function<'_>> + Clone {
        self.unit.module.globals.iter().filter_map(|global| global.function()).filter(|it| it.body.is_some())
    }

    /// Puts the strings of a list of named metadata in a section of their own.
    fn string_list(&self, sink: &mut impl Sink, list: &str, section: &str, kind: SectionKind) {
        let module = self.unit.module;
        let items = module.named_metadata(list).and_then(|list| module.tuple(list, &mut Pool::default()));
        let flags = SectionFlags::MERGE | SectionFlags::STRINGS;
        let section = Section { entry_size: Some(1), ..Section::new(section, flags, kind) };
        for item in items.into_iter().flatten() {
            if let Item::Node(node) = item
                && let Some(string) = module.metadata_string(node)
            {
                sink.section(&section);
                sink.string(&string);
            }
        }
    }

    fn personality_pointers(&self, sink: &mut impl Sink) {
        let mut routines: Vec<_> = self.definitions().filter_map(personality_of).collect();
        routines.sort_unstable();
        routines.dedup();
        let symbols = &self.unit.symbols;
        for routine in routines {
            sink.section(&Contents::Relocated.section());
            self.pointer(sink, personality_pointer(routine), symbols.reference(symbols.global(routine)));
        }
    }

    /// Defines `label` as an aligned word that holds the address of `target`.
    pub fn pointer(&self, sink: &mut impl Sink, label: Label, target: Symbol) {
        let size = self.unit.description.pointer.bytes() as u8;
        sink.align(size.ilog2() as u8);
        sink.label(label.into());
        sink.data(Encoding::Fixed(size), &[Value::Address(target, 0)]);
    }
}

pub fn personality_of(function: &llvm_reader::Function) -> Option<GlobalId> {
    if let ValueKind::Global(routine, 0) = function.personality?.kind { Some(routine) } else { None }
}

/// The word through which call frame information finds a personality routine.
pub fn personality_pointer(routine: GlobalId) -> Label {
    Label::of_file("personality").numbered(routine.index())
}
