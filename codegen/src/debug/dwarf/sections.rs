//! Has gimli encode a unit, and gives the sink each section as bytes and fixups.

use gimli::SectionId;
use gimli::write::{DwarfUnit, Relocation, RelocationTarget, Sections};
use output::dwarf::Contents;
use output::{Encoding, Label, Section, SectionFlags, SectionKind, Sink, Value};

use crate::Unit;
use crate::debug::address;

/// Bytes go to the sink in runs no longer than this, which keeps lines of assembly readable.
const MAX_RUN: usize = 256;

pub fn write(unit: &Unit, mut dwarf: DwarfUnit, sink: &mut impl Sink) -> gimli::write::Result<()> {
    let mut sections = Sections::new(Contents::new(unit.description.big_endian));
    dwarf.write(&mut sections)?;
    drop(dwarf);
    sections.for_each(|id, contents| {
        if !contents.bytes.slice().is_empty() {
            sink.section(&Section::new(id.name(), SectionFlags::empty(), SectionKind::Progbits));
            sink.label(start_of(id).into());
            // The sink makes the line table, of the lines that it was given among the instructions.
            if id != SectionId::DebugLine {
                write_contents(contents, unit, sink);
            }
        }
        Ok(())
    })
}

fn start_of(section: SectionId) -> Label {
    Label::of_file(section.name().trim_start_matches('.'))
}

fn write_contents(contents: &Contents, unit: &Unit, sink: &mut impl Sink) {
    let (bytes, mut done) = (contents.bytes.slice(), 0);
    for &Relocation { offset, size, target, addend, .. } in &contents.relocations {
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
