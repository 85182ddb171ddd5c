//! What a rule or a record claims, as a circuit with one bit that is set where the claim is false.

use dag_core::attrs::Ordering;
use dag_core::id::{HookId, ImmId};
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::circuit::{Gate, GateId};
use super::world::Symbolic;

pub struct Claim {
    pub gates: Vec<Gate>,
    /// The guard holds, and each constant is one that the pattern accepts.
    pub applies: GateId,
    /// It applies, and the right side does what the left can't.
    pub wrong: GateId,
    pub inputs: Vec<(String, Shown)>,
    /// Addresses, and what they hold at the start.
    pub memory: Vec<(GateId, Shown)>,
    /// Each way of being wrong and the bit that says so, most telling first.
    pub faults: Vec<(Fault, GateId)>,
    /// It calls Rust, whose result is taken to be anything.
    pub hook: Option<HookId>,
}

/// A value to print: the bits and the poison of each lane.
#[derive(Clone, Debug)]
pub struct Shown {
    pub ty: Ty,
    pub lanes: Vec<[GateId; 2]>,
}

impl Shown {
    pub fn of(value: &Symbolic) -> Shown {
        Shown {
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
        left: Shown,
        right: Shown,
    },
    /// `position` is absent where there is one result.
    Result {
        position: Option<usize>,
        left: Shown,
        right: Shown,
    },
}
