//! The sections and the symbols of the objects that are linked.

use assembly::Isa;
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::{
    Endianness, File, Object, ObjectComdat, ObjectKind, ObjectSection, ObjectSymbol, RelocationFlags,
    RelocationTarget, SymbolSection, elf,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::LinkError;
use crate::MAX_OBJECT_BYTES;
use crate::header::{self, shown};

dag_core::id! {
    SectionId(u32);
    SymbolId(u32);
}

dag_core::index_by_id! {
    Inputs;
    SectionId => sections: Section,
    SymbolId => symbols: Symbol,
}

/// Whose definition of a symbol counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Program,
    /// Its definitions give way to all others.
    Runtime,
}

#[derive(Default)]
pub struct Inputs {
    pub files: Vec<(String, Standing)>,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// The definition that counts for each global name.
    pub definitions: FxHashMap<String, SymbolId>,
    pub clashes: Vec<LinkError>,
    /// The flags of the ELF header, which name an ABI or a processor, so all objects must have the same.
    pub flags: Option<u32>,
    groups: FxHashSet<Vec<u8>>,
}

/// The first four are in the order in which they are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Code,
    Constants,
    Data,
    Zeros,
    Debug,
    /// It is no part of the image, or another object has the same group.
    Ignored,
}

pub struct Section {
    pub file: usize,
    pub name: String,
    pub kind: Kind,
    pub is_retained: bool,
    pub is_thread_local: bool,
    pub align: u64,
    pub size: u64,
    pub bytes: Vec<u8>,
    /// In the order of the object's table.
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u64,
    pub number: u32,
    pub symbol: Option<SymbolId>,
    /// It is absent where the place holds it.
    pub addend: Option<i64>,
}

pub struct Symbol {
    pub file: usize,
    pub name: String,
    pub home: Home,
    pub value: u64,
    pub size: u64,
    pub info: elf::SymbolInfo,
    pub is_common: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Undefined,
    Absolute,
    Section(SectionId),
}

impl Inputs {
    pub fn add(&mut self, isa: &Isa, name: &str, bytes: &[u8], standing: Standing) -> Result<(), LinkError> {
        let (first_section, first_symbol) = (self.sections.len(), self.symbols.len());
        let read = header::open(isa, bytes).and_then(|file| match &file {
            _ if file.kind() != ObjectKind::Relocatable => Err("it is linked already".into()),
            File::Elf32(file) => self.read(file),
            File::Elf64(file) => self.read(file),
            _ => unreachable!("only an ELF file is opened"),
        });
        if let Err(why) = read {
            self.sections.truncate(first_section);
            self.symbols.truncate(first_symbol);
            return Err(format!("can't link `{name}`: {why}").into());
        }
        self.files.push((name.to_owned(), standing));
        (first_symbol..self.symbols.len()).for_each(|index| self.define(SymbolId::new(index)));
        Ok(())
    }

