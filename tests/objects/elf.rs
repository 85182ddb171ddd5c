//! What an object means to a linker, in a form that doesn't depend on which assembler wrote it.

use std::collections::BTreeSet;

use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::{
    File, Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind,
    SymbolKind, SymbolSection,
};

/// Sections in which each assembler describes the code in its own way.
const UNCOMPARED: [&str; 6] =
    [".eh_frame", ".gnu.attributes", ".note.gnu.property", ".MIPS.abiflags", ".pdr", ".reginfo"];
/// GNU as always makes these, and on MIPS it aligns them to 16 bytes unasked.
const STANDARD: [&str; 3] = [".text", ".data", ".bss"];
const ADDED_BY_GNU_AS: &str = "_GLOBAL_OFFSET_TABLE_";
const BYTES_IN_ROW: usize = 16;

pub fn section<'f>(file: &'f [u8], name: &str) -> &'f [u8] {
    File::parse(file).unwrap().section_by_name(name).unwrap().data().unwrap()
}

/// A line for each section, row of bytes, relocation, group and symbol.
fn facts(file: &[u8]) -> BTreeSet<String> {
    match File::parse(file).unwrap() {
        File::Elf32(file) => facts_of(&file),
        File::Elf64(file) => facts_of(&file),
        _ => panic!("the file isn't ELF"),
    }
}

/// A private label that a relocation needs may have any name.
fn symbol_name(name: &str) -> &str {
    if name.starts_with(".L") { ".L" } else { name }
}

fn facts_of<Header: FileHeader>(file: &ElfFile<Header>) -> BTreeSet<String> {
    let endian = file.endian();
    let name_of = |index: SectionIndex| file.section_by_index(index).unwrap().name().unwrap();
    let mut facts = BTreeSet::from([format!("{:?}, {:?}", file.architecture(), file.endianness())]);
    for section in file.sections().filter(|section| section.kind() != SectionKind::Metadata) {
        let (name, header) = (section.name().unwrap(), section.elf_section_header());
        if UNCOMPARED.contains(&name) || STANDARD.contains(&name) && section.size() == 0 {
            continue;
        }
        let align = section.align().max(if STANDARD.contains(&name) { 16 } else { 1 });
        let link = Some(header.link(endian)).filter(|index| index.0 != 0).map(name_of);
        facts.insert(format!(
            "{name}: {:?}, {:?}, {} bytes in entries of {}, aligned to {align}, linked to {link:?}",
            header.sh_type(endian),
            section.flags(),
            section.size(),
            header.sh_entsize(endian).into(),
        ));
        let rows = section.data().unwrap().chunks(BYTES_IN_ROW).enumerate();
        facts.extend(rows.map(|(row, bytes)| format!("{name}+{:#x}: {bytes:02x?}", row * BYTES_IN_ROW)));
        for (offset, relocation) in section.relocations() {
            let target = match relocation.target() {
                RelocationTarget::Symbol(index) => match file.symbol_by_index(index).unwrap() {
                    symbol if symbol.kind() == SymbolKind::Section => {
                        name_of(symbol.section_index().unwrap())
                    }
                    symbol => symbol_name(symbol.name().unwrap()),
                },
                _ => "",
            };
            facts.insert(format!(
                "{name}+{offset:#x}: {:?} {target}{:+}",
                relocation.flags(),
                relocation.addend()
            ));
        }
    }
    for group in file.comdats() {
        let members = BTreeSet::from_iter(group.sections().map(name_of));
        facts.insert(format!("group {}: {members:?}", group.name().unwrap()));
    }
    for symbol in file.symbols() {
        if symbol.kind() == SymbolKind::Section || symbol.name() == Ok(ADDED_BY_GNU_AS) {
            continue;
        }
        let place = match symbol.section() {
            SymbolSection::Section(index) => name_of(index).to_owned(),
            other => format!("{other:?}"),
        };
        let (name, value) =
            (symbol_name(symbol.name().unwrap()), symbol.elf_symbol().st_value(endian).into());
        facts.insert(format!(
            "symbol {name}: {place}+{value:#x}, {} bytes, {:?}",
            symbol.size(),
            symbol.flags()
        ));
    }
    facts
}

#[track_caller]
pub fn assert_alike(what: &str, ours: &[u8], theirs: &[u8]) {
    let (ours, theirs) = (facts(ours), facts(theirs));
    let only =
        |one: &BTreeSet<String>, other| Vec::from_iter(one.difference(other).take(20).cloned()).join("\n");
    assert!(
        ours == theirs,
        "{what}\nonly ours:\n{}\nonly theirs:\n{}",
        only(&ours, &theirs),
        only(&theirs, &ours)
    );
}
