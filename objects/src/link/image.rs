//! A linked program, and the plain formats that programmers and simulators of hardware take.

use std::fmt::Write;

use ihex::Record;

use super::Linker;
use super::input::Kind;
use super::layout::{Layout, Output, Source};
use super::live::Liveness;

/// A flat file has the gaps between memories too, so this is the most that it may span.
const MOST_FLAT_BYTES: u64 = 1 << 28;
const BYTES_IN_RECORD: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Elf,
    Flat,
    IntelHex,
    /// With the bytes of a word, which are at least one.
    Readmemh(u8),
}

pub struct Image<'l> {
    pub(super) linker: &'l Linker<'l>,
    pub(super) live: Liveness<'l>,
    pub(super) layout: Layout,
    /// The bytes of each section of the objects.
    pub(super) contents: Vec<Vec<u8>>,
}

impl Image<'_> {
    pub fn write(&self, format: Format) -> Result<Vec<u8>, String> {
        match format {
            Format::Elf => self.elf(),
            Format::Flat => self.flat(),
            Format::IntelHex => self.intel_hex().map(String::into_bytes),
            Format::Readmemh(word_bytes) => self.readmemh(word_bytes.into()).map(String::into_bytes),
        }
    }

    /// The address of a global symbol.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let inputs = &self.linker.inputs;
        match inputs.definitions.get(name) {
            Some(&symbol) => self.layout.address(inputs, symbol),
            None => self.layout.bounds.get(name).copied(),
        }
    }

    pub(super) fn entry(&self) -> u64 {
        self.address_of(&self.linker.roots[0]).unwrap_or(0)
    }

    /// It gives nothing for an output that is only room.
    pub(super) fn bytes(&self, output: &Output) -> Option<Vec<u8>> {
        let (start, outputs) = match output.source {
            Source::Nowhere => return None,
            Source::Members => (output.address, vec![output]),
            Source::Variables(start) => {
                let is_copied = |it: &&Output| {
                    matches!(it.kind, Kind::Data | Kind::Constants) && it.source == Source::Nowhere
                };
                (start, self.layout.outputs.iter().filter(is_copied).collect())
            }
        };
        let mut bytes = vec![0; output.size as usize];
        for member in outputs.iter().flat_map(|output| &output.members) {
            let (own, (address, _)) = (&self.contents[member.index()], self.layout.places[member.index()]?);
            bytes[(address - start) as usize..][..own.len()].copy_from_slice(own);
        }
        Some(bytes)
    }

    /// What is loaded, in the order of its addresses.
    fn runs(&self) -> Vec<(u64, Vec<u8>)> {
        let loaded = self.layout.outputs.iter().filter(|output| output.memory.is_some() && output.size > 0);
        let mut runs =
            Vec::from_iter(loaded.filter_map(|output| Some((output.address, self.bytes(output)?))));
        runs.sort_by_key(|run| run.0);
        runs
    }

    /// The bytes from the start of the lowest memory that has any.
    fn flat(&self) -> Result<Vec<u8>, String> {
        let (runs, memories) = (self.runs(), &self.linker.hardware.memories);
        let lowest = runs.first().and_then(|first| memories.iter().find(|it| it.range().contains(&first.0)));
        let (start, mut flat) = (lowest.map_or(0, |memory| memory.start), Vec::new());
        for (address, bytes) in runs {
            if address - start > MOST_FLAT_BYTES {
                return Err(format!(
                    "the image has bytes at {start:#x} and at {address:#x}, which is too far apart for a flat file"
                ));
            }
            flat.resize((address - start) as usize, 0);
            flat.extend(bytes);
        }
        Ok(flat)
    }

    /// The flat bytes for Verilog's `$readmemh`: a word to a line, read in the processor's byte order.
    fn readmemh(&self, word_bytes: usize) -> Result<String, String> {
        let (mut flat, mut text) = (self.flat()?, String::new());
        flat.resize(flat.len().next_multiple_of(word_bytes), 0);
        for word in flat.chunks_mut(word_bytes) {
            if !self.linker.isa.description.big_endian {
                word.reverse();
            }
            word.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
            text.push('\n');
        }
        Ok(text)
    }

    fn intel_hex(&self) -> Result<String, String> {
        let narrow = |address: u64| {
            u32::try_from(address)
                .map_err(|_| format!("Intel HEX has 32-bit addresses, and the image reaches {address:#x}"))
        };
        let (mut records, mut page) = (Vec::new(), 0);
        for (start, bytes) in self.runs() {
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let address = start + (bytes.len() - rest.len()) as u64;
                // No record then crosses into the next 64 KiB.
                let count = rest.len().min((BYTES_IN_RECORD - address % BYTES_IN_RECORD) as usize);
                let (high, offset) = ((narrow(address)? >> 16) as u16, address as u16);
                if std::mem::replace(&mut page, high) != high {
                    records.push(Record::ExtendedLinearAddress(high));
                }
                records.push(Record::Data { offset, value: rest[..count].to_vec() });
                rest = &rest[count..];
            }
        }
        // Programmers of small chips don't all know this record.
        if self.linker.isa.description.pointer.bits() > 16 {
            records.push(Record::StartLinearAddress(narrow(self.entry())?));
        }
        records.push(Record::EndOfFile);
        ihex::create_object_file_representation(&records).map_err(|error| error.to_string())
    }
}
