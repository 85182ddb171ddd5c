//! All that one instruction does, as steps over its decoded operands.

use dag_core::id::{ConditionId, RegId, StateId, VarId};
use dag_core::rule::{Meaning, Step, Term, Var};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Behaviour {
    pub vars: Vec<Var>,
    pub inputs: Vec<(VarId, Input)>,
    pub actions: Vec<Action>,
    /// What it takes if it goes on to the next instruction, and if it doesn't.
    pub cycles: [u32; 2],
    /// The results of a `sem`, which holds only for registers that the compiler could have chosen for them.
    pub results: Vec<ResultSlot>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ResultSlot {
    pub slot: u8,
    /// That of the input which it overwrites.
    pub tied: Option<u8>,
    pub early: bool,
}

/// Where a variable gets its value. In a form, slots count from its first part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    Held(Holder),
    /// The number in a slot, or for a label, the address that it names.
    Number(u8),
    /// A slot, and the condition that each of its numbers stands for.
    Condition(u8, Vec<(u8, ConditionId)>),
    /// The value of the form that this parameter has.
    Operand(u8),
    /// An operand whose only form has its parts among the instruction's own slots.
    Parts(Box<Computed>),
    /// The address of the instruction.
    Address,
    /// The address that follows it, and its delay slot if it has one.
    NextAddress,
}

/// What keeps a value from one instruction to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holder {
    /// The register that a slot names.
    Slot(u8),
    Register(RegId),
    State(StateId),
}

/// The value of a form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Computed {
    /// One for each of the first variables of `meaning`.
    pub inputs: Vec<Input>,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Evaluate(Step),
    /// The bits of a register above the value become zero, or else unknown.
    Set {
        holder: Holder,
        value: Term,
        zeroes_upper: bool,
    },
    Clobber(Holder),
    Jump(Term),
    /// The next instruction doesn't run.
    Skip,
    When(Term, Vec<Action>),
    Host {
        call: HostCall,
        arguments: Vec<Term>,
        result: VarId,
    },
    /// The simulation ends, for this reason.
    Stop(String),
}

/// What a simulated program can ask of the computer that runs the simulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HostCall {
    /// It takes a descriptor, an address and a count, and gives the count.
    Write,
    /// The same, where the result is 0 at the end of the input.
    Read,
    /// It takes a byte.
    Put,
    /// It gives a byte, or -1 at the end of the input.
    Get,
    /// It takes the status.
    Exit,
}

impl HostCall {
    /// Each with its name in a description and the number of its arguments.
    pub const ALL: [(&str, HostCall, usize); 5] = [
        ("host_write", HostCall::Write, 3),
        ("host_read", HostCall::Read, 3),
        ("host_put", HostCall::Put, 1),
        ("host_get", HostCall::Get, 0),
        ("host_exit", HostCall::Exit, 1),
    ];
}
