//! Nodes, and the names of their results.

use std::cell::Cell;
use std::fmt;

use super::known::Cached;
use crate::attrs::Flags;
use crate::description::{Custom, Effect};
use crate::id::{BlockId, ConditionId, RegId, SlotId, SymbolId, VReg};
use crate::key::Key;
use crate::op::Op;
use crate::ty::Ty;

crate::id! {
    NodeId(u32);
    /// The time between two effects.
    Epoch(u32);
}

pub(super) const NONE: u32 = u32::MAX;

/// One result of a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(super) u32);

impl Value {
    const RESULT_BITS: u32 = 6;
    pub const MAX_RESULTS: usize = 1 << Value::RESULT_BITS;
    pub const MAX_NODES: usize = 1 << (32 - Value::RESULT_BITS);

    #[inline]
    pub fn node(self) -> NodeId {
        NodeId(self.0 >> Value::RESULT_BITS)
    }

    #[inline]
    pub fn result(self) -> usize {
        self.0 as usize % Value::MAX_RESULTS
    }
}

impl NodeId {
    #[inline]
    pub const fn result(self, index: usize) -> Value {
        debug_assert!(index < Value::MAX_RESULTS);
        Value(self.0 << Value::RESULT_BITS | index as u32)
    }

    /// Its first result.
    #[inline]
    pub const fn value(self) -> Value {
        self.result(0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.node().0)?;
        if self.result() == 0 { Ok(()) } else { write!(f, ".{}", self.result()) }
    }
}

/// How a node is ordered, and what keeps it alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Depends on its operands alone, as does a load of memory that never changes.
    Pure,
    /// Reads memory as it is during its epoch.
    Reads,
    /// Ends its epoch.
    Effect,
    /// Stays even if unused, without ending an epoch.
    Kept,
    Deleted,
}

impl Role {
    /// The role of a target's own operation, when nothing is known of the call that it stands for.
    pub fn of(node: &Custom) -> Role {
        match node {
            Custom { effect: Effect::Presumed | Effect::Yes, .. } => Role::Effect,
            Custom { reads_memory: true, .. } => Role::Reads,
            _ => Role::Pure,
        }
    }
}

/// What has yet to be done with a node before selection ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pending {
    Nothing,
    /// Selection deals with it, though no rule may.
    Selection,
    /// The target's rules decide what becomes of it.
    Rule,
}

impl Pending {
    #[inline(always)]
    pub(super) fn of(op: Op, ty: Ty) -> Pending {
        use Op::*;
        let pending = match op {
            Machine(_) | Form(_) | Relocation(_) | EntryValue(_) | Input | Output | Immediate | Register
            | Label | Condition | Merge | Pin | Pseudo => Pending::Nothing,
            Const | Poison | StackSlot | Freeze | View => Pending::Selection,
            _ => Pending::Rule,
        };
        if ty == Ty::VOID && matches!(op, Symbol | StackSlot) { Pending::Nothing } else { pending }
    }
}

/// Where a node came from, and so where it will be scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub epoch: Epoch,
    pub order: u32,
    /// Opaque to the graph.
    pub location: u32,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) key: Key,
    /// These two follow from the operation. Every phase asks for them, of every node.
    pub(crate) op_index: u32,
    pub(crate) pending: Pending,
    pub(crate) role: Role,
    pub(crate) flags: Flags,
    /// The node is hash-consed, so no equal node is ever made.
    pub(super) shared: bool,
    pub(super) result_count: u8,
    /// The first result's type, which is void if there is none.
    pub(super) ty: Ty,
    /// Where the types of the other results start.
    pub(super) more_types: u32,
    pub(super) first_operand: u32,
    pub(super) operand_count: u32,
    pub(super) first_use: u32,
    pub(super) use_count: u32,
    pub(crate) position: Position,
    pub(crate) payload: [u64; 2],
    pub(super) known: Cell<Cached>,
}

impl Node {
    #[inline]
    pub fn op(&self) -> Op {
        self.key.op
    }

    #[inline]
    pub fn key(&self) -> Key {
        self.key
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        self.flags
    }

    #[inline]
    pub fn role(&self) -> Role {
        self.role
    }

    #[inline]
    pub fn position(&self) -> Position {
        self.position
    }

    #[inline]
    pub fn location(&self) -> u32 {
        self.position.location
    }

    #[inline]
    pub fn result_count(&self) -> usize {
        usize::from(self.result_count)
    }

    /// How many operands are one of its results.
    #[inline]
    pub fn use_count(&self) -> u32 {
        self.use_count
    }

    /// The bits of a `Const` or an `Immediate`, zero-extended.
    #[inline]
    pub fn bits(&self) -> u128 {
        u128::from(self.payload[0]) | u128::from(self.payload[1]) << 64
    }

    /// The value of an `Immediate` or a scalar `Const`.
    #[inline]
    pub fn signed(&self) -> i128 {
        crate::ty::sign_extend(self.bits(), self.key.subject.bits())
    }

    /// The symbol of a `Symbol` or a `TlsSymbol`.
    #[inline]
    pub fn symbol(&self) -> SymbolId {
        SymbolId(self.tag())
    }

    /// The addend of a symbol that is an operand of a machine node.
    #[inline]
    pub fn addend(&self) -> i64 {
        self.payload[1] as i64
    }

    #[inline]
    pub fn slot(&self) -> SlotId {
        SlotId(self.tag())
    }

    /// The virtual register of an `Input` or an `Output`.
    #[inline]
    pub fn vreg(&self) -> VReg {
        VReg(self.tag())
    }

    /// The block that a `Label` names.
    #[inline]
    pub fn block(&self) -> BlockId {
        BlockId(self.tag())
    }

    #[inline]
    pub fn register(&self) -> RegId {
        RegId(self.tag() as u16)
    }

    #[inline]
    pub fn condition(&self) -> ConditionId {
        ConditionId(self.tag() as u16)
    }

    /// The number that was given with a call, a return or a `Pseudo`. The instruction that calls or returns has it too.
    #[inline]
    pub fn tag(&self) -> u32 {
        self.payload[0] as u32
    }
}
