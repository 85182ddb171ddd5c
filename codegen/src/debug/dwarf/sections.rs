//! Has gimli encode a unit, and gives the sink each section as bytes and fixups.

use gimli::write::{DwarfUnit, EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections};
use gimli::{RunTimeEndian, SectionId};
use output::{Encoding, Label, Section, SectionFlags, SectionKind, Sink, Value};

use crate::Unit;
use crate::debug::address;

/// Bytes go to the sink in runs no longer than this, which keeps lines of assembly readable.
const MAX_RUN: usize = 256;

/// The contents of a section. It has zeros in the place of each relocation.
#[derive(Clone)]
struct Contents {
    bytes: EndianVec<RunTimeEndian>,
    /// In the order of their offsets.
    relocations: Vec<Relocation>,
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

pub fn write(unit: &Unit, mut dwarf: DwarfUnit, sink: &mut impl Sink) -> gimli::write::Result<()> {
    let endian = if unit.description.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let mut sections = Sections::new(Contents { bytes: EndianVec::new(endian), relocations: Vec::new() });
    dwarf.write(&mut sections)?;
    drop(dwarf);
    sections.for_each(|id, contents| {
        if !contents.bytes.slice().is_empty() {
            sink.section(&Section::new(id.name(), SectionFlags::empty(), SectionKind::Progbits));
            sink.label(start_of(id).into());
            // The sink makes the line table, of the lines that it was given among the instructions.
            if id != SectionId::DebugLine {
                contents.write_to(unit, sink);
            }
        }
        Ok(())
    })
}

fn start_of(section: SectionId) -> Label {
    Label::of_file(section.name().trim_start_matches('.'))
}

impl Contents {
    fn write_to(&self, unit: &Unit, sink: &mut impl Sink) {
        let (bytes, mut done) = (self.bytes.slice(), 0);
        for &Relocation { offset, size, target, addend, .. } in &self.relocations {
            bytes[done..offset].chunks(MAX_RUN).for_each(|run| sink.bytes(run));
            done = offset + usize::from(size);
            let value = match target {
                RelocationTarget::Symbol(symbol) => address::resolve(&unit.symbols, symbol, addend),
                RelocationTarget::Section(section) => Value::Address(start_of(section).into(), addend),
            };
            sink.data(Encoding::Fixed(size), &[value]);
        }
        bytes[done..].chunks(MAX_RUN).for_each(|run| sink.bytes(run));
    }
}
