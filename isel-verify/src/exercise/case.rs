//! A case is a short routine over one buffer. Each step loads its registers from slots of the buffer, runs one
//! instruction, and stores them back.

use dag_core::description::{Description, Param};
use dag_core::id::{ClassId, ConditionId, FormId, InstId, RegId};

pub const SLOT_BYTES: usize = 16;
/// Instructions that access memory are pointed at this much, after the slots.
pub const DATA_BYTES: usize = 64;

#[derive(Clone, Debug)]
pub enum Argument {
    Register(RegId),
    Immediate(i128),
    Form(FormId, Vec<Argument>),
    Condition(ConditionId),
    State,
    Label,
}

#[derive(Clone, Debug)]
pub struct CaseStep {
    pub inst: InstId,
    /// For `outs`, `ins` and `temps`, in that order.
    pub arguments: Vec<Argument>,
    /// The registers that it watches, each with the offset of its slot.
    pub slots: Vec<(RegId, usize)>,
    /// For a branch, the slot that is written when it isn't taken.
    pub marker: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Instructions that set each state, the one under test, and instructions that read each state.
    pub steps: Vec<CaseStep>,
    pub tested: usize,
    /// Holds the buffer's address.
    pub base: RegId,
    /// The callee-saved registers that the case uses, each with the slot in which it is saved.
    pub preserved: Vec<(RegId, usize)>,
    pub data: usize,
}

impl Case {
    pub fn bytes(&self) -> usize {
        self.data + DATA_BYTES
    }
}

impl CaseStep {
    pub fn slot(&self, register: RegId) -> Option<usize> {
        self.slots.iter().find(|slot| slot.0 == register).map(|slot| slot.1)
    }

    pub fn inputs<'a>(&'a self, description: &'a Description) -> (&'a [Param], &'a [Argument]) {
        let inst = &description[self.inst];
        (&inst.ins, &self.arguments[inst.outs.len()..][..inst.ins.len()])
    }

    /// The registers that it reads, those inside forms too.
    pub fn input_registers<'a>(&'a self, description: &'a Description) -> Vec<(&'a Param, RegId)> {
        let mut found = Vec::new();
        let mut pending = vec![self.inputs(description)];
        while let Some((params, arguments)) = pending.pop() {
            for (param, argument) in params.iter().zip(arguments) {
                match argument {
                    Argument::Register(register) => found.push((param, *register)),
                    Argument::Form(form, parts) => pending.push((&description[*form].parts, parts)),
                    _ => {}
                }
            }
        }
        found
    }
}

/// The class whose `spill` and `reload` move all of an allocated register.
pub fn whole_class(description: &Description, register: RegId) -> ClassId {
    description.banks[usize::from(description[register].bank.unwrap_or(0))]
}

pub fn whole_bytes(description: &Description, register: RegId) -> usize {
    let types = description[whole_class(description, register)].types.iter();
    types.map(|ty| ty.bytes()).max().unwrap_or(0) as usize
}
