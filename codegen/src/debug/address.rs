//! Addresses in DWARF. None is known until the program is linked, so gimli gets each as a number that stands for a
//! symbol, with an addend, and gives them back as relocations.

use gimli::write::Address;
use llvm_reader::GlobalId;
use output::{Label, Value};

use crate::symbols::Symbols;

/// A place in a function's code: `2n` is where its instruction `n` starts, and `2n - 1` is one byte before that.
pub type Position = u32;

/// Each global has two numbers. The even one stands for its symbol.
pub fn global_address(global: GlobalId, addend: i64) -> Address {
    Address::Symbol { symbol: 2 * global.index(), addend }
}

/// The odd number of a function stands for its code, and then the addend is a position.
pub fn code_address(function: GlobalId, position: Position) -> Address {
    Address::Symbol { symbol: 2 * function.index() + 1, addend: position.into() }
}

/// The label of an odd position follows its instruction, and so lies one byte after the position.
pub fn code_label(function: GlobalId, position: Position) -> Label {
    Label::of_function(function.index(), "at").numbered(position as usize)
}

/// The fixup for an address that one of the functions above made.
pub fn resolve<'a>(symbols: &'a Symbols, symbol: usize, addend: i64) -> Value<'a> {
    let global = GlobalId::new(symbol / 2);
    match symbol % 2 {
        0 => Value::Address(symbols.reference(symbols.global(global)), addend),
        _ => Value::Address(code_label(global, addend as Position).into(), -(addend % 2)),
    }
}
