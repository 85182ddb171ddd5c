//! What the finisher asks of the description about an operation.

use dag_core::id::InstId;

use super::code::{Action, ID_REGISTERS, Input, Op, Var};
use crate::isa::{Isa, Unit};
use crate::listing::{REGISTERS, Source};
use crate::simulate::{Memory, Space, evaluate};

/// The description, with the instructions that the finisher makes itself.
pub struct Machine<'a> {
    pub isa: Isa<'a>,
    pub mov: InstId,
    pub add: InstId,
    pub and: InstId,
    pub set_address: InstId,
    pub if_equal: InstId,
    pub if_unequal: InstId,
}

impl<'a> Machine<'a> {
    pub fn new(isa: Isa<'a>) -> Result<Self, String> {
        let find = |mnemonic| {
            isa.find(mnemonic).ok_or_else(|| format!("the finisher needs an instruction `{mnemonic}`"))
        };
        Ok(Machine {
            mov: find("MOV")?,
            add: find("ADD_INT")?,
            and: find("AND_INT")?,
            set_address: find("MOVA_INT")?,
            if_equal: find("PRED_SETE_INT")?,
            if_unequal: find("PRED_SETNE_INT")?,
            isa,
        })
    }

    pub fn unit(&self, op: &Op) -> Unit {
        match op.action {
            Action::Alu(opcode) => self.isa[opcode].unit,
            Action::Fetch { .. } => Unit::Fetch,
            Action::Write { .. } => Unit::Write,
        }
    }

    /// It does nothing but compute its result.
    pub fn is_pure(&self, op: &Op) -> bool {
        !op.results.is_empty()
            && matches!(self.unit(op), Unit::AnySlot | Unit::Vector | Unit::Trans | Unit::Reduction)
    }

    /// The word of private memory that it accesses, if that is known.
    pub fn private_word(&self, op: &Op) -> Option<u32> {
        match op.sources.first()?.place {
            Input::Bits(word @ ID_REGISTERS..REGISTERS) if self.unit(op) == Unit::Indexed => Some(word),
            _ => None,
        }
    }

    /// The result of an integer operation whose sources have these values.
    pub fn evaluate(&self, op: &Op, sources: &[u32]) -> Option<u32> {
        let (Action::Alu(opcode), description) = (op.action, self.isa.description) else { return None };
        if !self.is_pure(op) || description[opcode].params().any(|param| param.ty.is_float()) {
            return None;
        }
        evaluate(description, opcode, sources, &mut Memory::default(), Space::Global).ok()
    }

    pub fn copy(&self, to: Var, from: Input) -> Op {
        Op::alu(self.mov, Some(to), [from])
    }

    /// What `op` copies unchanged, if that is all it does.
    pub fn copied(&self, op: &Op) -> Option<Input> {
        let Action::Alu(opcode) = op.action else { return None };
        match op.sources[..] {
            [Source { place, neg: false, abs: false }]
                if self.isa[opcode].mnemonic == self.isa[self.mov].mnemonic =>
            {
                Some(place)
            }
            [a, b] if opcode == self.add && b.place == Input::Bits(0) => Some(a.place),
            [a, b] if opcode == self.add && a.place == Input::Bits(0) => Some(b.place),
            _ => None,
        }
    }
}
