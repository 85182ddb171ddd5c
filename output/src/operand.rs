//! What fills the holes of instructions, of templates and of inline assembly.

use std::borrow::Cow;

use dag_core::id::{ConditionId, FormId, RegId, RelocationId, SymbolId};

use crate::{Label, Symbol};

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(RegId),
    /// The value is sign-extended from its type.
    Immediate(i64),
    /// [`Operands::symbol`] says which symbol the id stands for.
    Symbol {
        symbol: SymbolId,
        addend: i64,
        relocation: Option<RelocationId>,
    },
    Label(Label),
    Condition(ConditionId),
    /// The operands that follow it are its parts.
    Form(FormId),
    /// It holds the place of a parameter that the instruction doesn't spell out, such as the flags.
    Implicit,
}

/// The operands of one instruction, in the order of its parameters. A sink asks for them one at a time, so that they
/// can stay where the caller keeps them.
pub trait Operands {
    fn get(&self, position: usize) -> Operand;

    /// The value of an immediate, or the id of a register.
    fn number(&self, position: usize) -> Option<i64>;

    /// A sink calls this only for the symbols that its output refers to.
    fn symbol(&mut self, id: SymbolId) -> Symbol<'_>;
}

/// The value of a parameter of a template that is no instruction's.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Symbol(Symbol<'a>),
    /// A symbol plus an addend.
    Offset(Symbol<'a>, i64),
    Number(i64),
    /// The register is named at this width, unless the template states another.
    Register {
        register: RegId,
        bits: u32,
    },
}

/// A part of a statement of inline assembly.
#[derive(Clone, Debug)]
pub enum Fragment<'a> {
    Text(Cow<'a, str>),
    Number(i128),
    Register {
        register: RegId,
        bits: u32,
    },
    /// The operand at this position, written as an instruction would have it.
    Operand(usize),
}
