//! Presents the operands, blocks and symbols of machine IR in the sink's terms.

use llvm_reader::GlobalId;
use machine::mir::{self, BlockId, Function, LocalSymbol, SymbolId};
use output::{Label, Operand, Operands, Symbol};

use super::FunctionWriter;
use crate::symbols::Symbols;

/// Makes the labels of one function.
#[derive(Clone, Copy)]
pub struct Labels(pub GlobalId);

impl Labels {
    #[inline]
    pub fn named(self, stem: &'static str) -> Label {
        Label::of_function(self.0.index(), stem)
    }

    #[inline]
    pub fn block(self, block: BlockId) -> Label {
        self.named("").numbered(block.index())
    }

    /// The constant or jump table at this index among the local symbols.
    pub fn data(self, index: usize) -> Label {
        self.named("data").numbered(index)
    }

    pub fn start(self) -> Label {
        self.named("start")
    }

    pub fn end(self) -> Label {
        self.named("end")
    }
}

/// The operands of an instruction after allocation. Each is converted as the sink asks for it, so none is copied.
pub struct MachineOperands<'a> {
    operands: &'a [mir::Operand],
    labels: Labels,
    function: &'a Function,
    symbols: &'a Symbols<'a>,
    referenced: &'a mut [bool],
}

impl<S> FunctionWriter<'_, S> {
    #[inline]
    pub(super) fn sink_and_operands<'s>(
        &'s mut self,
        operands: &'s [mir::Operand],
    ) -> (&'s mut S, MachineOperands<'s>) {
        let (function, symbols) = (self.listing.function, &self.unit.symbols);
        let referenced = &mut self.buffers.referenced;
        (self.sink, MachineOperands { operands, labels: self.labels, function, symbols, referenced })
    }
}

impl Operands for MachineOperands<'_> {
    #[inline(always)]
    fn get(&self, position: usize) -> Operand {
        match self.operands[position] {
            mir::Operand::Reg(register)
            | mir::Operand::FixedUse(_, register)
            | mir::Operand::FixedDef(_, register) => Operand::Register(register),
            mir::Operand::Imm(value) => Operand::Immediate(value),
            mir::Operand::Symbol { symbol, addend, relocation } => {
                Operand::Symbol { symbol, addend, relocation }
            }
            mir::Operand::Label(block) => Operand::Label(self.labels.block(block)),
            mir::Operand::Condition(condition) => Operand::Condition(condition),
            mir::Operand::Form(form) => Operand::Form(form),
            _ => Operand::Implicit,
        }
    }

    /// Two comparisons are quicker than the jump through a table that `get` makes. A fixed operand fills no parameter.
    #[inline(always)]
    fn number(&self, position: usize) -> Option<i64> {
        match self.operands[position] {
            mir::Operand::Reg(register) => Some(register.0.into()),
            mir::Operand::Imm(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    fn symbol(&mut self, id: SymbolId) -> Symbol<'_> {
        match self.function.local_symbol(id) {
            None => self.symbols.reference(id),
            Some(LocalSymbol::External { name, .. }) => Symbol::named(name),
            Some(_) => {
                let index = (id.0 - Function::FIRST_LOCAL_SYMBOL) as usize;
                self.referenced[index] = true;
                self.labels.data(index).into()
            }
        }
    }
}
