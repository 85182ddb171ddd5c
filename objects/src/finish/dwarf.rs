//! Takes what gimli writes into a section of the draft.

use assembly::{Emitter, Span, SymbolId, Value, syntax};
use gimli::write::{Address, Relocation, RelocationTarget};
use gimli::{DW_EH_PE_pcrel, Encoding, Format};
use output::dwarf::Contents;

use crate::Error;
use crate::draft::{Definition, Draft, Place, SectionId};

/// Adds contents to the end of a section. `site` is blamed for whatever is wrong with it.
pub fn add(
    draft: &mut Draft,
    contents: Contents,
    section: &syntax::Section,
    align_log2: u8,
    site: Span,
) -> Result<(), Error> {
    let blame = |message| Error::new(site, message);
    draft.site = site;
    let id = draft.section_id(section, None).map_err(blame)?;
    draft.enter(id);
    draft.align(align_log2, Some(0), None);
    let (bytes, mut done) = (contents.bytes.slice(), 0);
    for Relocation { offset, size, target, addend, eh_pe } in contents.relocations {
        let RelocationTarget::Symbol(symbol) = target else {
            unreachable!("no table here refers to a section")
        };
        draft.section().bytes.extend_from_slice(&bytes[done..offset]);
        done = offset + usize::from(size);
        let here = eh_pe.filter(|it| it.application() == DW_EH_PE_pcrel).map(|_| draft.temporary());
        here.map_or(Ok(()), |here| draft.define(here)).map_err(blame)?;
        draft
            .datum(size, Value { minus: here, ..Value::address(SymbolId::new(symbol), addend) })
            .map_err(blame)?;
    }
    draft.section().bytes.extend_from_slice(&bytes[done..]);
    Ok(())
}

pub fn encoding(draft: &Draft, version: u16) -> Encoding {
    Encoding { address_size: draft.isa.description.pointer.bytes() as u8, format: Format::Dwarf32, version }
}

/// The address of the start of a section. An addend leads to any place in it.
pub fn start_of(draft: &mut Draft, section: SectionId) -> impl Fn(u64) -> Address + use<> {
    let symbol = draft.temporary();
    draft.symbols[symbol].definition = Definition::At(section, Place::default());
    move |offset| Address::Symbol { symbol: symbol.index(), addend: offset as i64 }
}
