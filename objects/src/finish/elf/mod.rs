//! Puts the file together from what the `object` crate encodes. Each section is rendered where it lies in the file.

mod numbering;
mod strings;
mod symbols;

use assembly::syntax::{SymbolType, elf as flags};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader};
use object::{Endian, Endianness, elf};

use self::numbering::Numbering;
use self::strings::Strings;
use self::symbols::Symbols;
use super::contents::{self, Contents};
use super::locate::{Base, Locator};
use super::symbol_table::{self, SymbolTable};
use crate::Error;
use crate::draft::SectionId;

/// A linker copies each section, so in the file none needs more alignment than this.
const MOST_FILE_ALIGN: u64 = 16;
/// About what the tables take for each symbol of a draft. Most of those are labels, which get no entry.
const BYTES_FOR_SYMBOL: usize = 16;

struct FileWriter<'w> {
    locator: &'w Locator<'w, 'w>,
    encoder: Encoder<Endianness>,
    bytes: Vec<u8>,
    /// Those after the null section's.
    headers: Vec<SectionHeader>,
    section_names: Strings,
}

/// An error that is returned ends the work. Those that don't go to `errors`.
pub fn write(locator: &Locator, errors: &mut Vec<Error>) -> Result<Vec<u8>, Error> {
    let mut file = FileWriter::new(locator);
    let ids = (0..locator.draft.sections.len()).map(SectionId::new);
    let contents = ids.clone().map(|id| file.render(id, errors)).collect::<Result<Vec<_>, _>>()?;
    let table = symbol_table::build(locator, &contents, errors);
    let numbering = Numbering::new(locator.draft, &contents);
    let symbols = Symbols::new(locator.draft, file.encoder, &table, &numbering);
    file.add_groups(&numbering, &symbols.signatures);
    for (id, contents) in ids.zip(&contents) {
        file.add_section(id, contents, &numbering, &symbols);
    }
    file.add_symbols(symbols, numbering.symbol_table)?;
    file.finish(&table)
}

impl<'w> FileWriter<'w> {
    fn new(locator: &'w Locator<'w, 'w>) -> Self {
        let (draft, description) = (locator.draft, locator.draft.isa.description);
        let endianness = if description.big_endian { Endianness::Big } else { Endianness::Little };
        let machine = elf::Machine(draft.isa.set.object.machine);
        let encoder = Encoder::new(endianness, description.pointer.bits() > 32, machine);
        let stored = draft.sections.iter().enumerate().filter(|(_, section)| section.is_stored());
        let sizes = stored.map(|(index, section)| {
            locator.layout.size(draft, SectionId::new(index)) as usize
                + section.references.len() * encoder.rel_size(true) as usize
        });
        let mut bytes = Vec::with_capacity(sizes.sum::<usize>() + draft.symbols.all.len() * BYTES_FOR_SYMBOL);
        bytes.resize(encoder.file_header_size() as usize, 0);
        FileWriter { locator, encoder, bytes, headers: Vec::new(), section_names: Strings::default() }
    }

    /// Gives the offset of what comes next.
    fn align(&mut self, align: u64) -> u64 {
        let align = align.min(MOST_FILE_ALIGN) as usize;
        self.bytes.resize(self.bytes.len().next_multiple_of(align), 0);
        self.bytes.len() as u64
    }

    fn render(&mut self, id: SectionId, errors: &mut Vec<Error>) -> Result<Contents, Error> {
        self.align(1 << self.locator.draft.sections[id.index()].align_log2);
        contents::render(self.locator, id, &mut self.bytes, errors)
    }

