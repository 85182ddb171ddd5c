//! Instructions and their operands.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Description, Template};
use crate::expr::Expr;
use crate::id::{ClassId, FormId, ImmId, InstId, OperandId, RegId, StateId};
use crate::op::Op;
use crate::packed::Packed;
use crate::rule::{Meaning, Origin};
use crate::ty::Ty;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imm {
    pub name: String,
    pub ty: Ty,
    /// Whether a constant fits. Local 0 of the expression is the constant, read as signed.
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
    pub sem: Packed<Meaning>,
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
    /// Intrinsics that do the same to vectors with other lanes, or to each piece of longer ones.
    pub also: Vec<String>,
    /// It loads or stores the lanes in which a mask is negative, and so serves the generic masked accesses.
    pub is_masked_access: bool,
    /// Whether its results differ between threads that run in step. Unless stated, they do if an operand's do.
    pub divergent: Option<bool>,
    pub effect: Effect,
    /// It reads memory that can change.
    pub reads_memory: bool,
}

impl Custom {
    /// The type of its mask and of its lanes, if it has the operands of a masked load or store.
    pub fn masked_type(&self, pointer: Ty) -> Option<Ty> {
        let (([(address, None), (mask, None)], [lanes])
        | ([(address, None), (mask, None), (lanes, None)], [])) = (&self.ins[..], &self.results[..])
        else {
            return None;
        };
        (*address == pointer && mask == lanes && mask.is_int() && mask.is_vector()).then_some(*mask)
    }
}

/// Whether a `Node` keeps its place among the effects, and so is never shared, dropped or repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    No,
    /// It is an intrinsic whose `sem` leaves something unknown. Only a call that says so has no effect.
    Presumed,
    Yes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
    pub ty: Ty,
    pub fixed: Option<RegId>,
    /// For a result, the position in `ins` of the register that it overwrites.
    pub tied: Option<u8>,
    pub early: bool,
}

impl Param {
    /// A parameter that is neither fixed, tied nor early.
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

impl Control {
    #[inline]
    pub fn may_leave_block(self) -> bool {
        !matches!(self, Control::Continues | Control::Call | Control::Trap)
    }
}

/// One line of an instruction's template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    /// The number of the local label that starts the line, as in `1:`.
    pub label: Option<u32>,
    pub kind: StatementKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StatementKind {
    Instruction,
    /// A line for the assembler, such as `.reloc` or `.word`.
    Directive,
    /// Nothing, or nothing but a label.
    Empty,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    pub name: String,
    pub origin: Origin,
    pub outs: Vec<Param>,
    pub ins: Vec<Param>,
    pub temps: Vec<Param>,
    /// Its parameters are `outs`, `ins` and `temps`, in that order.
    pub asm: Packed<Template>,
    /// What each line of `asm` is.
    pub statements: SmallVec<[Statement; 2]>,
    /// A bit for each result that `asm` always writes at the full width of its class.
    pub whole_register_writes: u32,
    pub sem: Packed<Meaning>,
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
    /// Its size in bytes, without its delay slot.
    pub size: u32,
    pub delay_slot: bool,
    /// The next instruction must not be one that jumps.
    pub forbidden_slot: bool,
    /// The same jump without a delay slot.
    pub undelayed: Option<InstId>,
    /// The instruction that takes its place in every function where that one's guard holds.
    pub superseded_by: Option<InstId>,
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
    /// Whether result `out` clears the bits of its register that lie above its class.
    pub fn zeroes_upper(&self, description: &Description, out: usize) -> bool {
        let ParamKind::Register(class) = self.outs[out].kind else { return false };
        let class = &description[class];
        let is_written = self.whole_register_writes & 1 << out != 0 && self.outs[out].ty.bits() == class.bits;
        // An unknown result may be the register's old contents, as when a bit scan finds no bit.
        class.zeroes_upper && is_written && !self.sem.uses(Op::Unknown)
    }

    /// Whether it is one machine instruction, as what fills a delay slot must be. A lone directive counts as one,
    /// since that is how an instruction is written that the assembler doesn't know.
    pub fn is_single_instruction(&self) -> bool {
        matches!(self.statements[..], [only] if only.kind != StatementKind::Empty)
    }

    #[inline]
    pub fn param_count(&self) -> usize {
        self.outs.len() + self.ins.len() + self.temps.len()
    }

    pub fn params(&self) -> impl Iterator<Item = &Param> {
        self.outs.iter().chain(&self.ins).chain(&self.temps)
    }
}
