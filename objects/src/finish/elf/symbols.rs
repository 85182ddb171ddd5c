//! Encodes the symbol table: the source's name, the sections, the groups that need a symbol, and then the draft's own.

use assembly::syntax::{Binding, SymbolType, Visibility};
use object::write::elf::{Encoder, Sym};
use object::{Endian, Endianness, elf};

use super::numbering::{Group, Numbering};
use super::strings::Strings;
use crate::draft::Draft;
use crate::finish::relocations::Target;
use crate::finish::symbol_table::{Entry, Home, SymbolTable};

pub struct Symbols<'t> {
    encoder: Encoder<Endianness>,
    table: &'t SymbolTable<'t>,
    pub entries: Vec<u8>,
    pub names: Strings,
    /// A word for each symbol, if any has a section whose index doesn't fit in its entry.
    pub large_indices: Vec<u8>,
    /// For each group, the index of the symbol that gives it its name.
    pub signatures: Vec<u32>,
    first_section: u32,
    first_of_table: u32,
    pub first_global: u32,
}

impl<'t> Symbols<'t> {
    pub fn new(
        draft: &Draft,
        encoder: Encoder<Endianness>,
        table: &'t SymbolTable<'t>,
        numbering: &Numbering,
    ) -> Self {
        let most = 2 + numbering.sections.len() + numbering.groups.len() + table.entries.len();
        let mut symbols = Symbols {
            encoder,
            table,
            entries: Vec::with_capacity(most * encoder.sym_size() as usize),
            names: Strings::default(),
            large_indices: Vec::new(),
            signatures: Vec::new(),
            first_section: 0,
            first_of_table: 0,
            first_global: 0,
        };
        symbols.add(&[], None, local(elf::STT_NOTYPE));
        if let Some(name) = &draft.source_name {
            symbols.add(&[name.as_bytes()], None, Sym { st_shndx: elf::SHN_ABS, ..local(elf::STT_FILE) });
        }
        symbols.first_section = symbols.count();
        for &index in &numbering.sections {
            symbols.add(&[], Some(index), local(elf::STT_SECTION));
        }
        symbols.name_groups(draft, &numbering.groups);
        let locals = table.entries.partition_point(|entry| entry.binding == Binding::Local);
        symbols.first_global = symbols.first_of_table + locals as u32;
        let (prefix, mut digits) = (&draft.isa.description.assembler.private_prefix, itoa::Buffer::new());
        for (position, entry) in table.entries.iter().enumerate() {
            let section = if let Home::Section(id) = entry.home { Some(numbering[id]) } else { None };
            let name = entry.name.map_or_else(|| [prefix, digits.format(position)], |name| [name, ""]);
            symbols.add(&name.map(str::as_bytes), section, symbol(entry));
        }
        if !symbols.large_indices.is_empty() {
            symbols.large_indices.resize(symbols.count() as usize * size_of::<u32>(), 0);
        }
        symbols
    }

    /// A group whose name no symbol has gets one of its own. The draft's symbols follow those.
    fn name_groups(&mut self, draft: &Draft, groups: &[Group]) {
        let table = self.table;
        let position = |group: &Group| {
            table.positions[draft.symbols.names.get(group.name)?.index()]
                .filter(|&at| table.entries[at as usize].name == Some(group.name))
        };
        let positions = Vec::from_iter(groups.iter().map(position));
        self.first_of_table = self.count() + positions.iter().filter(|it| it.is_none()).count() as u32;
        for (group, position) in groups.iter().zip(positions) {
            self.signatures.push(position.map_or(self.count(), |position| self.first_of_table + position));
            if position.is_none() {
                self.add(&[group.name.as_bytes()], Some(group.index), local(elf::STT_NOTYPE));
            }
        }
    }

    fn count(&self) -> u32 {
        (self.entries.len() / self.encoder.sym_size() as usize) as u32
    }

    #[inline]
    fn add(&mut self, name: &[&[u8]], section: Option<u32>, symbol: Sym) {
        let st_name = if name.is_empty() { 0 } else { self.names.add(name) };
        if let Some(index) = self.encoder.symbol(&mut self.entries, &Sym { st_name, section, ..symbol }) {
            self.large_indices.resize((self.count() - 1) as usize * size_of::<u32>(), 0);
            self.large_indices.extend(self.encoder.endian().write_u32(index));
        }
    }

    #[inline]
    pub fn index_of(&self, target: Target) -> u32 {
        match target {
            Target::Nothing => 0,
            Target::Section(section) => self.first_section + section.0,
            // A symbol that has no entry has been reported.
            Target::Symbol(symbol) => {
                self.table.positions[symbol.index()].map_or(0, |it| self.first_of_table + it)
            }
        }
    }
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
