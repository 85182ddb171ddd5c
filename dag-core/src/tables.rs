//! The compiled form of a target's rules.
//!
//! Matching runs the steps of one tree. A step that passes goes on to the next one, and one that fails jumps, so rules that
//! start alike share their first steps. Steps keep the parts of a pattern in the numbered slots of a frame, with
//! the root in slot 0. The rule that is accepted makes its result by running its actions on a stack.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::attrs::Flags;
use crate::expr::Expr;
use crate::id::{ClassId, ConditionId, RegId, RuleId, VarId};
use crate::joint::Joint;
use crate::key::Key;
use crate::op::Op;
use crate::packed::PackedList;
use crate::trees::Trees;
pub use crate::trees::{FAIL, Step, Test};
use crate::ty::Ty;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    /// Each has the rules of one phase for one operation.
    #[serde(skip)]
    pub trees: Trees,
    #[serde(skip)]
    pub outcomes: PackedList<Outcome>,
    /// Their variables are made by [`slot_variable`].
    #[serde(skip)]
    pub exprs: PackedList<Expr>,
    pub result_types: Vec<SmallVec<[Ty; 2]>>,
    pub routines: Vec<String>,
    #[serde(skip)]
    pub rules: PackedList<RuleName>,
    pub files: Vec<String>,
    /// The slots, and the computed numbers, that any one rule may need.
    pub frame_size: u16,

    pub early: Entries,
    pub late: Entries,
    /// The combines of `late` that aren't in `early`.
    pub only_late: Entries,
    /// The patterns of one node, which keep it from being lowered.
    pub accept: Entries,
    pub lower: Entries,
    pub select: Entries,
    pub operands: Vec<Entries>,
    /// By the [`op_index`] of their anchors, and empty if the target has none.
    pub joints: Vec<Vec<Joint>>,
    /// By [`op_index`].
    #[serde(skip)]
    pub support: PackedList<Vec<Support>>,
}

/// The tree for each operation, by [`op_index`]. Those past the end of the list get `otherwise`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    pub by_op: Vec<u32>,
    pub otherwise: u32,
}

impl Default for Entries {
    fn default() -> Self {
        Entries { by_op: Vec::new(), otherwise: FAIL }
    }
}

impl Entries {
    #[inline]
    pub fn start(&self, op: Op) -> u32 {
        self.start_at(op.index())
    }

    /// The same from [`Op::index`], which a node keeps.
    #[inline]
    pub(crate) fn start_at(&self, index: u32) -> u32 {
        self.by_op.get(index as usize).copied().unwrap_or(self.otherwise)
    }
}

/// Numbers the operations that a pattern can name.
#[inline]
pub fn op_index(op: Op) -> Option<usize> {
    Some(op.index()).filter(|&index| index < Op::FIRST_ENTRY_VALUE).map(|index| index as usize)
}

/// Names a slot in an expression. A constant gives all of its bits if `whole`, and otherwise one lane.
pub fn slot_variable(slot: u16, whole: bool) -> VarId {
    VarId(slot << 1 | u16::from(whole))
}

/// The reverse of [`slot_variable`].
#[inline]
pub fn variable_slot(var: VarId) -> (u16, bool) {
    (var.0 >> 1, var.0 & 1 != 0)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleName {
    pub name: String,
    /// A position in `files`.
    pub file: u16,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Support {
    pub key: Key,
    /// A pattern takes it as it is. Otherwise it is lowered.
    pub covered: bool,
    /// An expression over features and `pic`.
    pub condition: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outcome {
    pub rule: RuleId,
    /// They leave the results on the stack.
    pub actions: Vec<Action>,
    /// The pattern is a lone value.
    pub takes_any_value: bool,
}

/// Each pushes a value unless stated. A `u16` is a slot or a computed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Action {
    Slot(u16),
    /// What the `match` rule that took this slot makes.
    Operand(u16),
    /// The constant in a slot, or one of its lanes, as an immediate.
    SlotImmediate {
        slot: u16,
        ty: Ty,
        whole: bool,
    },
    Const {
        number: u16,
        ty: Ty,
        whole: bool,
    },
    Immediate {
        number: u16,
        ty: Ty,
    },
    Symbol {
        slot: u16,
        addend: Option<u16>,
    },
    Register(Ty, RegId),
    Condition(ConditionId),
    /// Replaces the top value by a `constant` register, if one can stand for it in this class.
    ConstantRegister(ClassId),
    /// Replaces the top `arity` values by one result of a new node, or by none.
    /// Its results are one of the `result_types`.
    Node {
        key: Key,
        flags: Flags,
        arity: u8,
        results: u16,
        taken: Option<u8>,
    },
    /// The same for a call of one of the `routines`.
    Runtime {
        routine: u16,
        ty: Ty,
        arity: u8,
    },
    /// Gives the next name to a result of the last node made.
    NameResult(u8),
    /// Pops a value and gives it the next name.
    Name,
    Named(u16),
}
