//! Has the `object` crate write an executable, with a segment for each memory.

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::Image;
use super::input::{Home, Kind, SymbolId};
use super::layout::Output;
use super::symbols::BOUNDS;

/// An emulator of Linux maps a segment only if its offset and its address are the same within a page.
const PAGE_BYTES: u64 = 0x1000;

/// An output, and where it lies in the file.
struct Placed<'o> {
    output: &'o Output,
    bytes: Option<Vec<u8>>,
    offset: u64,
}

impl Image<'_> {
    pub(super) fn elf(&self) -> Result<Vec<u8>, String> {
        self.write_elf().map_err(|error| format!("the image can't be written: {error}"))
    }

    fn write_elf(&self) -> object::write::Result<Vec<u8>> {
        let (isa, outputs, mut file) = (self.linker.isa, &self.layout.outputs, Vec::new());
        let endian = if isa.description.big_endian { Endianness::Big } else { Endianness::Little };
        let mut writer = Writer::new(endian, isa.description.pointer.bits() > 32, &mut file);
        let mut order = Vec::from_iter(0..outputs.len());
        order.sort_by_key(|&at| (outputs[at].memory.is_none(), outputs[at].address));
        let place = |&at: &usize| Placed { output: &outputs[at], bytes: self.bytes(&outputs[at]), offset: 0 };
        let mut placed = Vec::from_iter(order.iter().map(place));
        let same_memory = |one: &Placed, other: &Placed| one.output.memory == other.output.memory;

        writer.reserve_file_header();
        let count = placed.chunk_by(same_memory).filter(|it| it[0].output.memory.is_some()).count();
        writer.reserve_program_headers(count as u32);
        let segments =
            Vec::from_iter(placed.chunk_by_mut(same_memory).filter_map(|it| self.reserve(&mut writer, it)));
        writer.reserve_null_section_index();
        let mut indices = vec![SectionIndex::default(); outputs.len()];
        order.iter().for_each(|&at| indices[at] = writer.reserve_section_index());
        let names =
            Vec::from_iter(placed.iter().map(|it| writer.add_section_name(it.output.name.as_bytes())));
        let symbols = self.symbols(&indices);
        writer.reserve_null_symbol_index();
        let symbol_names = Vec::from_iter(symbols.iter().map(|(name, symbol)| {
            writer.reserve_symbol_index(symbol.section.map(SectionIndex));
            writer.add_string(name.as_bytes())
        }));
        writer.reserve_symtab_section_index();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_symtab_shndx();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        writer.write_file_header(&FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type: elf::ET_EXEC,
            e_machine: elf::Machine(isa.set.object.machine),
            e_entry: self.entry(),
            e_flags: elf::FileFlags(self.linker.inputs.flags.unwrap_or(0)),
        })?;
        writer.write_align_program_headers();
        segments.iter().for_each(|segment| writer.write_program_header(segment));
        for (offset, bytes) in placed.iter().filter_map(|it| Some((it.offset, it.bytes.as_ref()?))) {
            writer.pad_until(offset);
            writer.write(bytes);
        }
        writer.write_null_symbol();
        for ((_, symbol), &name) in symbols.iter().zip(&symbol_names) {
            writer.write_symbol(&Sym { st_name: writer.string_offset(Some(name)), ..symbol.clone() });
        }
        writer.write_symtab_shndx();
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        for (placed, &name) in placed.iter().zip(&names) {
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                ..placed.header()
            });
        }
        let locals = symbols.partition_point(|(_, symbol)| symbol.st_info.st_bind() == elf::STB_LOCAL);
        writer.write_symtab_section_header(locals as u32 + 1);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        drop(writer);
        Ok(file)
    }

    /// Finds room for the outputs of one memory, which make a segment, or for those of none.
    fn reserve(&self, writer: &mut Writer, outputs: &mut [Placed]) -> Option<ProgramHeader> {
        let Some(memory) = outputs[0].output.memory else {
            outputs.iter_mut().for_each(|placed| placed.offset = writer.reserve(placed.output.size, 1));
            return None;
        };
        let (address, end) = (outputs[0].output.address, |it: &Placed| it.output.address + it.output.size);
        let offset = writer.reserved_len() + address.wrapping_sub(writer.reserved_len()) % PAGE_BYTES;
        let loaded = outputs.iter().filter(|placed| placed.bytes.is_some()).map(end).max();
        loaded.inspect(|end| writer.reserve_until(offset + (end - address)));
        outputs.iter_mut().for_each(|placed| placed.offset = offset + (placed.output.address - address));
        let flag = |is_set: bool, flag: elf::ProgramFlags| if is_set { flag.0 } else { 0 };
        let has_code = outputs.iter().any(|placed| placed.output.kind == Kind::Code);
        let is_writable = self.linker.hardware.memories[memory].is_writable;
        Some(ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: elf::ProgramFlags(
                elf::PF_R.0 | flag(is_writable, elf::PF_W) | flag(has_code, elf::PF_X),
            ),
            p_offset: if loaded.is_some() { offset } else { address % PAGE_BYTES },
            p_vaddr: address,
            p_paddr: address,
            p_filesz: loaded.map_or(0, |end| end - address),
            p_memsz: outputs.iter().map(end).max()? - address,
            p_align: PAGE_BYTES,
        })
    }

    /// The local symbols come first. `indices` has one for each output.
    fn symbols(&self, indices: &[SectionIndex]) -> Vec<(&str, Sym)> {
        let (inputs, layout) = (&self.linker.inputs, &self.layout);
        let absolute = |st_info, st_value| {
            let st_other = elf::STV_DEFAULT.into();
            Sym { section: None, st_name: 0, st_info, st_other, st_shndx: elf::SHN_ABS, st_value, st_size: 0 }
        };
        let defined = (0..).map(SymbolId::new).zip(&inputs.symbols).filter_map(|(id, symbol)| {
            (symbol.is_listed() && inputs.definition(id) == Some(id)).then_some(())?;
            let entry = Sym { st_size: symbol.size, ..absolute(symbol.info, layout.address(inputs, id)?) };
            let Home::Section(home) = symbol.home else { return Some((&*symbol.name, entry)) };
            let section = Some(indices[layout.places[home.index()]?.1].0);
            Some((&*symbol.name, Sym { section, st_shndx: elf::SHN_UNDEF, ..entry }))
        });
        let global = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
        let own = BOUNDS.into_iter().filter(|&name| !inputs.definitions.contains_key(name));
        let mut symbols =
            Vec::from_iter(defined.chain(own.map(|name| (name, absolute(global, layout.bounds[name])))));
        symbols.sort_by_key(|(_, symbol)| symbol.st_info.st_bind() != elf::STB_LOCAL);
        symbols
    }
}

impl Placed<'_> {
    fn header(&self) -> SectionHeader {
        let flags = match self.output.kind {
            Kind::Code => elf::SHF_ALLOC.0 | elf::SHF_EXECINSTR.0,
            Kind::Constants => elf::SHF_ALLOC.0,
            Kind::Data | Kind::Zeros => elf::SHF_ALLOC.0 | elf::SHF_WRITE.0,
            Kind::Debug | Kind::Ignored => 0,
        };
        SectionHeader {
            sh_type: if self.bytes.is_some() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS },
            sh_flags: elf::SectionFlags(flags),
            sh_addr: self.output.address,
            sh_offset: self.offset,
            sh_size: self.output.size,
            sh_addralign: self.output.align,
            ..SectionHeader::default()
        }
    }
}
