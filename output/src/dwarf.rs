//! What gimli writes into.

use gimli::RunTimeEndian;
use gimli::write::{EndianVec, RelocateWriter, Relocation};

/// The contents of a section. It has zeros in the place of each relocation.
#[derive(Clone)]
pub struct Contents {
    pub bytes: EndianVec<RunTimeEndian>,
    /// In the order of their offsets.
    pub relocations: Vec<Relocation>,
}

impl Contents {
    pub fn new(big_endian: bool) -> Contents {
        let endian = if big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        Contents { bytes: EndianVec::new(endian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Contents {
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
