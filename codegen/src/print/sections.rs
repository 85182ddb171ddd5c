//! Chooses the ELF section of each global, and of the data that a function brings with it.

use std::borrow::Cow;

use llvm_reader::{ComdatSelection, GlobalId, GlobalKind, Item, Pool, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::spell_section;
use super::{Printer, Text, constants};
use crate::Unit;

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
    /// For each section that is named, whether anything in it is written to and whether anything is run.
    named: FxHashMap<&'a str, (bool, bool)>,
    /// What `llvm.used` lists: the linker must keep it.
    retained: FxHashSet<GlobalId>,
}

/// The parts of a `.section` directive.
pub(super) struct Section<'a> {
    pub name: Cow<'a, str>,
    pub flags: Cow<'static, str>,
    pub kind: &'static str,
    pub entry_size: Option<u64>,
    /// The linker keeps it exactly when it keeps this symbol.
    pub linked_to: Option<&'a str>,
    /// Unless it is 0, this keeps it apart from sections of the same name, whose flags may differ.
    pub unique: usize,
}

impl<'a> Section<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, flags: &'static str, kind: &'static str) -> Self {
        Section { name: name.into(), flags: flags.into(), kind, entry_size: None, linked_to: None, unique: 0 }
    }

    fn add_flag(&mut self, flag: &str) {
        self.flags.to_mut().push_str(flag);
    }
}

/// Lower numbers set apart kinds of contents, and these set apart single globals.
const FIRST_OWN_UNIQUE: usize = 8;

/// Tools read these from the file, and the program never does.
const UNLOADED: [&str; 6] =
    ["__llvm_covmap", "__llvm_covfun", "__llvm_covdata", "__llvm_covnames", ".llvmbc", ".llvmcmd"];

