//! What a rule or a record claims, as a circuit with one bit that is set where the claim is false.

use dag_core::attrs::Ordering;
use dag_core::id::{HookId, ImmId};
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::circuit::{Gate, GateId};
use super::machine::Symbolic;

pub struct Claim {
    pub gates: Vec<Gate>,
    /// Set when the guard holds and each constant is one that the pattern accepts.
    pub applies: GateId,
    /// Set when the rule applies and the right side does something that the left can't.
    pub wrong: GateId,
    pub inputs: Vec<(String, ShownValue)>,
    /// Addresses, and what they hold at the start.
    pub memory: Vec<(GateId, ShownValue)>,
    /// Each way in which the right side can be wrong, with the bit that says that it is. The most informative come
    /// first.
    pub faults: Vec<(Fault, GateId)>,
    /// A hook that the rule calls. Its result is assumed to be any value.
    pub hook: Option<HookId>,
}

/// A value to print: the bits and the poison of each lane.
#[derive(Clone, Debug)]
pub struct ShownValue {
    pub ty: Ty,
    pub lanes: Vec<[GateId; 2]>,
}

impl ShownValue {
    pub fn of(value: &Symbolic) -> ShownValue {
        ShownValue {
            ty: value.ty,
            lanes: value.lanes.iter().map(|lane| [lane.bits.raw, lane.poison.raw]).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Fault {
    Misfit {
        user: Op,
        imm: ImmId,
        value: GateId,
    },
    Undefined,
    NewBytes {
        address: GateId,
        bytes: u32,
        writes: bool,
    },
    Misaligned {
        address: GateId,
        alignment: u32,
    },
    NotAtomic(Ordering),
    NoFence(Ordering),
    /// Whether each side transfers control, how and where to.
    Control {
        left: [GateId; 3],
        right: [GateId; 3],
    },
    Stored {
        address: GateId,
        left: ShownValue,
        right: ShownValue,
    },
    /// `position` is absent where there is one result.
    Result {
        position: Option<usize>,
        left: ShownValue,
        right: ShownValue,
    },
}
