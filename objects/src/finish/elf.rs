//! Has the `object` crate write the file.

use std::collections::BTreeMap;

use assembly::syntax::{Binding, SymbolType, Visibility, elf as flags};
use dag_core::description::Description;
use object::write::StringId;
use object::write::elf::{Encoder, FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::contents::Contents;
use super::locate::{Base, Locator};
use super::relocations::{Relocation, Target};
use super::symbol_table::{Entry, Home, SymbolTable};
use crate::Error;
use crate::draft::{Section, SectionId};

/// A linker copies each section, so in the file none needs more alignment than this.
const MOST_FILE_ALIGN: u64 = 16;
/// The writer makes an indirect call for each piece that it is given, so relocations go to it in batches.
const RELOCATION_BATCH: usize = 256;

/// The sections that the linker keeps or drops together.
struct Group<'d> {
    name: &'d str,
    is_comdat: bool,
    members: Vec<SectionId>,
    index: SectionIndex,
    /// The index of the symbol that gives it its name.
    signature: u32,
    offset: u64,
}

/// Where a section, and the section of its relocations, lie in the file.
#[derive(Default)]
struct Placed {
    index: SectionIndex,
    name: Option<StringId>,
    offset: u64,
    relocations: Option<(SectionIndex, StringId)>,
    relocations_offset: u64,
    /// The index of its own symbol.
    symbol: u32,
}

struct FileWriter<'w> {
    locator: &'w Locator<'w, 'w>,
    contents: &'w [Contents],
    table: &'w SymbolTable<'w>,
    writer: Writer<'w>,
    groups: Vec<Group<'w>>,
    placed: Vec<Placed>,
    /// Each with its name.
    symbols: Vec<(Option<StringId>, Sym)>,
    /// The index of the table's first entry, and of the first symbol that isn't local.
    first_entry: u32,
    first_global: u32,
}

pub fn write(locator: &Locator, contents: &[Contents], table: &SymbolTable) -> Result<Vec<u8>, Error> {
    let (description, sections) = (locator.draft.isa.description, &locator.draft.sections);
    let prefix: &[u8] = if locator.draft.isa.set.object.addends_in_place { b".rel" } else { b".rela" };
    let relocation_names = Vec::from_iter(sections.iter().map(|it| [prefix, &it.header.key.name].concat()));
    let mut file = Vec::new();
    let writer = Writer::new(endianness(description), description.pointer.bits() > 32, &mut file);
    let (groups, placed, symbols) = Default::default();
    let mut writer = FileWriter {
        locator,
        contents,
        table,
        writer,
        groups,
        placed,
        symbols,
        first_entry: 0,
        first_global: 0,
    };
    let group_name = writer.number_sections(&relocation_names);
    writer.number_symbols();
    let outcome = writer.reserve().and_then(|()| writer.write(group_name));
    outcome
        .map_err(|error| Error::new(Default::default(), format!("the object can't be written: {error}")))?;
    drop(writer);
    Ok(file)
}

