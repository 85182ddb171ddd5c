//! What a rule or a record claims, as a circuit with one bit that is set where the claim is false.

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::id::{HookId, ImmId};
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::circuit::{Gate, GateId};
use super::trace::Symbolic;

/// How to take what a description leaves unsaid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Assumes nothing, so a claim that holds shows the rule to be right.
    Strict,
    /// Makes every `Assumption` but that about hooks, so a counterexample shows the rule to be wrong.
    Lenient,
}

/// Something that may make a rule right although its strict claim fails, and that no check can confirm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// The hook answers as the rule needs.
    Hook(HookId),
    /// What the `sem` of a node or an instruction leaves out is what the rule needs.
    Opaque(Op),
    /// No byte can be reached through two address spaces.
    SeparateSpaces,
    /// Every `seq_cst` store holds back the reads after it.
    FencedWrites,
}

impl Assumption {
    /// Why the rule can't be checked.
    pub fn reason(self, description: &Description) -> String {
        match self {
            Assumption::Hook(hook) => format!("it relies on the hook `{}`", description[hook].name),
            Assumption::Opaque(op) => {
                format!("it relies on what `{}` does, which its `sem` doesn't say", description.op_name(op))
            }
            Assumption::SeparateSpaces => "it relies on two address spaces to have no bytes in common".into(),
            Assumption::FencedWrites => {
                "it has no fence before its read, and relies on each `seq_cst` store to end in one".into()
            }
        }
    }
}

/// The answer is an input of the circuit.
#[derive(Clone, Debug)]
pub struct HookCall {
    pub hook: HookId,
    pub arguments: Vec<GateId>,
    pub answer: GateId,
}

pub struct Claim {
    pub gates: Vec<Gate>,
    /// Set when the guard holds and each constant is one that the pattern accepts.
    pub applies: GateId,
    /// Set when the rule applies and the right side does something that the left can't.
    pub wrong: GateId,
    /// The same, with only the likeliest of the left side's choices. It is set wherever `wrong` is, and is far smaller.
    pub suspect: GateId,
    pub inputs: Vec<(String, ShownValue)>,
    /// Addresses, and what they hold at the start.
    pub memory: Vec<(GateId, ShownValue)>,
    /// Each way in which the right side can be wrong, with the bit that says that it is. The most informative come
    /// first.
    pub faults: Vec<(Fault, GateId)>,
    pub hooks: Vec<HookCall>,
    /// Where there is one, a counterexample doesn't show that the rule is wrong.
    pub assumption: Option<Assumption>,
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
    MissingEffect(Op),
    ExtraEffect(Op),
    /// A conditional branch comes before a write or an effect.
    SkippedEffect,
    /// One more access to the place of an atomic one.
    ExtraAccess {
        address: GateId,
        writes: bool,
    },
    /// A plain access on the other side of an effect.
    MovedAccess {
        address: GateId,
        writes: bool,
    },
    /// Accesses to different address spaces come in another order.
    ReorderedSpaces,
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
