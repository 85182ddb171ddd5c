//! Chooses the ELF section of each global, and of the data that a function brings with it.

use llvm_reader::{ComdatSelection, GlobalId, GlobalKind, Item, Pool, ValueKind};
use output::{Group, Link, Section, SectionFlags, SectionKind, Sink};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Data, ModuleWriter};
use crate::Unit;

/// What a section holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Code,
    ReadOnly,
    /// Read-only once the dynamic linker is done with it.
    Relocated,
    /// Strings of this alignment, which the linker may merge.
    Strings(u64),
    /// Constants of this size, which the linker may merge.
    Constants(u64),
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    Exceptions,
}

pub struct Sections<'a> {
    /// For each section that a global names, whether it has to be writable and whether it has to be executable.
    named: FxHashMap<&'a str, SectionFlags>,
    /// What `llvm.used` lists: the linker must keep it.
    retained: FxHashSet<GlobalId>,
}

/// A section's `unique` number stands for a kind of contents below this, and for a single global from here on.
const FIRST_OWN_UNIQUE: usize = 8;

/// Tools read these from the file, and the program never does.
const UNLOADED: [&str; 6] =
    ["__llvm_covmap", "__llvm_covfun", "__llvm_covdata", "__llvm_covnames", ".llvmbc", ".llvmcmd"];

impl<'a> Sections<'a> {
    pub fn new(unit: &'a Unit<'a>) -> Self {
        let mut sections = Sections { named: FxHashMap::default(), retained: FxHashSet::default() };
        for global in &unit.module.globals {
            if let Some(name) = global.section.as_deref().filter(|_| !global.is_declaration()) {
                *sections.named.entry(name).or_insert(SectionFlags::empty()) |= match global.kind {
                    GlobalKind::Variable { initializer: Some(value), constant: true, .. }
                        if !Data::of(unit, value).is_ok_and(|data| data.holds_address()) =>
                    {
                        SectionFlags::empty()
                    }
                    GlobalKind::Function(_) => SectionFlags::EXECUTE,
                    _ => SectionFlags::WRITE,
                };
            }
            if global.name == "llvm.used"
                && let GlobalKind::Variable { initializer: Some(list), .. } = global.kind
                && let ValueKind::Aggregate(list) = list.kind
            {
                sections.retained.extend(unit.module.pool[list].iter().filter_map(
                    |value| match value.kind {
                        ValueKind::Global(used, _) => Some(used),
                        _ => None,
                    },
                ));
            }
        }
        sections
    }
}

impl Contents {
    /// The section that globals with these contents share.
    pub(super) fn section(self) -> Section<'static> {
        use SectionKind::{Nobits, Progbits};
        let read_only = SectionFlags::ALLOC;
        let writable = read_only | SectionFlags::WRITE;
        let merged = |name: String, flags, entry_size| Section {
            entry_size: Some(entry_size),
            ..Section::new(name, flags | SectionFlags::MERGE, Progbits)
        };
        match self {
            Contents::Code => Section::text(),
            Contents::ReadOnly => Section::new(".rodata", read_only, Progbits),
            Contents::Relocated => Section::new(".data.rel.ro", writable, Progbits),
            Contents::Strings(align) => {
                merged(format!(".rodata.str1.{align}"), read_only | SectionFlags::STRINGS, 1)
            }
            Contents::Constants(size) => merged(format!(".rodata.cst{size}"), read_only, size),
            Contents::Data => Section::new(".data", writable, Progbits),
            Contents::Zeros => Section::new(".bss", writable, Nobits),
            Contents::ThreadData => Section::new(".tdata", writable | SectionFlags::THREAD_LOCAL, Progbits),
            Contents::ThreadZeros => Section::new(".tbss", writable | SectionFlags::THREAD_LOCAL, Nobits),
            Contents::Exceptions => Section::new(".gcc_except_table", read_only, Progbits),
        }
    }

    /// The attribute with which `#pragma clang section` names the section for these contents.
    fn pragma(self) -> Option<&'static str> {
        match self.unmerged() {
            Contents::Code => Some("implicit-section-name"),
            Contents::ReadOnly => Some("rodata-section"),
            Contents::Relocated => Some("relro-section"),
            Contents::Data => Some("data-section"),
            Contents::Zeros => Some("bss-section"),
            _ => None,
        }
    }

    fn unmerged(self) -> Contents {
        if let Contents::Strings(_) | Contents::Constants(_) = self { Contents::ReadOnly } else { self }
    }
}

