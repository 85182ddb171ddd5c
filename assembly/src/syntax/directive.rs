//! The directives that every target has. Each says what its statement's expressions are, if it has any.

use smallvec::SmallVec;

use crate::set::{Dialect, FixupId};

#[derive(Clone, Debug, PartialEq)]
pub enum Directive {
    /// The expression is the symbol that a section with `SHF_LINK_ORDER` goes with.
    Section {
        section: Box<Section>,
        saves_current: bool,
    },
    PopSection,
    PreviousSection,
    Align {
        log2: u8,
        fill: Option<u8>,
        most: Option<u32>,
        /// The labels just before it move to the aligned place, and with a `log2` of zero, it turns `AlignData` off.
        moves_labels: bool,
    },
    /// The alignment that a datum asks for by itself. It moves labels too.
    AlignData(u8),
    /// Pads up to the offset in the section that the expression gives.
    Origin {
        fill: u8,
    },
    /// The expression, in so many bytes.
    Data(u8),
    /// The expression.
    Leb128 {
        is_signed: bool,
    },
    Bytes(Vec<u8>),
    /// The bytes, repeated as often as the expression says.
    Fill(Vec<u8>),
    /// The symbol.
    Attribute(Attribute),
    /// The symbol and its size.
    Size,
    /// The alias and its target.
    WeakReference,
    /// The symbol.
    Common {
        size: u64,
        align: Option<u64>,
        is_local: bool,
    },
    /// The place, and the symbol if there is one.
    Relocation(FixupId),
    SourceName(String),
    SourceFile(u32, Vec<u8>),
    SourceLine(SourceLine),
    /// The symbol of a personality routine or an exception table.
    Frame(Frame),
    Dialect(Dialect),
}

/// A section in the terms of ELF. What isn't stated follows from its name, or from its first mention.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: SectionName,
    pub flags: Option<u64>,
    pub kind: Option<u32>,
    pub entry_size: u64,
    /// The name of its group, and whether that is a comdat.
    pub group: Option<(String, bool)>,
    pub unique: Option<u64>,
}

/// A compiler names a section for each global, and the usual names need no allocation.
pub type SectionName = SmallVec<[u8; 24]>;

impl Section {
    /// It states nothing but its name.
    pub fn named(name: &[u8]) -> Section {
        Section { name: SectionName::from_slice(name), ..Section::default() }
    }
}

/// The flags and the types of sections, as ELF numbers them.
pub mod elf {
    pub const WRITE: u64 = 0x1;
    pub const ALLOC: u64 = 0x2;
    pub const EXECUTE: u64 = 0x4;
    pub const MERGE: u64 = 0x10;
    pub const STRINGS: u64 = 0x20;
    pub const LINK_ORDER: u64 = 0x80;
    pub const GROUP: u64 = 0x200;
    pub const THREAD_LOCAL: u64 = 0x400;
    pub const RETAIN: u64 = 0x20_0000;
    pub const EXCLUDE: u64 = 0x8000_0000;

    pub const PROGBITS: u32 = 1;
    pub const NOTE: u32 = 7;
    pub const NOBITS: u32 = 8;
    pub const INIT_ARRAY: u32 = 14;
    pub const FINI_ARRAY: u32 = 15;
    pub const PREINIT_ARRAY: u32 = 16;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Binding(Binding),
    Visibility(Visibility),
    Type(SymbolType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    #[default]
    Default,
    Protected,
    Hidden,
    Internal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolType {
    #[default]
    None,
    Object,
    Function,
    IndirectFunction,
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceLine {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
    pub ends_prologue: bool,
    pub starts_epilogue: bool,
    /// Whether this line and those after it are good places for a breakpoint.
    pub is_statement: Option<bool>,
}

/// Call frame information. Registers have their DWARF numbers, and the CFA is the canonical frame address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// A simple frame doesn't start with the rules that hold at a function's entry.
    Start {
        is_simple: bool,
    },
    End,
    Personality(u8),
    ExceptionTable(u8),
    Signal,
    ReturnColumn(u16),
    Cfa(u16, i32),
    CfaRegister(u16),
    CfaOffset(i32),
    AdjustCfa(i32),
    /// The register is saved at an offset from the CFA.
    Saved(u16, i32),
    /// It is saved at an offset from the CFA's register.
    SavedRelative(u16, i32),
    /// The first register's value is in the second.
    Moved(u16, u16),
    RestoreRegister(u16),
    Undefined(u16),
    SameValue(u16),
    Remember,
    Restore,
}
