//! Chooses the ELF section of each global, and of the data that a function brings with it.

use std::borrow::Cow;

use llvm_reader::{ComdatSelection, GlobalId, GlobalKind, ValueKind};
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
    pub flags: &'static str,
    pub kind: &'static str,
    pub entry_size: Option<u64>,
}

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
        Section { name, flags, kind, entry_size }
    }

    fn unmerged(self) -> Contents {
        if let Contents::Strings(_) | Contents::Constants(_) = self { Contents::ReadOnly } else { self }
    }
}

impl Printer<'_> {
    pub(super) fn enter_shared(&self, text: &mut Text, contents: Contents) {
        match contents {
            Contents::Code => text.switch_to(".text"),
            _ => self.enter(text, &contents.section(), None, false),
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
        match &global.section {
            Some(name) => self.enter(text, &self.named_section(name, contents)?, Some(id), retained),
            None if retained => self.enter(text, &own_section(id, contents), Some(id), true),
            None => self.enter_companion(text, id, contents),
        }
        Ok(())
    }

    /// A section that the linker drops if it drops the comdat of `owner`.
    pub(super) fn enter_companion(&self, text: &mut Text, owner: GlobalId, contents: Contents) {
        match self.unit.module[owner].comdat {
            Some(_) => self.enter(text, &own_section(owner, contents), Some(owner), false),
            None => self.enter_shared(text, contents),
        }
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
        let flags = match (written, run || is(".text")) {
            _ if matches!(contents, Contents::ThreadData | Contents::ThreadZeros) => "awT",
            (true, true) => "awx",
            (true, false) => "aw",
            (false, true) => "ax",
            (false, false) => "a",
        };
        Ok(Section { name: spell_section(name), flags, kind, entry_size: None })
    }

    /// The section joins the comdat of `owner`, if that has one.
    pub(super) fn enter(&self, text: &mut Text, section: &Section, owner: Option<GlobalId>, retained: bool) {
        let (module, assembler) = (self.unit.module, &self.unit.description.assembler);
        let comdat =
            owner.and_then(|owner| module[owner].comdat).map(|comdat| &module.comdats[comdat.index()]);
        let group = comdat.map(|comdat| (spell_section(&comdat.name), comdat.selection));
        let Section { name, flags, kind, entry_size } = section;
        let (grouped, retained) = (if group.is_some() { "G" } else { "" }, if retained { "R" } else { "" });
        let mut directive =
            format!(".section {name},\"{flags}{grouped}{retained}\",{}{kind}", assembler.type_prefix);
        if let Some(size) = *entry_size {
            directive.extend([",", itoa::Buffer::new().format(size)]);
        }
        if let Some((group, selection)) = group {
            directive.extend([",", &group, if selection == ComdatSelection::Any { ",comdat" } else { "" }]);
        }
        text.switch_to(&directive);
    }
}

fn has_stem(section: &str, stem: &str) -> bool {
    section.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(super) fn holds_only_zeros(section: &str) -> bool {
    [".bss", ".tbss", ".sbss"].iter().any(|stem| has_stem(section, stem))
}

fn own_section(owner: GlobalId, contents: Contents) -> Section<'static> {
    let shared = contents.unmerged().section();
    Section { name: format!("{}.g{}", shared.name, owner.index()).into(), ..shared }
}
