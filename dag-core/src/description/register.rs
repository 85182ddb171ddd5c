//! Registers, and the state that is never allocated.

use serde::{Deserialize, Serialize};

use super::Template;
use crate::expr::Expr;
use crate::id::{ConditionId, InstId, RegId, StateId};
use crate::packed::Packed;
use crate::rule::{Meaning, Origin};
use crate::ty::Ty;

/// The most banks of registers that a target may have. The allocator keeps a word for each in a set of registers.
pub const MAX_BANKS: usize = 8;

/// The most single registers in a bank that has pairs. The other half of the allocator's word stands for the pairs.
pub const MAX_HALVES: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Register {
    pub name: String,
    /// Widths and names, narrowest first. A lone name has width 0.
    pub asm: Vec<(u32, String)>,
    /// Further names by which inline assembly knows it.
    pub aliases: Vec<String>,
    /// The registers that lie inside it.
    pub parts: Vec<RegId>,
    /// One number for each piece, lowest address first.
    pub dwarf: Vec<u16>,
    pub constant: Option<i128>,
    /// Absent for a reserved register.
    pub bank: Option<u8>,
    /// The allocated pair that it is a half of.
    pub pair: Option<RegId>,
    /// Instructions can write it, so it holds its `constant` only because programs put that back.
    pub is_writable: bool,
    /// In a function where this is false, it is reserved too.
    pub guard: Option<Expr>,
}

impl Register {
    /// The value that it has whatever is written to it.
    pub fn wired(&self) -> Option<i128> {
        self.constant.filter(|_| !self.is_writable)
    }

    /// The name at the narrowest width that has `bits`, or else the widest.
    pub fn asm_at(&self, bits: u32) -> &str {
        self.name_at(bits).map_or(&self.name, |(_, text)| text)
    }

    /// The width that that name is for.
    #[inline]
    pub fn width_at(&self, bits: u32) -> u32 {
        self.name_at(bits).map_or(0, |&(width, _)| width)
    }

    #[inline]
    fn name_at(&self, bits: u32) -> Option<&(u32, String)> {
        self.asm.iter().find(|(width, _)| *width >= bits).or(self.asm.last())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegClass {
    pub name: String,
    pub origin: Origin,
    pub types: Vec<Ty>,
    /// By default, those of its widest type.
    pub bits: u32,
    pub order: Vec<RegId>,
    pub bank: u8,
    /// It has only some of its bank's registers. Operands ask for such a class, but no value is confined to it.
    pub is_partial: bool,
    /// Each of its registers is two of its bank's single ones, which are its `parts`, the low half first.
    pub holds_pairs: bool,
    /// The registers with a `constant` that an operand of this class can name.
    pub constants: Vec<RegId>,
    /// One register result and one register input.
    pub copy: InstId,
    /// Its inputs are a register and the operand of one of the frame's forms, in either order.
    pub spill: InstId,
    pub reload: InstId,
    /// Once the class has been used, this runs before each call or return that passes none of its values.
    pub release: Option<InstId>,
    pub zeroes_upper: bool,
    /// The rest of the register always holds copies of the sign, and instructions may rely on that.
    pub sign_extended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub name: String,
    pub fields: Vec<(String, Ty)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub name: String,
    pub origin: Origin,
    pub state: StateId,
    pub asm: String,
    /// Its inputs are the state's fields.
    pub sem: Packed<Meaning>,
    pub inverse: ConditionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryValue {
    pub name: String,
    pub register: RegId,
    pub ty: Ty,
    pub asm: Template,
    /// It differs between threads that run in step.
    pub divergent: bool,
}

pub(super) fn units(registers: &[Register], register: RegId) -> smallvec::SmallVec<[RegId; 4]> {
    match &registers[register.index()].parts[..] {
        [] => smallvec::smallvec![register],
        parts => parts.iter().flat_map(|&part| units(registers, part)).collect(),
    }
}

/// Whether two of `registers` share a unit.
pub fn overlap(registers: &[Register], a: RegId, b: RegId) -> bool {
    let own = units(registers, a);
    units(registers, b).iter().any(|unit| own.contains(unit))
}
