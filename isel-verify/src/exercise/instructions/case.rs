//! A case is a short routine over one buffer. Each step loads its registers from slots of the buffer, runs one
//! instruction, and stores them back.

use dag_core::description::{Description, Param, ParamKind};
use dag_core::id::{ClassId, ConditionId, FormId, InstId, RegId};

/// A register that holds a wide vector takes two slots, one for each block.
pub const SLOT_BYTES: usize = 16;
/// Instructions that access memory are pointed at this much. In an image it follows the slots.
pub const DATA_BYTES: usize = 64;

/// Where the data lies in its page. The pages on either side are unmapped, so at an edge an access that is wider
/// than its `sem` faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Middle,
    Start,
    End,
}

/// The addresses in a running test program.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub slots: u128,
    pub page: u128,
    pub page_bytes: u128,
    /// Where a jump through a register is to lead.
    pub landing: u128,
}

impl Memory {
    /// Stands in while there is no program yet.
    pub const LIKELY: Memory = Memory { slots: 0x4000, page: 0x2000, page_bytes: 0x1000, landing: 0x1000 };

    /// Without an operating system nothing is unmapped, and the data simply starts at `page`.
    pub fn has_edges(&self) -> bool {
        self.page_bytes > 0
    }

    pub fn offset_in_page(&self, placement: Placement) -> usize {
        match placement {
            Placement::Start => 0,
            Placement::Middle => self.page_bytes as usize / 2,
            Placement::End => (self.page_bytes as usize).saturating_sub(DATA_BYTES),
        }
    }

    pub fn data(&self, placement: Placement) -> u128 {
        self.page + self.offset_in_page(placement) as u128
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Register(RegId),
    Immediate(i128),
    Form(FormId, Vec<Argument>),
    Condition(ConditionId),
    State,
    /// A label or a symbol.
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
    /// For a branch, the slot that the very next instruction writes, which shows whether there is a delay slot.
    pub next_marker: Option<usize>,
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
    /// The bytes of one slot.
    pub slot_bytes: usize,
    /// The bytes of all the slots.
    pub data: usize,
    /// The register through which the tested instruction jumps.
    pub landing_in: Option<RegId>,
}

impl Case {
    pub fn tested(&self) -> &CaseStep {
        &self.steps[self.tested]
    }

    pub fn bytes(&self) -> usize {
        self.data + DATA_BYTES
    }
}

impl CaseStep {
    pub fn slot(&self, register: RegId) -> Option<usize> {
        self.slots.iter().find(|slot| slot.0 == register).map(|slot| slot.1)
    }

    /// The class of wide vectors as which the instruction takes or gives this register, if it does.
    pub fn wide_class(&self, description: &Description, register: RegId) -> Option<ClassId> {
        description[self.inst].params().zip(&self.arguments).find_map(|(param, argument)| match param.kind {
            ParamKind::Register(class) if param.ty.is_wide() && *argument == Argument::Register(register) => {
                Some(class)
            }
            _ => None,
        })
    }

    /// The offset of each slot that a register takes.
    pub fn block_slots(
        &self,
        description: &Description,
        register: RegId,
    ) -> impl Iterator<Item = usize> + use<> {
        let count = if self.wide_class(description, register).is_some() { 2 } else { 1 };
        self.slot(register).into_iter().flat_map(move |first| (first..).step_by(SLOT_BYTES).take(count))
    }

    pub fn inputs<'a>(&'a self, description: &'a Description) -> (&'a [Param], &'a [Argument]) {
        let inst = &description[self.inst];
        (&inst.ins, &self.arguments[inst.outs.len()..][..inst.ins.len()])
    }

    /// Its inputs, with the parts of each form in place of the form.
    pub fn leaves<'a>(&'a self, description: &'a Description) -> Vec<(&'a Param, &'a Argument)> {
        let mut found = Vec::new();
        let mut pending = vec![self.inputs(description)];
        while let Some((params, arguments)) = pending.pop() {
            for (param, argument) in params.iter().zip(arguments) {
                match argument {
                    Argument::Form(form, parts) => pending.push((&description[*form].parts, parts)),
                    _ => found.push((param, argument)),
                }
            }
        }
        found
    }

    /// The registers that it reads and that can be given a value.
    pub fn input_registers<'a>(&'a self, description: &'a Description) -> Vec<(&'a Param, RegId)> {
        let register = |(param, argument): (&'a Param, &Argument)| match *argument {
            Argument::Register(id) if description[id].constant.is_none() => Some((param, id)),
            _ => None,
        };
        self.leaves(description).into_iter().filter_map(register).collect()
    }
}

/// The registers of every bank, in the order of allocation, and then its pairs.
pub fn allocated(description: &Description) -> impl Iterator<Item = RegId> {
    let classes = description
        .banks
        .iter()
        .flat_map(|&class| [Some(class), description.pairs_of(description[class].bank)]);
    classes.flatten().flat_map(|class| &description[class].order).copied()
}

/// Whether writing one changes the other, as far as they are allocated.
pub fn collide(description: &Description, a: RegId, b: RegId) -> bool {
    a == b || description[a].pair == Some(b) || description[b].pair == Some(a)
}

/// Whether one of the register inputs of `inst` can name a constant register.
pub fn takes_constant(description: &Description, inst: InstId, register: RegId) -> bool {
    description[inst].ins.iter().any(
        |param| matches!(param.kind, ParamKind::Register(class) if description[class].constants.contains(&register)),
    )
}

/// The class whose `spill` and `reload` move all of an allocated or a constant register.
pub fn whole_class(description: &Description, register: RegId) -> ClassId {
    let naming = || description.classes.iter().find(|class| class.constants.contains(&register));
    description
        .whole_class(register)
        .unwrap_or_else(|| description.banks[naming().map_or(0, |it| it.bank.into())])
}

pub fn whole_bytes(description: &Description, register: RegId) -> usize {
    let types = description[whole_class(description, register)].types.iter();
    types.map(|ty| ty.bytes()).max().unwrap_or(0) as usize
}