    /// Adds a section that the draft doesn't have. Its header gets its name and its place here.
    fn add_table(&mut self, sh_name: u32, header: SectionHeader, write: impl FnOnce(&mut Vec<u8>)) {
        let sh_offset = self.align(header.sh_addralign);
        write(&mut self.bytes);
        let sh_size = self.bytes.len() as u64 - sh_offset;
        self.headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..header });
    }

    fn add_named_table(&mut self, name: &[u8], header: SectionHeader, contents: &[u8]) {
        let name = self.section_names.add(&[name]);
        self.add_table(name, header, |bytes| bytes.extend_from_slice(contents));
    }

    fn add_groups(&mut self, numbering: &Numbering, signatures: &[u32]) {
        if numbering.groups.is_empty() {
            return;
        }
        let (encoder, name) = (self.encoder, self.section_names.add(&[b".group"]));
        for (group, &sh_info) in numbering.groups.iter().zip(signatures) {
            let header =
                SectionHeader { sh_link: numbering.symbol_table, sh_info, ..encoder.comdat_section_header() };
            let kind = if group.is_comdat { elf::GRP_COMDAT.0 } else { 0 };
            let words = [kind].into_iter().chain(group.members.iter().copied());
            self.add_table(name, header, |bytes| {
                bytes.extend(words.flat_map(|it| encoder.endian().write_u32(it)))
            });
        }
    }

    /// Adds the header of a section that has been rendered, and its relocations.
    fn add_section(&mut self, id: SectionId, contents: &Contents, numbering: &Numbering, symbols: &Symbols) {
        let (section, set) = (&self.locator.draft.sections[id.index()], self.locator.draft.isa.set);
        let (header, is_rela, encoder) = (&section.header, !set.object.addends_in_place, self.encoder);
        let prefix: &[u8] = match () {
            () if contents.relocations.is_empty() => b"",
            () if is_rela => b".rela",
            () => b".rel",
        };
        // The section's own name is the end of the one for its relocations.
        let long_name = self.section_names.add(&[prefix, &header.key.name]);
        let link = header.key.link.and_then(|it| self.locator.symbol(it).ok()).map(|it| it.base);
        self.headers.push(SectionHeader {
            sh_name: long_name.wrapping_add(prefix.len() as u32),
            sh_type: elf::SectionType(header.kind),
            sh_flags: elf::SectionFlags(header.flags),
            sh_offset: contents.start as u64,
            sh_size: contents.size,
            sh_link: if let Some(Base::Section(id)) = link { numbering[id] } else { 0 },
            sh_addralign: 1 << section.align_log2,
            sh_entsize: header.entry_size,
            ..SectionHeader::default()
        });
        if contents.relocations.is_empty() {
            return;
        }
        let header = SectionHeader {
            sh_flags: elf::SectionFlags(elf::SHF_INFO_LINK.0 | header.flags & flags::GROUP),
            sh_link: numbering.symbol_table,
            sh_info: numbering[id],
            ..encoder.relocation_section_header(is_rela)
        };
        self.add_table(long_name, header, |bytes| {
            for relocation in &contents.relocations {
                let entry = Rel {
                    r_offset: relocation.offset.into(),
                    r_sym: symbols.index_of(relocation.target),
                    r_type: elf::RelocationType(set[relocation.fixup].elf.unwrap_or(0)),
                    r_addend: relocation.addend,
                };
                encoder.relocation(bytes, is_rela, &entry);
            }
        });
    }

    /// `own` is the index of the symbol table, which its names follow.
    fn add_symbols(&mut self, symbols: Symbols, own: u32) -> Result<(), Error> {
        let encoder = self.encoder;
        let header = encoder.symtab_section_header(own + 1, symbols.first_global);
        self.add_named_table(b".symtab", header, &symbols.entries);
        self.add_named_table(b".strtab", encoder.strtab_section_header(), &symbols.names.finish()?);
        if !symbols.large_indices.is_empty() {
            self.add_named_table(
                b".symtab_shndx",
                encoder.symtab_shndx_section_header(own),
                &symbols.large_indices,
            );
        }
        Ok(())
    }

    fn next_index(&self) -> u32 {
        self.headers.len() as u32 + 1
    }

    fn finish(mut self, table: &SymbolTable) -> Result<Vec<u8>, Error> {
        let (draft, encoder, shstrtab_index) = (self.locator.draft, self.encoder, self.next_index());
        let own_name = self.section_names.add(&[b".shstrtab"]);
        let names = std::mem::take(&mut self.section_names).finish()?;
        self.add_table(own_name, encoder.strtab_section_header(), |bytes| bytes.extend_from_slice(&names));
        let layout = FileHeaderLayout {
            e_shoff: self.align(encoder.address_size()),
            section_num: self.next_index(),
            shstrtab_index,
            ..FileHeaderLayout::default()
        };
        encoder.null_section_header(&mut self.bytes, &layout);
        self.headers.iter().for_each(|header| encoder.section_header(&mut self.bytes, header));
        let needs_gnu = draft.sections.iter().any(|section| section.header.flags & flags::RETAIN != 0)
            || table.entries.iter().any(|entry| entry.ty == SymbolType::IndirectFunction);
        let header = FileHeader {
            os_abi: if needs_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            e_type: elf::ET_REL,
            e_machine: elf::Machine(draft.isa.set.object.machine),
            e_flags: elf::FileFlags(draft.isa.set.object.flags),
            ..FileHeader::default()
        };
        let mut start = Vec::new();
        encoder.file_header(&mut start, &header, &layout).expect("only too many segments are an error");
        self.bytes[..start.len()].copy_from_slice(&start);
        Ok(self.bytes)
    }
}
