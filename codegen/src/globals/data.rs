//! The contents of a constant, laid out in memory.

use machine::mir::SymbolId;
use output::{Argument, Encoding, Sink, Value};

use crate::Unit;

/// A constant is laid out before any of it is written, because its contents decide which section it goes in.
#[derive(Default)]
pub struct Data<'a> {
    items: Vec<Item<'a>>,
}

/// Sizes are in bytes. Only `Zeros` is all zero.
pub(super) enum Item<'a> {
    Zeros(u64),
    Bytes(&'a [u8]),
    Integer {
        size: u8,
        value: u64,
    },
    /// `plus - minus + addend`.
    Fixup {
        size: u8,
        plus: SymbolId,
        minus: Option<SymbolId>,
        addend: i64,
    },
    /// The description's `plt_entry`: the distance from here to a local stub for the function, plus an addend.
    StubDistance {
        function: SymbolId,
        addend: i64,
    },
}

/// Whether a pointer to the symbol isn't simply its value.
pub(super) fn is_code_pointer(unit: &Unit, symbol: SymbolId) -> bool {
    !unit.description.assembler.code_pointer.lines.is_empty() && unit.symbols.is_code(symbol)
}

impl<'a> Data<'a> {
    pub(super) fn push(&mut self, item: Item<'a>) {
        match (self.items.last_mut(), item) {
            (_, Item::Zeros(0)) => {}
            (Some(Item::Zeros(count)), Item::Zeros(more)) => *count += more,
            (_, item) => self.items.push(item),
        }
    }

    pub fn is_all_zero(&self) -> bool {
        matches!(self.items[..], [] | [Item::Zeros(_)])
    }

    pub fn holds_address(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Fixup { .. } | Item::StubDistance { .. }))
    }

    pub fn write(&self, unit: &Unit, sink: &mut impl Sink) {
        let symbols = &unit.symbols;
        for item in &self.items {
            match *item {
                Item::Zeros(count) => sink.zeros(count),
                Item::Bytes(bytes) => sink.bytes(bytes),
                Item::Integer { size, value } => sink.integer(size, value),
                Item::Fixup { plus, minus: None, addend, .. } if is_code_pointer(unit, plus) => {
                    let target = match addend {
                        0 => Argument::Symbol(symbols.reference(plus)),
                        _ => Argument::Offset(symbols.reference(plus), addend),
                    };
                    sink.template(&unit.description.assembler.code_pointer, &[target]);
                }
                Item::Fixup { size, plus, minus, addend } => {
                    let to = symbols.reference(plus);
                    let value = match minus {
                        Some(minus) => Value::Difference { to, from: symbols.reference(minus), addend },
                        None => Value::Address(to, addend),
                    };
                    sink.data(Encoding::Fixed(size), &[value]);
                }
                Item::StubDistance { function, addend } => {
                    let target = Argument::Offset(symbols.reference(function), addend);
                    sink.template(&unit.description.assembler.plt_entry, &[target]);
                }
            }
        }
    }
}
