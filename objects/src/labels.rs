//! Finds the symbol of a draft for each of the compiler's names and labels.

use assembly::{Emitter, SymbolId, Value};
use output::{Label, Operand, Operands, Symbol};

use crate::draft::Draft;

/// Most labels are those of blocks, which no other part of the file refers to, so they are kept apart.
#[derive(Default)]
pub struct Labels {
    /// The function whose blocks were last mentioned.
    function: Option<u32>,
    blocks: Vec<Option<SymbolId>>,
}

impl Labels {
    #[inline]
    pub fn id(&mut self, draft: &mut Draft, symbol: Symbol) -> SymbolId {
        match symbol {
            Symbol::Named { text, .. } => draft.symbol(text),
            Symbol::Label(Label { function, stem: "", number: Some(number) }) => {
                if std::mem::replace(&mut self.function, function) != function {
                    self.blocks.clear();
                }
                if self.blocks.len() <= number as usize {
                    self.blocks.resize((number as usize + 1).next_power_of_two(), None);
                }
                *self.blocks[number as usize].get_or_insert_with(|| draft.temporary())
            }
            Symbol::Label(label) => draft.symbols.labelled(label, draft.site),
        }
    }

    /// The value of an operand that is a symbol or a label.
    #[inline]
    pub fn address(&mut self, draft: &mut Draft, operands: &mut impl Operands, position: usize) -> Value {
        match operands.get(position) {
            Operand::Symbol { symbol, addend, .. } => {
                Value::address(self.id(draft, operands.symbol(symbol)), addend)
            }
            Operand::Label(label) => Value::address(self.id(draft, label.into()), 0),
            _ => unreachable!("a plan has no hole for any other operand"),
        }
    }
}
