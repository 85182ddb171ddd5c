//! The disassembler.

mod read;

use std::fmt::Write as _;
use std::io::{self, Write};

use assembly::Isa;
use assembly::decode::{Decoded, Decoder};
use assembly::set::{MAX_LENGTH, Role};

pub use self::read::Program;
use self::read::{Code, Relocation};
use crate::header::shown;

/// So many bytes fit in the column before an instruction's text.
const BYTES_IN_COLUMN: usize = 8;

#[derive(Clone, Copy)]
pub enum Contents {
    Elf,
    /// Nothing but code, which lies at this address.
    Raw(u64),
}

/// The code that a file holds.
pub struct Listing<'l> {
    isa: &'l Isa<'l>,
    program: Program<'l>,
}

struct Lister<'l> {
    isa: &'l Isa<'l>,
    decoder: Decoder<'l>,
    /// The length of the shortest instruction, by which unknown bytes are skipped.
    step: usize,
    out: &'l mut dyn Write,
}

impl<'l> Listing<'l> {
    /// An error says what is wrong with the file, and in which part of it.
    pub fn read(isa: &'l Isa<'l>, file: &'l [u8], contents: Contents) -> Result<Self, String> {
        let program = match contents {
            Contents::Elf => Program::read(isa, file)?,
            Contents::Raw(address) => {
                Program { code: vec![Code { address, bytes: file, ..Code::default() }], is_linked: true }
            }
        };
        Ok(Listing { isa, program })
    }

    /// `features` decide between instructions that have the same bits.
    pub fn write(&self, features: u128, out: &mut dyn Write) -> io::Result<()> {
        let (isa, Program { code, is_linked }) = (self.isa, &self.program);
        let decoder = Decoder::new(isa, isa.mode(features));
        let mut lister = Lister { isa, step: decoder.shortest_length().max(1), decoder, out };
        let mut all_symbols =
            Vec::from_iter(code.iter().filter(|_| *is_linked).flat_map(|code| code.symbols.iter().copied()));
        all_symbols.sort_unstable();
        let mut listed = code.iter().filter(|code| !code.bytes.is_empty());
        listed.try_for_each(|code| lister.code(code, if *is_linked { &all_symbols } else { &code.symbols }))
    }
}

impl<'l> Lister<'l> {
    /// `targets` are the symbols that a branch may lead to.
    fn code(&mut self, code: &Code, targets: &[(u64, &[u8])]) -> io::Result<()> {
        if let Some(name) = code.name {
            writeln!(self.out, "Section {}:", shown(name))?;
        }
        let (mut symbols, mut relocations) = (code.symbols.iter().peekable(), &code.relocations[..]);
        let mut offset = 0;
        while offset < code.bytes.len() {
            let address = code.address.wrapping_add(offset as u64);
            while let Some((_, name)) = symbols.next_if(|&&(start, _)| start <= address) {
                writeln!(self.out, "\n{}:", shown(name))?;
            }
            // No instruction runs across a symbol, so data before a function can't hide its start.
            let room = symbols
                .peek()
                .map_or(usize::MAX, |&&(start, _)| usize::try_from(start - address).unwrap_or(usize::MAX));
            let bytes = &code.bytes[offset..code.bytes.len().min(offset.saturating_add(room))];
            let (length, text) =
                self.instruction(bytes, address, relocations, targets).unwrap_or_else(|| {
                    let data = &bytes[..self.step.min(bytes.len())];
                    (
                        data.len(),
                        format!(
                            ".byte {}",
                            Vec::from_iter(data.iter().map(|byte| format!("{byte:#04x}"))).join(", ")
                        ),
                    )
                });
            let digits = bytes[..length].iter().fold(String::new(), |mut all, byte| {
                _ = write!(all, "{byte:02x} ");
                all
            });
            writeln!(self.out, "{address:8x}:  {digits:<width$} {text}", width = 3 * BYTES_IN_COLUMN)?;
            offset += length;
            while let [relocation, rest @ ..] = relocations
                && relocation.address < address.saturating_add(length as u64)
            {
                self.relocation(relocation)?;
                relocations = rest;
            }
        }
        writeln!(self.out)
    }

    /// The length and the text of an instruction with its prefixes.
    fn instruction(
        &mut self,
        bytes: &[u8],
        address: u64,
        relocations: &[Relocation],
        targets: &[(u64, &[u8])],
    ) -> Option<(usize, String)> {
        let (prefixes, last) = self.prefixed(bytes)?;
        let start: usize = prefixes.iter().map(|prefix| usize::from(prefix.layout.length)).sum();
        let length = start + usize::from(last.layout.length);
        let is_relocated =
            relocations.first().is_some_and(|it| it.address < address.saturating_add(length as u64));
        let label = |distance: i64| {
            let place = address.wrapping_add(start as u64).wrapping_add_signed(distance);
            self.place(place, if is_relocated { &[] } else { targets })
        };
        let words = prefixes.iter().chain([&last]).map(|decoded| decoded.print(self.isa, &label));
        Some((length, Vec::from_iter(words).join(" ")))
    }

    /// Prefixes may come in any order, so one that belongs to the instruction may stand before others.
    fn prefixed(&mut self, bytes: &[u8]) -> Option<(Vec<Decoded<'l>>, Decoded<'l>)> {
        let set = self.isa.set;
        let is_prefix = |decoded: &Decoded| set[decoded.variant.id.instruction].role == Role::Prefix;
        let (mut prefixes, mut rest) = (Vec::new(), &bytes[..bytes.len().min(2 * MAX_LENGTH)]);
        let mut last = self.decoder.decode(rest);
        while let Some(prefix) = last.filter(is_prefix) {
            let (own, after) = rest.split_at(prefix.layout.length.into());
            prefixes.push((prefix, own));
            (rest, last) = (after, self.decoder.decode(after));
        }
        for at in (0..prefixes.len().saturating_sub(1)).rev() {
            if let Some(joined) =
                self.decoder.decode(&[prefixes[at].1, rest].concat()).filter(|it| !is_prefix(it))
            {
                last = Some(joined);
                prefixes.remove(at);
                break;
            }
        }
        Some((prefixes.into_iter().map(|(prefix, _)| prefix).collect(), last?))
    }

    fn place(&self, address: u64, symbols: &[(u64, &[u8])]) -> String {
        let address = address & u64::MAX >> (64 - self.isa.description.pointer.bits());
        match symbols[..symbols.partition_point(|&(start, _)| start <= address)].last() {
            Some(&(start, name)) if start == address => format!("{address:#x} <{}>", shown(name)),
            Some(&(start, name)) => format!("{address:#x} <{}+{:#x}>", shown(name), address - start),
            None => format!("{address:#x}"),
        }
    }

    fn relocation(&mut self, &Relocation { address, ty, target, addend }: &Relocation) -> io::Result<()> {
        let fixup = self.isa.set.fixups.iter().find(|fixup| fixup.elf == Some(ty));
        let name = fixup.map_or_else(|| format!("relocation {ty}"), |fixup| fixup.name.clone());
        let addend = if addend == 0 { String::new() } else { format!("{addend:+}") };
        writeln!(
            self.out,
            "{address:8x}:  {:width$}   {name} {}{addend}",
            "",
            shown(target),
            width = 3 * BYTES_IN_COLUMN
        )
    }
}
