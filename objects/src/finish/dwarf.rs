//! Takes what gimli writes into a section of the draft.

use assembly::{Emitter, Span, SymbolId, Value, syntax};
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget};
use gimli::{DW_EH_PE_pcrel, Encoding, Format, RunTimeEndian};

use crate::Error;
use crate::draft::{Definition, Draft, Place, SectionId};

/// Bytes, with zeros in the place of each relocation.
pub struct Written {
    bytes: EndianVec<RunTimeEndian>,
    /// In the order of their offsets.
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Written {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl Written {
    pub fn new(draft: &Draft) -> Written {
        let endian =
            if draft.isa.description.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        Written { bytes: EndianVec::new(endian), relocations: Vec::new() }
    }

    /// Adds it to the end of a section. `site` is blamed for whatever is wrong with it.
    pub fn add_to(
        self,
        draft: &mut Draft,
        section: &syntax::Section,
        align_log2: u8,
        site: Span,
    ) -> Result<(), Error> {
        let blame = |message| Error::new(site, message);
        draft.site = site;
        let id = draft.section_id(section, None).map_err(blame)?;
        draft.enter(id);
        draft.align(align_log2, Some(0), None);
        let (bytes, mut done) = (self.bytes.slice(), 0);
        for Relocation { offset, size, target, addend, eh_pe } in self.relocations {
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