    /// Sections and symbols keep their order, so an index in the file becomes an id by an addition.
    fn read<H: FileHeader<Endian = Endianness>>(&mut self, file: &ElfFile<H>) -> Result<(), String> {
        let (first_section, first_symbol) = (self.sections.len(), self.symbols.len());
        let flags = file.elf_header().e_flags(file.endian()).0;
        if let Some((earlier, (first, _))) = self.flags.filter(|&it| it != flags).zip(self.files.first()) {
            return Err(format!(
                "its header has the flags {flags:#x} where `{first}` has {earlier:#x}, so it is for another ABI or processor"
            ));
        }
        self.flags = Some(flags);
        let (section_count, symbol_count) = (file.sections().count(), file.symbols().count());
        let id = |index: usize, first: usize, count: usize| {
            (1..=count)
                .contains(&index)
                .then(|| first + index - 1)
                .ok_or("an index is out of range".to_owned())
        };
        // A damaged file may have many sections over the same bytes.
        let mut budget = file.data().len();
        let mut spend =
            |count| budget.checked_sub(count).map(|left| budget = left).ok_or("its sections overlap");
        for section in file.sections() {
            let damaged = |error| format!("section {} is damaged: {error}", section.index());
            let name = String::from_utf8_lossy(section.name_bytes().map_err(damaged)?).into_owned();
            let header = section.elf_section_header();
            let flags = header.sh_flags(file.endian());
            let kind = kind(&name, header.sh_type(file.endian()), flags);
            let is_kept = kind != Kind::Ignored;
            let (bytes, align) =
                (if is_kept { section.data().map_err(damaged)? } else { &[] }, section.align().max(1));
            if is_kept && flags.contains(elf::SHF_COMPRESSED) {
                return Err(format!("its section `{}` is compressed", shown(name)));
            }
            if is_kept && (!align.is_power_of_two() || align.max(section.size()) > MAX_OBJECT_BYTES) {
                return Err(format!("its section `{}` has an impossible size or alignment", shown(name)));
            }
            spend(bytes.len())?;
            let mut relocations = Vec::new();
            for (offset, relocation) in section.relocations().filter(|_| is_kept) {
                spend(1)?;
                let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
                let symbol = match relocation.target() {
                    RelocationTarget::Symbol(index) => {
                        Some(SymbolId::new(id(index.0, first_symbol, symbol_count)?))
                    }
                    _ => None,
                };
                let addend = (!relocation.has_implicit_addend()).then_some(relocation.addend());
                relocations.push(Relocation { offset, number: r_type.0, symbol, addend });
            }
            self.sections.push(Section {
                file: self.files.len(),
                name,
                kind,
                is_retained: flags.contains(elf::SHF_GNU_RETAIN),
                is_thread_local: flags.contains(elf::SHF_TLS),
                align,
                size: section.size(),
                bytes: bytes.to_vec(),
                relocations,
            });
        }
        for group in file.comdats() {
            let name = group.name_bytes().map_err(|error| format!("a group is damaged: {error}"))?;
            let is_repeated = !self.groups.insert(name.to_vec());
            for member in group.sections().filter(|_| is_repeated) {
                spend(1)?;
                self.sections[id(member.0, first_section, section_count)?].kind = Kind::Ignored;
            }
        }
        for symbol in file.symbols() {
            let name = symbol
                .name_bytes()
                .map_err(|error| format!("symbol {} is damaged: {error}", symbol.index()))?;
            let (mut value, size) = (symbol.elf_symbol().st_value(file.endian()).into(), symbol.size());
            let home = match symbol.section() {
                SymbolSection::Section(index) => {
                    Home::Section(SectionId::new(id(index.0, first_section, section_count)?))
                }
                SymbolSection::Common => Home::Section(self.common(size, std::mem::take(&mut value))?),
                SymbolSection::Absolute => Home::Absolute,
                _ => Home::Undefined,
            };
            let (name, info) = (String::from_utf8_lossy(name).into_owned(), symbol.elf_symbol().st_info());
            let is_common = symbol.is_common();
            self.symbols.push(Symbol { file: self.files.len(), name, home, value, size, info, is_common });
        }
        Ok(())
    }

    /// Makes the section of a common symbol.
    fn common(&mut self, size: u64, align: u64) -> Result<SectionId, String> {
        if !align.max(1).is_power_of_two() || align.max(size) > MAX_OBJECT_BYTES {
            return Err("a common symbol has an impossible size or alignment".into());
        }
        self.sections.push(Section {
            file: self.files.len(),
            name: ".bss".into(),
            kind: Kind::Zeros,
            is_retained: false,
            is_thread_local: false,
            align: align.max(1),
            size,
            bytes: Vec::new(),
            relocations: Vec::new(),
        });
        Ok(SectionId::new(self.sections.len() - 1))
    }

    /// What a message calls a place: the function or the variable there, or else its section, and the file.
    pub fn place(&self, section: SectionId, offset: u64) -> String {
        let is_named = |symbol: &&Symbol| symbol.home == Home::Section(section) && symbol.is_listed();
        let before = self.symbols.iter().filter(is_named).filter(|symbol| symbol.value <= offset);
        let name =
            before.max_by_key(|symbol| symbol.value).map_or(&self[section].name, |symbol| &symbol.name);
        format!("`{}` in {}", shown(name), self.files[self[section].file].0)
    }
}

impl Symbol {
    pub fn is_local(&self) -> bool {
        self.info.st_bind() == elf::STB_LOCAL
    }

    pub fn is_weak(&self) -> bool {
        self.info.st_bind() == elf::STB_WEAK
    }

    /// Whether a person would know its name. A mapping symbol, such as `$x`, only says where code or data starts.
    pub fn is_listed(&self) -> bool {
        !matches!(self.name.as_bytes(), [] | [b'.', b'L', ..] | [b'$', b'a'..=b'z', ..])
            && ![elf::STT_SECTION, elf::STT_FILE].contains(&self.info.st_type())
    }
}

fn kind(name: &str, ty: elf::SectionType, flags: elf::SectionFlags) -> Kind {
    match () {
        () if !flags.contains(elf::SHF_ALLOC) && name.starts_with(".debug_") && ty != elf::SHT_NOBITS => {
            Kind::Debug
        }
        () if !flags.contains(elf::SHF_ALLOC) => Kind::Ignored,
        () if ty == elf::SHT_NOBITS => Kind::Zeros,
        () if flags.contains(elf::SHF_EXECINSTR) => Kind::Code,
        // Only a dynamic linker would write to these.
        () if [".init_array", ".fini_array", ".data.rel.ro"].iter().any(|it| is_within(name, it)) => {
            Kind::Constants
        }
        () if flags.contains(elf::SHF_WRITE) => Kind::Data,
        () => Kind::Constants,
    }
}

/// Whether `name` is `family`, or that and a dot and more.
pub fn is_within(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