impl<'w> FileWriter<'w> {
    fn sections(&self) -> &'w [Section] {
        &self.locator.draft.sections
    }

    fn is_rela(&self) -> bool {
        !self.locator.draft.isa.set.object.addends_in_place
    }

    /// A group comes before its members. It gives the name that all groups have.
    fn number_sections(&mut self, relocation_names: &'w [Vec<u8>]) -> Option<StringId> {
        let mut members: BTreeMap<&(String, bool), Vec<SectionId>> = BTreeMap::new();
        for (index, section) in self.sections().iter().enumerate() {
            section
                .header
                .key
                .group
                .iter()
                .for_each(|group| members.entry(group).or_default().push(SectionId::new(index)));
        }
        self.writer.reserve_null_section_index();
        for (&(ref name, is_comdat), members) in members {
            let index = self.writer.reserve_section_index();
            self.groups.push(Group { name, is_comdat, members, index, signature: 0, offset: 0 });
        }
        for ((section, contents), relocation_name) in
            self.sections().iter().zip(self.contents).zip(relocation_names)
        {
            let writer = &mut self.writer;
            let (index, name) =
                (writer.reserve_section_index(), Some(writer.add_section_name(&section.header.key.name)));
            let has_relocations = !contents.relocations.is_empty();
            let relocations = has_relocations
                .then(|| (writer.reserve_section_index(), writer.add_section_name(relocation_name)));
            self.placed.push(Placed { index, name, relocations, ..Placed::default() });
        }
        (!self.groups.is_empty()).then(|| self.writer.add_section_name(b".group"))
    }

    fn number_symbols(&mut self) {
        let draft = self.locator.draft;
        self.writer.reserve_null_symbol_index();
        if let Some(name) = &draft.source_name {
            self.add_symbol(name, None, Sym { st_shndx: elf::SHN_ABS, ..local(elf::STT_FILE) });
        }
        for at in 0..self.placed.len() {
            self.placed[at].symbol =
                self.add_symbol("", Some(self.placed[at].index), local(elf::STT_SECTION));
        }
        // A group whose name no symbol has gets one of its own.
        let position = |name: &str| {
            self.table.positions[draft.symbols.names.get(name)?.index()]
                .filter(|&at| self.table.entries[at as usize].name == name)
        };
        let positions = Vec::from_iter(self.groups.iter().map(|group| position(group.name)));
        for at in (0..self.groups.len()).filter(|&at| positions[at].is_none()) {
            self.groups[at].signature =
                self.add_symbol(self.groups[at].name, Some(self.groups[at].index), local(elf::STT_NOTYPE));
        }
        self.first_entry = self.writer.symbol_count();
        self.first_global =
            self.first_entry + self.table.entries.partition_point(|it| it.binding == Binding::Local) as u32;
        for (group, position) in self.groups.iter_mut().zip(positions) {
            group.signature = position.map_or(group.signature, |position| self.first_entry + position);
        }
        for entry in &self.table.entries {
            let section =
                if let Home::Section(id) = entry.home { Some(self.placed[id.index()].index) } else { None };
            self.add_symbol(&entry.name, section, symbol(entry));
        }
    }

    fn add_symbol(&mut self, name: &'w str, section: Option<SectionIndex>, symbol: Sym) -> u32 {
        let name = (!name.is_empty()).then(|| self.writer.add_string(name.as_bytes()));
        self.symbols.push((name, Sym { section: section.map(|index| index.0), ..symbol }));
        self.writer.reserve_symbol_index(section).0
    }

    /// The indices of a group's sections, with those of their relocations.
    fn members(&self, group: &Group) -> Vec<SectionIndex> {
        let placed = group.members.iter().map(|id| &self.placed[id.index()]);
        placed.flat_map(|it| [Some(it.index), it.relocations.map(|(index, _)| index)]).flatten().collect()
    }

    fn reserve(&mut self) -> object::write::Result<()> {
        self.writer.reserve_symtab_section_index();
        if self.writer.symtab_shndx_needed() {
            self.writer.reserve_symtab_shndx_section_index();
        }
        self.writer.require_strtab();
        self.writer.reserve_strtab_section_index();
        self.writer.reserve_shstrtab_section_index();
        self.writer.reserve_file_header();
        for at in 0..self.groups.len() {
            self.groups[at].offset = self.writer.reserve_comdat(self.members(&self.groups[at]).len());
        }
        let (sections, is_rela) = (self.sections(), self.is_rela());
        for ((placed, section), contents) in self.placed.iter_mut().zip(sections).zip(self.contents) {
            placed.offset = self.writer.reserve(contents.bytes.len() as u64, file_align(section));
        }
        self.writer.reserve_symtab();
        self.writer.reserve_symtab_shndx();
        self.writer.reserve_strtab()?;
        for (placed, contents) in
            self.placed.iter_mut().zip(self.contents).filter(|(it, _)| it.relocations.is_some())
        {
            placed.relocations_offset = self.writer.reserve_relocations(contents.relocations.len(), is_rela);
        }
        self.writer.reserve_shstrtab()?;
        self.writer.reserve_section_headers();
        Ok(())
    }

    fn write(&mut self, group_name: Option<StringId>) -> object::write::Result<()> {
        let format = &self.locator.draft.isa.set.object;
        let needs_gnu = self.sections().iter().any(|section| section.header.flags & flags::RETAIN != 0)
            || self.table.entries.iter().any(|entry| entry.ty == SymbolType::IndirectFunction);
        self.writer.write_file_header(&FileHeader {
            os_abi: if needs_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: elf::Machine(format.machine),
            e_entry: 0,
            e_flags: elf::FileFlags(format.flags),
        })?;
        for group in &self.groups {
            self.writer.pad_until(group.offset);
            if group.is_comdat {
                self.writer.write_comdat_header()
            } else {
                self.writer.write(&[0; 4])
            }
            for member in self.members(group) {
                self.writer.write_comdat_entry(member);
            }
        }
        for (placed, contents) in self.placed.iter().zip(self.contents) {
            self.writer.pad_until(placed.offset);
            self.writer.write(&contents.bytes);
        }
        self.writer.write_null_symbol();
        for (name, symbol) in &self.symbols {
            self.writer.write_symbol(&Sym { st_name: self.writer.string_offset(*name), ..symbol.clone() });
        }
        self.writer.write_symtab_shndx();
        self.writer.write_strtab();
        self.write_relocations();
        self.writer.write_shstrtab();
        self.write_headers(group_name);
        Ok(())
    }

    fn write_relocations(&mut self) {
        let (isa, is_rela, mut batch) = (self.locator.draft.isa, self.is_rela(), Vec::new());
        let machine = elf::Machine(isa.set.object.machine);
        let encoder = Encoder::new(endianness(isa.description), isa.description.pointer.bits() > 32, machine);
        for contents in self.contents.iter().filter(|contents| !contents.relocations.is_empty()) {
            self.writer.write_align_relocation();
            for relocations in contents.relocations.chunks(RELOCATION_BATCH) {
                batch.clear();
                relocations.iter().for_each(|it| encoder.relocation(&mut batch, is_rela, &self.entry_of(it)));
                self.writer.write(&batch);
            }
        }
    }

    #[inline]
    fn entry_of(&self, relocation: &Relocation) -> Rel {
        let r_sym = match relocation.target {
            Target::Nothing => 0,
            Target::Section(section) => self.placed[section.index()].symbol,
            // A symbol that has no entry has been reported.
            Target::Symbol(symbol) => {
                self.table.positions[symbol.index()].map_or(0, |it| self.first_entry + it)
            }
        };
        let r_type = elf::RelocationType(self.locator.draft.isa.set[relocation.fixup].elf.unwrap_or(0));
        Rel { r_offset: relocation.offset.into(), r_sym, r_type, r_addend: relocation.addend }
    }

    fn write_headers(&mut self, group_name: Option<StringId>) {
        let (symtab, is_rela) = (self.writer.symtab_index(), self.is_rela());
        self.writer.write_null_section_header();
        for group in &self.groups {
            self.writer.write_section_header(&SectionHeader {
                sh_name: self.writer.section_name_offset(group_name),
                sh_type: elf::SHT_GROUP,
                sh_offset: group.offset,
                sh_size: 4 * (self.members(group).len() as u64 + 1),
                sh_link: symtab.0,
                sh_info: group.signature,
                sh_addralign: 4,
                sh_entsize: 4,
                ..SectionHeader::default()
            });
        }
        for ((placed, section), contents) in self.placed.iter().zip(self.sections()).zip(self.contents) {
            let (header, link) =
                (&section.header, section.header.key.link.and_then(|it| self.locator.symbol(it).ok()));
            self.writer.write_section_header(&SectionHeader {
                sh_name: self.writer.section_name_offset(placed.name),
                sh_type: elf::SectionType(header.kind),
                sh_flags: elf::SectionFlags(header.flags),
                sh_offset: placed.offset,
                sh_size: contents.size,
                sh_link: if let Some(Base::Section(id)) = link.map(|it| it.base) {
                    self.placed[id.index()].index.0
                } else {
                    0
                },
                sh_addralign: 1 << section.align_log2,
                sh_entsize: header.entry_size,
                ..SectionHeader::default()
            });
            let Some((_, name)) = placed.relocations else { continue };
            let word = u64::from(self.locator.draft.isa.description.pointer.bytes().max(4));
            let entry_size = word * if is_rela { 3 } else { 2 };
            self.writer.write_section_header(&SectionHeader {
                sh_name: self.writer.section_name_offset(Some(name)),
                sh_type: if is_rela { elf::SHT_RELA } else { elf::SHT_REL },
                sh_flags: elf::SectionFlags(elf::SHF_INFO_LINK.0 | header.flags & flags::GROUP),
                sh_offset: placed.relocations_offset,
                sh_size: entry_size * contents.relocations.len() as u64,
                sh_link: symtab.0,
                sh_info: placed.index.0,
                sh_addralign: word,
                sh_entsize: entry_size,
                ..SectionHeader::default()
            });
        }
        self.writer.write_symtab_section_header(self.first_global);
        self.writer.write_symtab_shndx_section_header();
        self.writer.write_strtab_section_header();
        self.writer.write_shstrtab_section_header();
    }
}