impl ModuleWriter<'_> {
    /// Enters the section that a global is defined in.
    pub fn enter_section(
        &self,
        sink: &mut impl Sink,
        id: GlobalId,
        contents: Contents,
    ) -> Result<(), String> {
        let global = &self.unit.module[id];
        let retained = self.sections.retained.contains(&id);
        if let Some(comdat) = global.comdat.map(|comdat| &self.unit.module.comdats[comdat.index()])
            && !matches!(comdat.selection, ComdatSelection::Any | ComdatSelection::NoDeduplicate)
        {
            return Err("ELF has only the comdat kinds `any` and `nodeduplicate`".into());
        }
        let link = self.associate_of(id);
        let is_large = self.unit.symbols.is_large(self.unit.module, global);
        let mut section = match (global.section.as_deref(), self.section_by_pragma(id, contents)?) {
            (Some(name), _) => self.named_section(name, contents)?,
            (None, Some(section)) => section,
            (None, None) if let Some(stem) = self.section_of_space(id) => {
                let is_written = matches!(contents, Contents::Data | Contents::Zeros);
                self.in_space(stem, id, if is_written { Contents::Data } else { Contents::ReadOnly })
            }
            (None, None) if retained || link.is_some() || self.stands_alone(id, contents) => {
                self.sized(self.own_section(id, contents), is_large)
            }
            (None, None) if is_large => self.sized(contents.unmerged().section(), true),
            (None, None) => {
                sink.section(&contents.section());
                return Ok(());
            }
        };
        if global.attachment("exclude").is_some() {
            section.flags = SectionFlags::EXCLUDE;
        }
        if retained {
            section.flags |= SectionFlags::RETAIN;
        }
        if link.is_some() || retained && global.section.is_some() {
            (section.link, section.unique) = (link, FIRST_OWN_UNIQUE + id.index());
        }
        self.enter_with(sink, section, id);
        Ok(())
    }

    /// Enters a section for data that only `owner` uses. If the linker can drop `owner` alone, it drops this too.
    pub fn enter_companion(&self, sink: &mut impl Sink, owner: GlobalId, contents: Contents) {
        match self.stands_alone(owner, contents) {
            true => self.enter_with(sink, self.own_section(owner, contents), owner),
            false => sink.section(&contents.section()),
        }
    }

    /// The section for a variable whose address space has one of its own.
    fn section_of_space(&self, id: GlobalId) -> Option<&str> {
        let (description, global) = (self.unit.description, &self.unit.module[id]);
        let number =
            Some(global.address_space).filter(|&number| number != 0 && global.function().is_none())?;
        description.section_of(description.address_spaces.iter().find(|it| it.0 == number)?.1)
    }

    /// The section that these contents of `owner` would have, with `stem` in place of the usual start of its name.
    pub fn in_space(&self, stem: &str, owner: GlobalId, contents: Contents) -> Section<'static> {
        let shared = contents.section();
        let own = if self.stands_alone(owner, contents) {
            self.own_section(owner, contents)
        } else {
            contents.section()
        };
        Section { name: format!("{stem}{}", &own.name[shared.name.len()..]).into(), ..own }
    }

    /// Whether these contents of `owner` need a section to themselves.
    fn stands_alone(&self, owner: GlobalId, contents: Contents) -> bool {
        let (global, options) = (&self.unit.module[owner], self.unit.options);
        let asked =
            if global.function().is_some() { options.function_sections } else { options.data_sections };
        global.comdat.is_some() || asked && contents.unmerged() == contents
    }

    /// A section for one global. It is named after its owner, unless that could give the name of a section with other flags.
    fn own_section(&self, owner: GlobalId, contents: Contents) -> Section<'static> {
        let (shared, name) =
            (contents.unmerged().section(), self.unit.symbols.defining_name(owner).spelling());
        let options = self.unit.options;
        let is_named = (options.function_sections || options.data_sections)
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !name.starts_with("cst");
        let name = match is_named {
            true => format!("{}.{name}", shared.name),
            false => format!("{}.g{}", shared.name, owner.index()),
        };
        Section { name: name.into(), ..shared }
    }

    /// The section itself, or its counterpart for large data.
    fn sized(&self, mut section: Section<'static>, is_large: bool) -> Section<'static> {
        if let Some(large) = self.unit.description.assembler.large_sections.as_ref().filter(|_| is_large) {
            section.name = format!("{}{}", large.prefix, &section.name[1..]).into();
            section.flags |= SectionFlags::LARGE;
        }
        section
    }

    fn section_by_pragma(&self, id: GlobalId, contents: Contents) -> Result<Option<Section<'_>>, String> {
        let global = &self.unit.module[id];
        let name = contents.pragma().and_then(|key| match global.function() {
            Some(function) => function.attributes.string(key),
            None => global.property(key),
        });
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
        let usual = contents.unmerged().section();
        // One name may be given for several kinds of contents.
        let unique = match contents.unmerged() {
            Contents::Code => 2,
            Contents::ReadOnly => 3,
            Contents::Zeros => 4,
            _ => 5,
        };
        Ok(Some(Section { name: self.named_section(name, contents)?.name, unique, ..usual }))
    }

    /// What the `!associated` metadata of a global names, if it has any.
    fn associate_of(&self, id: GlobalId) -> Option<Link<'_>> {
        let module = self.unit.module;
        let items = module.tuple(module[id].attachment("associated")?, &mut Pool::default());
        Some(match items.as_deref() {
            Some([Item::Value(value)])
                if let ValueKind::Global(other, _) = value.kind
                    && !module[other].is_declaration() =>
            {
                Link::To(self.unit.symbols.definition(other))
            }
            _ => Link::Nowhere,
        })
    }

    /// A section that the program names. Its name and all that it holds decide its kind and its flags.
    pub fn named_section<'n>(&self, name: &'n str, contents: Contents) -> Result<Section<'n>, String> {
        if name.is_empty() || name.contains('\0') {
            return Err("a section's name can't be empty or hold a zero byte".into());
        }
        let is = |stem: &str| has_stem(name, stem);
        let kind = match () {
            () if is(".init_array") => SectionKind::InitArray,
            () if is(".fini_array") => SectionKind::FiniArray,
            () if is(".preinit_array") => SectionKind::PreinitArray,
            () if holds_only_zeros(name) => SectionKind::Nobits,
            () if name.starts_with(".note") => SectionKind::Note,
            () => SectionKind::Progbits,
        };
        let needed = self.sections.named.get(name).copied();
        let mut flags = SectionFlags::ALLOC | needed.unwrap_or(SectionFlags::empty());
        let is_data = is(".data") || needed.is_none() && contents == Contents::Data;
        if is_data || !matches!(kind, SectionKind::Progbits | SectionKind::Note) {
            flags |= SectionFlags::WRITE;
        }
        if is(".text") {
            flags |= SectionFlags::EXECUTE;
        }
        let is_thread_local = matches!(contents, Contents::ThreadData | Contents::ThreadZeros);
        if is_thread_local {
            flags = contents.section().flags;
        } else if UNLOADED.contains(&name) {
            flags = SectionFlags::empty();
        }
        let large_sections = self.unit.description.assembler.large_sections.as_ref();
        flags.set(SectionFlags::LARGE, large_sections.is_some_and(|large| large.names(name)));
        let may_clash = is_thread_local || name.starts_with(".rodata.str") || name.starts_with(".rodata.cst");
        Ok(Section { unique: may_clash.into(), ..Section::new(name, flags, kind) })
    }

    /// Enters a section, which joins the comdat of `owner` if that has one.
    pub fn enter_with(&self, sink: &mut impl Sink, section: Section, owner: GlobalId) {
        sink.section(&Section { group: self.group_of(owner), ..section });
    }

    pub(super) fn group_of(&self, owner: GlobalId) -> Option<Group<'_>> {
        let comdat = &self.unit.module.comdats[self.unit.module[owner].comdat?.index()];
        Some(Group { name: &comdat.name, is_comdat: comdat.selection == ComdatSelection::Any })
    }
}

fn has_stem(section: &str, stem: &str) -> bool {
    section.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(super) fn holds_only_zeros(section: &str) -> bool {
    [".bss", ".tbss", ".sbss", ".lbss"].iter().any(|stem| has_stem(section, stem))
}
