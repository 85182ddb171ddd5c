//! Presents the operands, blocks and symbols of machine IR in the sink's terms.

use llvm_reader::GlobalId;
use machine::mir::{self, BlockId, Function, LocalSymbol, SymbolId};
use output::{Fingerprint, Label, Operand, Operands, Symbol};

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

    /// The first word has ten bits for each operand that is an id, and the second 32 for each immediate. The
    /// instruction and its forms say which operands are which, except that a symbol may stand for an immediate.
    #[inline(always)]
    fn fingerprint(&self) -> Option<Fingerprint> {
        const ID_BITS: u32 = 10;
        const SYMBOL: usize = 1 << (ID_BITS - 1);
        let (mut ids, mut numbers, mut symbol, mut spilled) = (1_u64, 0_u64, None, 0);
        for (position, operand) in self.operands.iter().enumerate() {
            let id = match *operand {
                mir::Operand::Reg(register) => register.index(),
                mir::Operand::Imm(value) => {
                    let zigzag = (value << 1 ^ value >> 63) as u64;
                    spilled |= (zigzag | numbers) >> 32;
                    numbers = numbers << 32 | zigzag;
                    continue;
                }
                mir::Operand::Form(form) => form.index(),
                mir::Operand::Condition(condition) => condition.index(),
                mir::Operand::Label(_) | mir::Operand::Symbol { .. } => {
                    let relocation = if let mir::Operand::Symbol { relocation: Some(id), .. } = *operand {
                        id.index() + 1
                    } else {
                        0
                    };
                    (symbol.replace(position as u8).is_none() && position < 8 && relocation < SYMBOL / 8)
                        .then_some(())?;
                    spilled |= ids >> (u64::BITS - ID_BITS);
                    ids = ids << ID_BITS | (SYMBOL | relocation << 3 | position) as u64;
                    continue;
                }
                _ => continue,
            };
            spilled |= ids >> (u64::BITS - ID_BITS) | (id / SYMBOL) as u64;
            ids = ids << ID_BITS | id as u64;
        }
        (spilled == 0).then_some(Fingerprint { words: [ids, numbers], symbol })
    }

    #[inline]
    fn is_file_wide(&self, id: SymbolId) -> bool {
        id.0 < Function::FIRST_LOCAL_SYMBOL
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
