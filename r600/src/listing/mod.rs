//! A program as llc lists it: control-flow instructions, and the clauses that they run.

mod alu_text;
mod data;
mod kernel;
mod parse;
mod print;

use dag_core::id::InstId;
use smallvec::SmallVec;

pub use self::alu_text::parse_register;
pub use self::data::{spelled, unquoted};
pub use self::kernel::KERNEL_ALIGN;
pub use self::parse::parse;
pub use self::print::print;
use crate::isa::WriteKind;

/// The hardware has 128, of which Mesa sets the last four aside as temporaries of a clause.
pub const REGISTERS: u32 = 124;
pub const LOCAL_BYTES: u32 = 32 << 10;
pub const STACK_ENTRIES: u32 = 255;
/// Instructions and pairs of literals in an ALU clause.
pub const CLAUSE_SLOTS: usize = 128;
pub const CLAUSE_FETCHES: usize = 16;
pub const WINDOW_LINES: u32 = 32;
pub const LINE_BYTES: u32 = 16;

/// Neither global memory nor `.text` is larger than 2 GiB.
pub const ADDRESS_BITS: u32 = 31;

/// A listing takes up to 50 times its size once it is read, and has to fit in 4 GB beside the buffers.
pub const MOST_LISTING_BYTES: usize = 32 << 20;
/// A short listing can ask for any amount with `.zero`.
pub const DATA_BYTES: usize = 256 << 20;

pub const CHANNELS: [char; 4] = ['X', 'Y', 'Z', 'W'];

/// Why a listing can't be read or run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Counted from 1; 0 for the listing as a whole.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

impl Problem {
    pub(super) fn new(line: u32, message: impl Into<String>) -> Problem {
        Problem { line, message: message.into() }
    }
}

/// A piece of a listing in backquotes, cut short if it is long.
pub fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let start: String = letters.by_ref().take(MOST_CHARACTERS).collect();
    format!("`{start}{}`", if letters.next().is_some() { "..." } else { "" })
}

#[derive(Debug, Default)]
pub struct Listing {
    pub kernels: Vec<Kernel>,
    pub tables: Vec<Table>,
}

#[derive(Debug)]
pub struct Table {
    /// As the assembler spells it.
    pub name: String,
    pub align: usize,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct Kernel {
    /// As the assembler spells it, in quotes if it needs them.
    pub name: String,
    pub registers: u32,
    pub stack: u32,
    pub local_words: u32,
    /// Each with its line.
    pub flow: Vec<(Control, u32)>,
}

/// Targets are positions in the kernel's flow.
#[derive(Clone, Debug)]
pub enum Control {
    Alu(Clause),
    Fetch(Vec<Fetch>),
    Write(Write),
    /// Pops and jumps if no work item is active.
    Jump {
        to: usize,
        pops: u32,
    },
    /// Wakes the work items that the innermost condition left out, in place of the others; then acts as `Jump`.
    Else {
        to: usize,
        pops: u32,
    },
    Push,
    Pop {
        pops: u32,
    },
    LoopStart {
        after: usize,
    },
    LoopEnd {
        body: usize,
    },
    Break {
        end: usize,
    },
    /// Waits until every marked write has been acknowledged.
    Wait,
    End,
    Pad,
}

#[derive(Clone, Debug, Default)]
pub struct Clause {
    pub pushes_before: bool,
    pub pops_after: bool,
    pub windows: [Option<Window>; 2],
    pub groups: Vec<Group>,
}

/// The lines of a constant buffer that a clause can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub buffer: u8,
    pub first_line: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub insts: Vec<Alu>,
    pub literals: SmallVec<[Literal; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    Bits(u32),
    Address(String, u32),
}

#[derive(Clone, Debug)]
pub struct Alu {
    pub opcode: InstId,
    pub result: Destination,
    pub sources: SmallVec<[Source; 3]>,
    pub swizzle: u8,
    /// It runs only where the predicate has this value.
    pub only_if: Option<bool>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub number: u32,
    pub channel: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    None,
    Register(Register),
    /// Only the next group can read it.
    Masked(Register),
    /// The address register is added to the number.
    Indexed(Register),
    Address,
    Queue,
    Predicate,
    ExecMask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source<P = Place> {
    pub place: P,
    pub neg: bool,
    pub abs: bool,
}

impl<P> From<P> for Source<P> {
    fn from(place: P) -> Self {
        Source { place, neg: false, abs: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Indexed(Register),
    /// What a slot of the group before made.
    Previous(u8),
    Inline(u32),
    Literal(u8),
    /// A word, counted from the start of a window.
    Cached {
        window: u8,
        word: u32,
    },
    Queue,
}

#[derive(Clone, Copy, Debug)]
pub struct Fetch {
    pub bytes: u32,
    /// The first of its channels.
    pub result: Register,
    pub address: Register,
    pub offset: u32,
    pub resource: Resource,
    pub line: u32,
}

/// What a fetch reads, and what its address counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The bytes of the resource with this number.
    Bytes(u32),
    /// The lines of the constant buffer with this number, which llc's listings leave out.
    Lines(Option<u32>),
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub opcode: InstId,
    pub kind: WriteKind,
    pub data: u32,
    /// The register whose channel X says where.
    pub index: u32,
    pub ends_program: bool,
    /// Memory acknowledges it.
    pub is_marked: bool,
}

impl Group {
    pub fn slots(&self) -> usize {
        self.insts.len() + self.literals.len().div_ceil(2)
    }
}

impl Clause {
    pub fn slots(&self) -> usize {
        self.groups.iter().map(Group::slots).sum()
    }
}

impl Destination {
    /// The vector slot that it asks for.
    pub fn channel(self) -> u8 {
        match self {
            Destination::Register(register)
            | Destination::Masked(register)
            | Destination::Indexed(register) => register.channel,
            _ => 0,
        }
    }
}
