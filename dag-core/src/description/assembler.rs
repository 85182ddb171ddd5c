//! The dialect of the assembly text.

use serde::{Deserialize, Serialize};

use crate::expr::Expr;
use crate::id::{ClassId, ImmId, OperandId, RegId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub lines: Vec<Vec<Piece>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// A parameter by position, with the width at which to name a register.
    Param(u8, Option<u32>),
    /// A parameter whose `Operand` has one form, a part of that form by position, and the width as for `Param`.
    Part(u8, u8, Option<u32>),
    /// A number; the expression's variables are the parameters by position.
    Computed(Expr),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assembler {
    pub comment: String,
    pub private_prefix: String,
    pub type_prefix: String,
    pub file_start: Template,
    pub function_start: Template,
    pub function_entry: Template,
    pub function_end: Template,
    pub inline_start: Template,
    pub inline_end: Template,
    pub intel_start: Template,
    pub intel_end: Template,
    pub immediate_prefix: String,
    pub absolute_cfi: bool,
    pub function_align: u32,
    pub loop_align: u32,
    /// A letter may have several meanings; the first that suits the operand applies.
    pub constraints: Vec<(String, Constraint)>,
    pub modifiers: Vec<(String, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Constraint {
    Class(ClassId),
    Register(RegId),
    Imm(ImmId),
    Operand(OperandId),
}
