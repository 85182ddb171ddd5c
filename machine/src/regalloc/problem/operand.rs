//! The values that the allocator places, and what an instruction demands of each.

use dag_core::id::ClassId;

use crate::register::{BankId, MAX_BANKS};

/// A virtual register that is still in use. These are numbered densely, and each carries its bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    pub const NONE: Value = Value(u32::MAX);

    #[inline]
    pub fn new(index: usize, bank: BankId) -> Value {
        Value((index * MAX_BANKS + bank.index()) as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize / MAX_BANKS
    }

    #[inline]
    pub fn bank(self) -> BankId {
        BankId::new(self.0 as usize % MAX_BANKS)
    }
}

/// How much of a register a value takes, and the class whose instructions move that much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Width {
    pub bytes: u8,
    pub bits: u16,
    pub class: ClassId,
    pub is_pair: bool,
    /// The size of its spill slot, in `Problem::spill_unit`s.
    pub units: u8,
    pub bank: BankId,
}

impl Width {
    pub fn units(self) -> usize {
        self.units.into()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    /// The instruction that it belongs to, so that an analysis can go through a block's operands in one loop.
    pub inst: u32,
    pub constraint: Constraint,
    pub access: Access,
    pub timing: Timing,
}

impl Operand {
    #[inline]
    pub fn is_use(self) -> bool {
        self.access == Access::Use
    }

    #[inline]
    pub fn is_late(self) -> bool {
        self.timing == Timing::Late
    }

    /// The number, in its bank, of the register that it must be in.
    #[inline]
    pub fn fixed(self) -> Option<u8> {
        if let Constraint::Fixed(number) = self.constraint { Some(number) } else { None }
    }
}

/// Where an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Register,
    /// A register or a spill slot. At most one operand of an instruction is in a slot.
    RegisterOrSlot,
    /// The register with this number in the value's bank.
    Fixed(u8),
    /// The register of the input at this place among the instruction's operands.
    Tied(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Use,
    Def,
}

/// An instruction usually reads early and writes late, so a result may take the register of an input. A result that is
/// early shares a register with no input, and an input that is late shares one with no result and no clobber.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Early,
    Late,
}
