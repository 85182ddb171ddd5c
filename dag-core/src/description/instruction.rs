//! Instructions and their operands.

use serde::{Deserialize, Serialize};

use super::{Description, Piece, Template};
use crate::expr::Expr;
use crate::id::{ClassId, FormId, ImmId, InstId, OperandId, RegId, StateId};
use crate::op::Op;
use crate::rule::{Meaning, Origin};
use crate::ty::Ty;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imm {
    pub name: String,
    pub ty: Ty,
    /// Over local 0, the constant read as signed.
    pub accepts: Expr,
    pub print: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub name: String,
    pub ty: Ty,
    /// Its one parameter is the symbol, with its addend.
    pub asm: Template,
    pub sem: Meaning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    pub name: String,
    pub origin: Origin,
    pub ty: Ty,
    pub forms: Vec<FormId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub name: String,
    pub origin: Origin,
    pub operand: OperandId,
    pub parts: Vec<Param>,
    pub asm: Template,
    pub sem: Meaning,
    pub cost: u32,
}

/// An operation that the target declares with `Node`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Custom {
    pub name: String,
    pub origin: Origin,
    pub results: Vec<Ty>,
    /// An input with an `Imm` is always a constant that it accepts.
    pub ins: Vec<(Ty, Option<ImmId>)>,
    pub sem: Meaning,
    /// The whole name of the intrinsic function whose calls become this node.
    pub intrinsic: Option<String>,
    /// Whether its results differ between threads that run in step. Unless stated, they do if an operand's do.
    pub divergent: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
    pub ty: Ty,
    pub fixed: Option<RegId>,
    /// Of a result: the position in `ins` of the register that it overwrites.
    pub tied: Option<u8>,
    pub early: bool,
}

impl Param {
    /// One that is neither fixed, tied nor early.
    pub fn plain(name: &str, kind: ParamKind, ty: Ty) -> Param {
        Param { name: name.to_owned(), kind, ty, fixed: None, tied: None, early: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParamKind {
    Register(ClassId),
    State(StateId),
    Imm(ImmId),
    Operand(OperandId),
    Symbol,
    Label,
    Condition,
}

/// What an instruction does to the flow of control, as its `sem` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    Continues,
    Jump,
    Branch,
    IndirectJump,
    Call,
    TailCall,
    Return,
    Trap,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    pub name: String,
    pub origin: Origin,
    pub outs: Vec<Param>,
    pub ins: Vec<Param>,
    pub temps: Vec<Param>,
    /// Its parameters are `outs`, `ins` and `temps`, in that order.
    pub asm: Template,
    pub sem: Meaning,
    pub clobbers: Vec<RegId>,
    /// It calls a routine: it also clobbers what the C convention doesn't save, and the function is no leaf.
    pub calls: bool,
    /// A bit for each state that it writes, as a result or by clobbering it.
    pub writes_states: u32,
    pub reads_memory: bool,
    /// It writes memory, is atomic, transfers control or has no results: it keeps its place among effects.
    pub has_effect: bool,
    pub control: Control,
    pub cost: u32,
    /// Without its delay slot.
    pub size: u32,
    pub delay_slot: bool,
    pub inverse: Option<InstId>,
    pub range: Option<u64>,
    pub untied: Option<InstId>,
    pub trusted: Option<String>,
    pub guard: Option<Expr>,
    /// The intrinsic or library routine whose calls become this instruction.
    pub implements: Option<String>,
    /// What executes it, in a finisher's own terms.
    pub unit: String,
}

impl Inst {
    /// Whether result `out` clears the rest of its register. One that is only ever named at a narrower width,
    /// or not written at all, keeps its upper bits.
    pub fn zeroes_upper(&self, description: &Description, out: usize) -> bool {
        let ParamKind::Register(class) = self.outs[out].kind else { return false };
        let class = &description[class];
        let tied = self.outs[out].tied.map(|input| self.outs.len() + usize::from(input));
        let widths = self.asm.lines.iter().flatten().filter_map(|piece| match *piece {
            Piece::Param(at, bits) if usize::from(at) == out || Some(usize::from(at)) == tied => {
                Some(bits.unwrap_or(class.bits))
            }
            _ => None,
        });
        // An implicit result may be written only on some paths, as that of a compare-and-swap is.
        let implicit = self.outs[out].fixed.is_some() && !self.has_effect && !self.asm.lines.is_empty();
        // An unknown result may be the register's old contents, as that of a scan for a bit that isn't there is.
        let written = widths.reduce(|_, last| last).map_or(implicit, |bits| bits == class.bits);
        class.zeroes_upper && self.outs[out].ty.bits() == class.bits && written && !self.sem.uses(Op::Unknown)
    }

    pub fn params(&self) -> impl Iterator<Item = &Param> {
        self.outs.iter().chain(&self.ins).chain(&self.temps)
    }
}
