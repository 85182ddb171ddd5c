//! The ELF file that Mesa's loader takes.
//!
//! The loader copies `.text` and applies no relocations. It divides `.AMDGPU.config` evenly among the global symbols,
//! in the order of their addresses, so nothing but a kernel may be global.

use dag_core::description::FinisherObject;
use object::read::elf::{ElfFile32, FileHeader as _};
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolKind, elf,
};

use crate::listing::KERNEL_ALIGN;

const TEXT: &str = ".text";
const CONFIG: &str = ".AMDGPU.config";
/// `R_AMDGPU_ABS32`, which llc leaves where it needs the address of a table.
const ABSOLUTE_WORD: u32 = 6;
/// Many symbols of a damaged file may share one long name.
const MOST_NAME_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Contents {
    pub text: Vec<u8>,
    pub config: Vec<u8>,
    /// These two are in the order of their offsets.
    pub kernels: Vec<Symbol>,
    pub tables: Vec<Symbol>,
}

pub struct Symbol {
    pub name: String,
    pub offset: usize,
    pub size: usize,
}

pub fn write(format: &FinisherObject, contents: &Contents) -> object::write::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, false, &mut file);
    writer.reserve_file_header();
    writer.reserve_null_section_index();
    let executable = elf::SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_EXECINSTR.0);
    let sections = [
        (TEXT, &contents.text, executable, KERNEL_ALIGN as u64),
        (CONFIG, &contents.config, elf::SectionFlags(0), 4),
    ];
    let placed = sections.map(|(name, bytes, _, align)| {
        let (index, name) = (writer.reserve_section_index(), writer.add_section_name(name.as_bytes()));
        (index, name, writer.reserve(bytes.len() as u64, align))
    });
    let (text, ..) = placed[0];
    writer.reserve_null_symbol_index();
    let tables = contents.tables.iter().map(|table| (table, elf::STB_LOCAL, elf::STT_OBJECT));
    let symbols =
        tables.chain(contents.kernels.iter().map(|kernel| (kernel, elf::STB_GLOBAL, elf::STT_FUNC)));
    let names = Vec::from_iter(symbols.clone().map(|(symbol, ..)| {
        writer.reserve_symbol_index(Some(text));
        writer.add_string(symbol.name.as_bytes())
    }));
    writer.reserve_symtab_section_index();
    writer.require_strtab();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(&FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_REL,
        e_machine: elf::Machine(format.machine),
        e_entry: 0,
        e_flags: elf::FileFlags(format.flags),
    })?;
    for ((_, bytes, ..), (_, _, offset)) in sections.into_iter().zip(placed) {
        writer.pad_until(offset);
        writer.write(bytes);
    }
    writer.write_null_symbol();
    for ((symbol, binding, ty), name) in symbols.zip(names) {
        writer.write_symbol(&Sym {
            section: Some(text.0),
            st_name: writer.string_offset(Some(name)),
            st_info: elf::SymbolInfo::new(binding, ty),
            st_other: elf::STV_DEFAULT.into(),
            st_shndx: elf::SHN_UNDEF,
            st_value: symbol.offset as u64,
            st_size: symbol.size as u64,
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for ((_, bytes, sh_flags, sh_addralign), (_, name, sh_offset)) in sections.into_iter().zip(placed) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type: elf::SHT_PROGBITS,
            sh_flags,
            sh_offset,
            sh_size: bytes.len() as u64,
            sh_addralign,
            ..SectionHeader::default()
        });
    }
    writer.write_symtab_section_header(1 + contents.tables.len() as u32);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
}

/// Unlike Mesa, this applies llc's relocations, and tells a kernel from a table by the type of its symbol.
pub fn read(format: &FinisherObject, bytes: &[u8]) -> Result<Contents, String> {
    let damaged = |error| format!("it is damaged, or no ELF file of 32 bits: {error}");
    let file = ElfFile32::<Endianness>::parse(bytes).map_err(damaged)?;
    let machine = file.elf_header().e_machine(file.endian()).0;
    if machine != format.machine || !file.is_little_endian() {
        return Err(format!(
            "its header names the machine {machine}, and not the little-endian {}",
            format.machine
        ));
    }
    let text = file.section_by_name(TEXT).ok_or_else(|| format!("it has no section `{TEXT}`"))?;
    let config = file.section_by_name(CONFIG).map_or(Ok(&[][..]), |config| config.data()).map_err(damaged)?;
    let mut contents =
        Contents { text: text.data().map_err(damaged)?.into(), config: config.into(), ..Contents::default() };

    let mut room = MOST_NAME_BYTES;
    for symbol in file.symbols().filter(|symbol| symbol.section_index() == Some(text.index())) {
        let list = match symbol.kind() {
            SymbolKind::Text => &mut contents.kernels,
            SymbolKind::Data => &mut contents.tables,
            _ => continue,
        };
        let name = symbol.name_bytes().map_err(damaged)?;
        room = room.checked_sub(name.len()).ok_or("the names of its symbols are too long")?;
        if symbol.address().saturating_add(symbol.size()) > contents.text.len() as u64 {
            return Err(format!("symbol {} lies outside `{TEXT}`", symbol.index()));
        }
        let (offset, size) = (symbol.address() as usize, symbol.size() as usize);
        list.push(Symbol { name: String::from_utf8_lossy(name).into(), offset, size });
    }
    for list in [&mut contents.kernels, &mut contents.tables] {
        list.sort_by_key(|symbol| symbol.offset);
        list.dedup_by_key(|symbol| symbol.offset);
    }

    for (offset, relocation) in text.relocations() {
        let target = match (relocation.flags(), relocation.target()) {
            (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index))
                if r_type.0 == ABSOLUTE_WORD =>
            {
                file.symbol_by_index(index).ok().filter(|symbol| symbol.section_index() == Some(text.index()))
            }
            _ => None,
        };
        let word = contents.text.get_mut(offset as usize..).and_then(|rest| rest.first_chunk_mut());
        let Some((target, word)) = target.zip(word) else {
            return Err(format!("the relocation at {offset:#x} asks for more than an address in `{TEXT}`"));
        };
        let address = (target.address() as u32).wrapping_add(relocation.addend() as u32);
        *word = u32::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
    }
    Ok(contents)
}
