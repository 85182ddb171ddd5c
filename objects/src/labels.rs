//! Finds the symbol of a draft for each of the compiler's names and labels.

use assembly::plan::Shape;
use assembly::{Emitter, SymbolId, Value, recipe};
use dag_core::id;
use output::{Label, Operand, Operands, Symbol};

use crate::draft::Draft;

/// The table of blocks starts with room for so many, which most functions don't exceed.
const FEW_BLOCKS: usize = 32;

/// Most labels are those of blocks, which no other part of the file refers to, so they are kept apart.
#[derive(Default)]
pub struct Labels {
    /// The function whose blocks were last mentioned.
    function: Option<u32>,
    blocks: Vec<Option<SymbolId>>,
}

impl Labels {
    #[inline]
    fn of_operand(&mut self, draft: &mut Draft, operands: &mut impl Operands, id: id::SymbolId) -> SymbolId {
        draft.symbols.listed(id.index(), draft.site).unwrap_or_else(|| self.id(draft, operands.symbol(id)))
    }

    #[inline]
    fn of_block(&mut self, draft: &mut Draft, function: Option<u32>, number: usize) -> SymbolId {
        if self.function != function || self.blocks.len() <= number {
            self.make_room(function, number);
        }
        *self.blocks[number].get_or_insert_with(|| draft.temporary())
    }

    #[inline(never)]
    fn make_room(&mut self, function: Option<u32>, number: usize) {
        if std::mem::replace(&mut self.function, function) != function {
            self.blocks.clear();
        }
        self.blocks.resize((number + 1).max(FEW_BLOCKS).next_power_of_two(), None);
    }

    #[inline(always)]
    pub fn id(&mut self, draft: &mut Draft, symbol: Symbol) -> SymbolId {
        match symbol {
            Symbol::Named { text, id, .. } => id
                .and_then(|id| draft.symbols.listed(id.index(), draft.site))
                .unwrap_or_else(|| draft.symbol(text)),
            Symbol::Label(Label { function, stem: "", number: Some(number) }) => {
                self.of_block(draft, function, number as usize)
            }
            Symbol::Label(label) => draft.symbols.labelled(label, draft.site),
        }
    }
}

/// An instruction's operands, as its recipes and its plan ask for them.
pub struct Given<'g, O> {
    pub operands: &'g mut O,
    pub labels: &'g mut Labels,
}

impl<O: Operands> recipe::Operands<Draft<'_>> for Given<'_, O> {
    #[inline(always)]
    fn shape(&self, position: usize) -> Shape {
        match self.operands.get(position) {
            Operand::Form(form) => Shape::Form(form),
            Operand::Condition(condition) => Shape::Condition(condition),
            Operand::Symbol { relocation: Some(relocation), .. } => Shape::Relocated(relocation),
            _ => Shape::Plain,
        }
    }

    #[inline(always)]
    fn number(&self, position: usize) -> Option<i64> {
        self.operands.number(position)
    }

    #[inline(always)]
    fn address(&mut self, position: usize, draft: &mut Draft) -> Option<Value> {
        match self.operands.get(position) {
            Operand::Symbol { symbol, addend, .. } => {
                Some(Value::address(self.labels.of_operand(draft, self.operands, symbol), addend))
            }
            Operand::Label(label) => Some(Value::address(self.labels.id(draft, label.into()), 0)),
            _ => None,
        }
    }
}
