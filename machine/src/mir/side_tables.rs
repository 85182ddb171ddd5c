//! What a function holds beside its code.

use dag_core::description::Template;
use dag_core::id::{BlockId, ClassId, RegId, SlotId, SymbolId, VReg};
use dag_core::ty::Ty;

use super::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Any alignment will do: the frame is realigned if it has to be.
    Local { size: u64, align_log2: u8 },
    /// Bytes above the stack pointer as it was before the call of this function. So 0 is the canonical frame
    /// address and the start of the home area, and a pushed return address lies just below it.
    Incoming { offset: i64 },
    /// Bytes above the stack pointer at a call. See `Function::reserve_outgoing`.
    Outgoing { offset: i64 },
}

/// A symbol that one function brings with it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LocalSymbol {
    /// A library routine or variable that the module doesn't declare.
    External { name: Box<str>, function: bool },
    /// The low `bytes` bytes of `bits`, stored as an integer and aligned to the next power of two.
    Constant { bits: u128, bytes: u8 },
    /// Bytes in the order of memory.
    Bytes { bytes: Box<[u8]>, align_log2: u8 },
    /// An index into `Function::tables`.
    Table(u32),
}

#[derive(Clone, Debug)]
pub struct JumpTable {
    /// The block that jumps through it. Each target is among its edges.
    pub from: BlockId,
    pub targets: Vec<BlockId>,
}

#[derive(Clone, Debug, Default)]
pub struct InlineAsm {
    /// As the IR has it, with `$0`, `${1:k}`, `$$` and the like.
    pub template: String,
    /// For each operand, the width at which a register is named.
    pub bits: Vec<u32>,
    /// For each operand, the class that its constraint names.
    pub classes: Vec<Option<ClassId>>,
    pub clobbers: Vec<RegId>,
    /// The operands that the statement finds outside their own registers.
    pub staged: Vec<StagedOperand>,
    /// The lines that move them before and after it, each with the number of the operand whose register it names.
    pub before: Vec<(Template, usize)>,
    pub after: Vec<(Template, usize)>,
    /// It may call, so the stack has to be aligned.
    pub align_stack: bool,
    pub intel_dialect: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct StagedOperand {
    pub number: usize,
    /// What the statement calls it.
    pub register: Option<RegId>,
}

#[derive(Clone, Debug)]
pub struct LandingPad {
    pub block: BlockId,
    pub cleanup: bool,
    pub clauses: Vec<Clause>,
}

/// Types are numbered by `Function::type_id`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    Catch(u32),
    Filter(Vec<u32>),
}

/// The stack is to be touched as it grows, so that its guard page is never jumped.
#[derive(Clone, Copy, Debug)]
pub struct Probes {
    /// The most bytes between two touches.
    pub step: u64,
    /// What does the touching, unless that is done inline.
    pub routine: Option<SymbolId>,
}

/// Where any block that its definition dominates finds a value. What is cheap to make again takes no register.
#[derive(Clone, Copy, Debug)]
pub enum ValueLocation {
    Register(VReg, Ty),
    Constant(Ty, [u64; 2]),
    /// An address, as an offset from a slot or a symbol.
    Slot(SlotId, i64),
    Symbol(SymbolId, i64),
}

/// What the source asks of a function's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameRequest {
    /// It has no prologue and no epilogue.
    pub naked: bool,
    pub split_stack: bool,
    /// The stack pointer is to be realigned on entry, to at least this.
    pub realign: Option<u64>,
    /// What the stack pointer is a multiple of at calls, where that isn't the target's usual.
    pub call_align: Option<u64>,
    pub frame_pointer: FramePointerUse,
}

/// What becomes of the frame pointer's register where the frame can do without it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FramePointerUse {
    /// It is allocated like any other.
    #[default]
    Allocated,
    /// It keeps the caller's value.
    Reserved,
    /// It points to the frame of a function that makes a call. In a leaf it is reserved, or else allocated.
    NonLeaf { reserved: bool },
    /// It points to the frame.
    Always,
}

/// What became of the IR. It is filled only for a function that has debug records.
#[derive(Debug, Default)]
pub struct SourceMap {
    /// For each IR instruction, the block that was open as it was reached.
    pub blocks: Vec<Option<BlockId>>,
    /// For each IR local, its `parts`. One that was folded away is `None`.
    pub locals: Vec<Run>,
    pub parts: Vec<Option<ValueLocation>>,
}
