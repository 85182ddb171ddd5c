//! Machine IR: a function as the target's instructions over virtual registers, in SSA form.
//!
//! Blocks may be made and filled in any order, but one at a time. Block 0 is the entry, starts with
//! [`Opcode::Entry`] and has no predecessor. A block ends with any number of conditional branches and then a
//! jump, a return, a tail call or [`Opcode::Unreachable`]; nothing after its first branch defines a register.
//! Blocks that the entry doesn't reach are dropped, and needn't be filled.

mod function;
mod instruction;
mod line;
mod side_tables;

pub use dag_core::id::{BlockId, SlotId, SymbolId, VReg};

pub use self::{function::*, instruction::*, line::*, side_tables::*};