impl<'a> Sections<'a> {
    pub fn new(unit: &'a Unit<'a>) -> Self {
        let mut sections = Sections { named: FxHashMap::default(), retained: FxHashSet::default() };
        for global in &unit.module.globals {
            if let Some(name) = global.section.as_deref().filter(|_| !global.is_declaration()) {
                let (written, run) = sections.named.entry(name).or_default();
                match global.kind {
                    GlobalKind::Variable { initializer: Some(value), constant: true, .. } => {
                        *written |=
                            constants::print(unit, &mut Text::default(), value).is_ok_and(|it| it.relocated);
                    }
                    GlobalKind::Function(_) => *run = true,
                    _ => *written = true,
                }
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
    fn section(self) -> Section<'static> {
        let (name, flags, kind, entry_size) = match self {
            Contents::Code => (".text".into(), "ax", "progbits", None),
            Contents::ReadOnly => (".rodata".into(), "a", "progbits", None),
            Contents::Relocated => (".data.rel.ro".into(), "aw", "progbits", None),
            Contents::Strings(align) => (format!(".rodata.str1.{align}").into(), "aMS", "progbits", Some(1)),
            Contents::Constants(size) => (format!(".rodata.cst{size}").into(), "aM", "progbits", Some(size)),
            Contents::Data => (".data".into(), "aw", "progbits", None),
            Contents::Zeros => (".bss".into(), "aw", "nobits", None),
            Contents::ThreadData => (".tdata".into(), "awT", "progbits", None),
            Contents::ThreadZeros => (".tbss".into(), "awT", "nobits", None),
            Contents::Exceptions => (".gcc_except_table".into(), "a", "progbits", None),
        };
        let name: Cow<str> = name;
        Section { entry_size, ..Section::new(name, flags, kind) }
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

impl Printer<'_> {
    pub(super) fn enter_shared(&self, text: &mut Text, contents: Contents) {
        match contents {
            Contents::Code => text.switch_to(".text"),
            _ => self.enter(text, &contents.section(), None),
        }
    }

    pub(super) fn enter_section(
        &self,
        text: &mut Text,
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
        let linked_to = self.associate_of(id);
        let is_large = self.unit.symbols.is_large(self.unit.module, global);
        let mut section = match (global.section.as_deref(), self.section_by_pragma(id, contents)?) {
            (Some(name), _) => self.named_section(name, contents)?,
            (None, Some(section)) => section,
            (None, None) if retained || linked_to.is_some() || self.stands_alone(id, contents) => {
                self.sized(self.own_section(id, contents), is_large)
            }
            (None, None) if is_large => self.sized(contents.unmerged().section(), true),
            (None, None) => {
                self.enter_shared(text, contents);
                return Ok(());
            }
        };
        if global.attachment("exclude").is_some() {
            section.flags = "e".into();
        }
        if retained {
            section.add_flag("R");
        }
        if linked_to.is_some() || retained && global.section.is_some() {
            (section.linked_to, section.unique) = (linked_to, FIRST_OWN_UNIQUE + id.index());
        }
        self.enter(text, &section, Some(id));
        Ok(())
    }

    /// A section that the linker drops if it drops `owner`, where it can drop that by itself.
    pub(super) fn enter_companion(&self, text: &mut Text, owner: GlobalId, contents: Contents) {
        match self.stands_alone(owner, contents) {
            true => self.enter(text, &self.own_section(owner, contents), Some(owner)),
            false => self.enter_shared(text, contents),
        }
    }

    fn stands_alone(&self, owner: GlobalId, contents: Contents) -> bool {
        let (global, options) = (&self.unit.module[owner], self.unit.options);
        let asked =
            if global.function().is_some() { options.function_sections } else { options.data_sections };
        global.comdat.is_some() || asked && contents.unmerged() == contents
    }

    /// It is named after its owner, unless that could give the name of a section with other flags.
    fn own_section(&self, owner: GlobalId, contents: Contents) -> Section<'static> {
        let (shared, name) = (contents.unmerged().section(), self.unit.symbols.defining_name(owner));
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

    /// Its counterpart for large data, if that is what it is to hold.
    fn sized(&self, mut section: Section<'static>, is_large: bool) -> Section<'static> {
        if let Some(large) = self.unit.description.assembler.large_sections.as_ref().filter(|_| is_large) {
            section.name = format!("{}{}", large.prefix, &section.name[1..]).into();
            section.add_flag(&large.flag);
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

    /// The symbol that `!associated` names, or 0 for one that is gone or lies elsewhere.
    fn associate_of(&self, id: GlobalId) -> Option<&str> {
        let module = self.unit.module;
        let items = module.tuple(module[id].attachment("associated")?, &mut Pool::default());
        Some(match items.as_deref() {
            Some([Item::Value(value)])
                if let ValueKind::Global(other, _) = value.kind
                    && !module[other].is_declaration() =>
            {
                self.unit.symbols.defining_name(other)
            }
            _ => "0",
        })
    }

    pub(super) fn named_section<'n>(&self, name: &'n str, contents: Contents) -> Result<Section<'n>, String> {
        if name.is_empty() || name.contains('\0') {
            return Err("a section's name can't be empty or hold a zero byte".into());
        }
        let is = |stem: &str| has_stem(name, stem);
        let (written, run) =
            self.sections.named.get(name).copied().unwrap_or((contents == Contents::Data, false));
        let array = [".init_array", ".fini_array", ".preinit_array"].into_iter().find(|array| is(array));
        let kind = match array {
            Some(array) => &array[1..],
            None if holds_only_zeros(name) => "nobits",
            None if name.starts_with(".note") => "note",
            None => "progbits",
        };
        let written = written || array.is_some() || kind == "nobits" || is(".data");
        let is_thread_local = matches!(contents, Contents::ThreadData | Contents::ThreadZeros);
        let flags = match (written, run || is(".text")) {
            _ if is_thread_local => "awT",
            _ if UNLOADED.contains(&name) => "",
            (true, true) => "awx",
            (true, false) => "aw",
            (false, true) => "ax",
            (false, false) => "a",
        };
        let may_clash = is_thread_local || name.starts_with(".rodata.str") || name.starts_with(".rodata.cst");
        let mut section =
            Section { unique: may_clash.into(), ..Section::new(spell_section(name), flags, kind) };
        if let Some(large) =
            self.unit.description.assembler.large_sections.as_ref().filter(|it| it.names(name))
        {
            section.add_flag(&large.flag);
        }
        Ok(section)
    }

    /// The section joins the comdat of `owner`, if that has one.
    pub(super) fn enter(&self, text: &mut Text, section: &Section, owner: Option<GlobalId>) {
        let (module, assembler) = (self.unit.module, &self.unit.description.assembler);
        let comdat =
            owner.and_then(|owner| module[owner].comdat).map(|comdat| &module.comdats[comdat.index()]);
        let group = comdat.map(|comdat| (spell_section(&comdat.name), comdat.selection));
        let Section { name, flags, kind, entry_size, linked_to, unique } = section;
        let (grouped, linked) =
            (if group.is_some() { "G" } else { "" }, if linked_to.is_some() { "o" } else { "" });
        let mut directive =
            format!(".section {name},\"{flags}{linked}{grouped}\",{}{kind}", assembler.type_prefix);
        if let Some(size) = *entry_size {
            directive.extend([",", itoa::Buffer::new().format(size)]);
        }
        if let Some(symbol) = linked_to {
            directive.extend([",", symbol]);
        }
        if let Some((group, selection)) = group {
            directive.extend([",", &group, if selection == ComdatSelection::Any { ",comdat" } else { "" }]);
        }
        if *unique > 0 {
            directive.extend([",unique,", itoa::Buffer::new().format(*unique)]);
        }
        text.switch_to(&directive);
    }
}

fn has_stem(section: &str, stem: &str) -> bool {
    section.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(super) fn holds_only_zeros(section: &str) -> bool {
    [".bss", ".tbss", ".sbss", ".lbss"].iter().any(|stem| has_stem(section, stem))
}
