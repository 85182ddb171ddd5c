//! The events of which an output file is made.

use std::ops::Range;

use dag_core::description::Template;
use dag_core::id::InstId;

use crate::{Argument, Attribute, Fragment, Operands, Section, Symbol};

/// Takes the contents of a file, in order. Whatever has a place goes at the end of the current section.
///
/// A file may be made in parts, each with a sink of its own, which are then joined in order. So a part enters a
/// section before it adds anything to one, and it may refer to the symbols and source files of any other part,
/// except for the labels of its blocks.
pub trait Sink {
    /// An empty sink for a later part of the same file. It knows whatever this one's assembly has set.
    fn fork(&self) -> Self;

    /// Gives the names of the module's symbols, in the order of their ids, so that no later event needs a search by name.
    /// The first part gets them before anything else.
    fn list_names<'n>(&mut self, _names: impl ExactSizeIterator<Item = &'n str>) {}

    /// What follows stems from these bytes of the input, which a sink blames if it can't be encoded.
    fn origin(&mut self, _bytes: Range<u32>) {}

    /// What follows may use these features. Text says so with the description's `Directives`.
    fn features(&mut self, _features: u128) {}

    fn section(&mut self, section: &Section);

    /// Pads the section to a multiple of `1 << log2` bytes.
    fn align(&mut self, log2: u8);

    /// Defines a symbol as the current place.
    fn label(&mut self, symbol: Symbol);

    fn attribute(&mut self, symbol: Symbol, attribute: Attribute);

    /// Defines `symbol` as `target + addend`.
    fn equate(&mut self, symbol: Symbol, target: Symbol, addend: i64);

    /// Makes each reference to `alias` a weak reference to `target`.
    fn weak_reference(&mut self, alias: Symbol, target: Symbol);

    /// Asks the linker to make room for a variable. The size and the alignment are in bytes.
    fn common(&mut self, symbol: Symbol, size: u64, align: u64);

    /// One of the description's instructions. An error is a fault of the description.
    fn instruction(&mut self, id: InstId, operands: &mut impl Operands) -> Result<(), String>;

    /// The lines of one of the description's templates, with an argument for each of its parameters.
    fn template(&mut self, template: &Template, arguments: &[Argument]);

    /// One statement of the program's own assembly.
    fn inline_assembly(&mut self, fragments: &[Fragment], operands: &mut impl Operands)
    -> Result<(), String>;

    /// Whole lines of the program's own assembly, which have no operands.
    fn module_assembly(&mut self, lines: &str);

    /// Numbers and fixups, which need not be aligned.
    fn data(&mut self, encoding: Encoding, values: &[Value]);

    /// A number that fits in `size` bytes, as [`Encoding::Fixed`] stores it.
    #[inline]
    fn integer(&mut self, size: u8, value: u64) {
        self.data(Encoding::Fixed(size), &[Value::Unsigned(value)]);
    }

    fn bytes(&mut self, bytes: &[u8]);

    /// The bytes of a string, and then a zero.
    fn string(&mut self, text: &str);

    fn zeros(&mut self, count: u64);

    /// Names the file that was compiled, for the symbol table.
    fn source_name(&mut self, name: &str);

    /// Adds a file to the line table. The numbers start at 1 and have no gaps.
    fn source_file(&mut self, number: u32, path: &str);

    /// The instructions that follow come from this line.
    fn source_line(&mut self, line: SourceLine);

    fn frame(&mut self, event: FrameEvent);
}

/// How a [`Value`] is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// In 1, 2, 4 or 8 bytes, in the target's byte order.
    Fixed(u8),
    Uleb128,
    Sleb128,
}

/// A number, or a fixup: a number that is known only once symbols have addresses.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Unsigned(u64),
    Signed(i64),
    /// The address of a symbol, plus an addend.
    Address(Symbol<'a>, i64),
    /// `to - from + addend`.
    Difference {
        to: Symbol<'a>,
        from: Symbol<'a>,
        addend: i64,
    },
    /// The distance from the value's own place to a symbol.
    Relative(Symbol<'a>),
}

impl<'a> Value<'a> {
    pub fn distance(from: impl Into<Symbol<'a>>, to: impl Into<Symbol<'a>>) -> Self {
        Value::Difference { to: to.into(), from: from.into(), addend: 0 }
    }
}

/// A row of the line table.
#[derive(Clone, Copy, Debug)]
pub struct SourceLine {
    /// A number that [`Sink::source_file`] was given.
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// A debugger's breakpoint on the function goes here.
    pub ends_prologue: bool,
}

/// Call frame information. Registers have their DWARF numbers, and the CFA is the canonical frame address.
#[derive(Clone, Copy, Debug)]
pub enum FrameEvent<'a> {
    /// The code of a function starts here.
    Start,
    End,
    /// The routine that handles the function's exceptions. The encoding is one of the `DW_EH_PE` values.
    Personality {
        encoding: u8,
        symbol: Symbol<'a>,
    },
    /// The table that the personality routine reads.
    ExceptionTable {
        encoding: u8,
        symbol: Symbol<'a>,
    },
    /// From here on, the CFA is a register plus an offset.
    Cfa {
        register: u16,
        offset: i64,
    },
    /// The offset of the CFA changes, and its register stays.
    CfaOffset(i64),
    /// The caller's value of a register is stored at an offset from the CFA.
    Saved {
        register: u16,
        offset: i64,
    },
    /// Pushes the current rules on a stack, from which `Restore` pops them.
    Remember,
    Restore,
}
