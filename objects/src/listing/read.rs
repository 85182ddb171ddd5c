//! Finds the code in an ELF file, with its symbols and its relocations.

use assembly::Isa;
use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionKind, SymbolKind,
};
use rustc_hash::FxHashMap;

use crate::header;

/// A run of instructions.
#[derive(Default)]
pub struct Code<'f> {
    pub name: Option<&'f [u8]>,
    pub address: u64,
    pub bytes: &'f [u8],
    /// These two are in the order of their addresses.
    pub symbols: Vec<(u64, &'f [u8])>,
    pub relocations: Vec<Relocation<'f>>,
}

pub struct Relocation<'f> {
    pub address: u64,
    pub ty: u32,
    pub target: &'f [u8],
    pub addend: i64,
}

pub struct Program<'f> {
    pub code: Vec<Code<'f>>,
    /// Its addresses are final, so a branch may lead to another section.
    pub is_linked: bool,
}

impl<'f> Program<'f> {
    /// An error says what is wrong with the file, and in which part of it.
    pub fn read(isa: &Isa, file: &'f [u8]) -> Result<Self, String> {
        read(&header::open(isa, file)?, file.len())
    }
}

/// `length` is that of the file.
fn read<'f>(file: &File<'f>, length: usize) -> Result<Program<'f>, String> {
    let mut symbols: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let name =
            symbol.name_bytes().map_err(|error| format!("symbol {} is damaged: {error}", symbol.index()))?;
        // A mapping symbol, such as `$x`, only says where code or data starts.
        let is_shown = !matches!(name, [] | [b'$', b'a'..=b'z', ..]) && symbol.kind() != SymbolKind::Section;
        symbols
            .entry(symbol.section_index())
            .or_default()
            .extend(is_shown.then_some((symbol.address(), name)));
    }
    let mut code = Vec::new();
    // A damaged file may have many sections over the same bytes.
    let mut budget = length;
    let mut spend =
        |count: usize| budget.checked_sub(count).map(|left| budget = left).ok_or("its sections overlap");
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        let damaged = |error| format!("section {} is damaged: {error}", section.index());
        let mut symbols = symbols.remove(&Some(section.index())).unwrap_or_default();
        symbols.sort_unstable();
        symbols.dedup();
        let mut relocations = Vec::new();
        for (offset, relocation) in section.relocations() {
            spend(1)?;
            let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
            let target = target_name(file, relocation.target()).map_err(damaged)?;
            let address = if file.kind() == ObjectKind::Relocatable {
                section.address().wrapping_add(offset)
            } else {
                offset
            };
            relocations.push(Relocation { address, ty: r_type.0, target, addend: relocation.addend() });
        }
        relocations.sort_by_key(|relocation| relocation.address);
        let (name, bytes) = (Some(section.name_bytes().map_err(damaged)?), section.data().map_err(damaged)?);
        spend(bytes.len())?;
        code.push(Code { name, address: section.address(), bytes, symbols, relocations });
    }
    if file.sections().next().is_none() {
        for (index, segment) in file.segments().enumerate().filter(|(_, it)| it.permissions().executable()) {
            let bytes = segment.data().map_err(|error| format!("segment {index} is damaged: {error}"))?;
            spend(bytes.len())?;
            code.push(Code { address: segment.address(), bytes, ..Code::default() });
        }
    }
    Ok(Program { code, is_linked: file.kind() != ObjectKind::Relocatable })
}

fn target_name<'f>(file: &File<'f>, target: RelocationTarget) -> object::Result<&'f [u8]> {
    let RelocationTarget::Symbol(index) = target else { return Ok(b"0") };
    let symbol = file.symbol_by_index(index)?;
    match symbol.section_index().filter(|_| symbol.kind() == SymbolKind::Section) {
        Some(section) => file.section_by_index(section)?.name_bytes(),
        None => symbol.name_bytes(),
    }
}
