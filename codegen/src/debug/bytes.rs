//! The contents of a section: bytes, with holes for what the assembler has to work out or put in order.

use gimli::DwOp;
use llvm_reader::GlobalId;

use crate::Unit;
use crate::print::Text;
use crate::print::text::{Addend, Quoted, put};

/// A place in a function's code: `2n` is where its instruction `n` starts, and `2n - 1` is one byte before that.
pub type Position = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    Number(i64),
    Symbol(GlobalId, i64),
    Code(GlobalId, Position),
    /// From the first position to the second.
    Distance(GlobalId, Position, Position),
    /// An offset into `.debug_` and this name.
    Section(&'static str, usize),
    /// The offset of an entry.
    Entry(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    data: Vec<u8>,
    /// Each with its offset and size.
    holes: Vec<(usize, u8, Hole)>,
}

impl Bytes {
    pub fn len(&self) -> usize {
        self.data.len()
    }

    pub fn push(&mut self, byte: u8) {
        self.data.push(byte);
    }

    pub fn op(&mut self, op: DwOp) {
        self.push(op.0);
    }

    pub fn unsigned(&mut self, number: u64) {
        unsigned(number, |byte| self.push(byte));
    }

    pub fn signed(&mut self, number: i64) {
        signed(number, |byte| self.push(byte));
    }

    pub fn string(&mut self, text: &str) {
        self.data.extend(text.bytes().filter(|&byte| byte != 0).chain([0]));
    }

    pub fn hole(&mut self, size: u32, hole: Hole) {
        self.holes.push((self.len(), size as u8, hole));
        self.data.resize(self.len() + size as usize, 0);
    }

    pub fn append(&mut self, other: &Bytes) {
        self.holes.extend(other.holes.iter().map(|&(at, size, hole)| (self.data.len() + at, size, hole)));
        self.data.extend_from_slice(&other.data);
    }

    /// `entries` has the offset of each entry.
    pub fn print(&self, unit: &Unit, text: &mut Text, section: &str, entries: &[u32]) {
        let assembler = &unit.description.assembler;
        let prefix = &assembler.private_prefix;
        text.switch_to(&format!(".section .debug_{section},\"\",{}progbits", assembler.type_prefix));
        put!(text, prefix, "debug_", section, ":\n");
        let plain = |text: &mut Text, bytes: &[u8]| {
            bytes.chunks(256).for_each(|chunk| put!(text, "\t.ascii ", Quoted(chunk), "\n"));
        };
        let code = |text: &mut Text, function: GlobalId, position: Position| {
            put!(text, prefix, function.index(), "_at", position);
        };
        let inside = |position: Position| i64::from(position % 2);
        let mut done = 0;
        for &(at, size, hole) in &self.holes {
            plain(text, &self.data[done..at]);
            done = at + usize::from(size);
            text.start_integer(size.into());
            match hole {
                Hole::Number(number) => put!(text, number),
                Hole::Symbol(global, addend) => {
                    put!(text, unit.symbols.name(unit.symbols.global(global)), Addend(addend));
                }
                Hole::Code(function, position) => {
                    code(text, function, position);
                    put!(text, Addend(-inside(position)));
                }
                Hole::Distance(function, from, to) => {
                    code(text, function, to);
                    put!(text, "-");
                    code(text, function, from);
                    put!(text, Addend(inside(from) - inside(to)));
                }
                Hole::Section(name, offset) => put!(text, prefix, "debug_", name, Addend(offset as i64)),
                Hole::Entry(entry) => put!(text, entries[entry as usize]),
            }
            put!(text, "\n");
        }
        plain(text, &self.data[done..]);
    }
}

pub fn unsigned(mut number: u64, mut push: impl FnMut(u8)) {
    while number >= 0x80 {
        push(number as u8 | 0x80);
        number >>= 7;
    }
    push(number as u8);
}

pub fn signed(mut number: i64, mut push: impl FnMut(u8)) {
    while !(-0x40..0x40).contains(&number) {
        push(number as u8 | 0x80);
        number >>= 7;
    }
    push(number as u8 & 0x7f);
}
