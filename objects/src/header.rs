//! Opens an ELF file, if it is for the right processor.

use assembly::Codec;
use object::read::elf::{ElfFile, FileHeader};
use object::{Endianness, File, Object};

/// An error says what is wrong with the file.
pub fn open<'f>(codec: &Codec, bytes: &'f [u8]) -> Result<File<'f>, String> {
    if !bytes.starts_with(b"\x7fELF") {
        return Err("its header is not that of an ELF file".into());
    }
    let file = File::parse(bytes)
        .map_err(|error| format!("its headers or its symbol table are damaged: {error}"))?;
    let machine = match &file {
        File::Elf32(file) => machine(file),
        File::Elf64(file) => machine(file),
        _ => unreachable!("it starts like an ELF file"),
    };
    let (description, own) = (codec.description, codec.set.object.machine);
    if machine != own {
        return Err(format!("its header names the machine {machine}, but `{}` is {own}", description.name));
    }
    if file.is_little_endian() == description.big_endian || file.is_64() != (description.pointer.bits() > 32)
    {
        let name = &description.name;
        return Err(format!("its header gives another byte order or size of address than `{name}` has"));
    }
    Ok(file)
}

fn machine<H: FileHeader<Endian = Endianness>>(file: &ElfFile<H>) -> u16 {
    file.elf_header().e_machine(file.endian()).0
}

/// A name from a file, without anything that a terminal would obey. A long one is cut, which keeps a listing in
/// proportion to its file.
pub fn shown(name: impl AsRef<[u8]>) -> String {
    const MOST_BYTES: usize = 512;
    let name = name.as_ref();
    let text = String::from_utf8_lossy(&name[..name.len().min(MOST_BYTES)]);
    let cut = if name.len() > MOST_BYTES { "…" } else { "" };
    text.escape_debug().chain(cut.chars()).collect()
}