fn endianness(description: &Description) -> Endianness {
    if description.big_endian { Endianness::Big } else { Endianness::Little }
}

fn file_align(section: &Section) -> u64 {
    MOST_FILE_ALIGN.min(1 << section.align_log2)
}

fn local(ty: elf::SymbolType) -> Sym {
    let (st_info, st_other) = (elf::SymbolInfo::new(elf::STB_LOCAL, ty), elf::STV_DEFAULT.into());
    Sym { section: None, st_name: 0, st_info, st_other, st_shndx: elf::SHN_UNDEF, st_value: 0, st_size: 0 }
}

fn symbol(entry: &Entry) -> Sym {
    let binding = match entry.binding {
        Binding::Local => elf::STB_LOCAL,
        Binding::Global => elf::STB_GLOBAL,
        Binding::Weak => elf::STB_WEAK,
    };
    let ty = match entry.ty {
        SymbolType::None => elf::STT_NOTYPE,
        SymbolType::Object => elf::STT_OBJECT,
        SymbolType::Function => elf::STT_FUNC,
        SymbolType::IndirectFunction => elf::STT_GNU_IFUNC,
        SymbolType::ThreadLocal => elf::STT_TLS,
    };
    let visibility = match entry.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Protected => elf::STV_PROTECTED,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Internal => elf::STV_INTERNAL,
    };
    let st_shndx = match entry.home {
        Home::Absolute => elf::SHN_ABS,
        Home::Common => elf::SHN_COMMON,
        Home::Section(_) | Home::Undefined => elf::SHN_UNDEF,
    };
    let (st_info, st_other) = (elf::SymbolInfo::new(binding, ty), visibility.into());
    Sym { st_info, st_other, st_shndx, st_value: entry.value, st_size: entry.size, ..local(ty) }
}
