//! Plans the cases of an instruction: puts it between others that set and read the states, and gives out the slots.

use dag_core::description::{Control, Description, Inst, ParamKind};
use dag_core::id::{InstId, RegId, StateId};
use dag_core::op::Op;
use dag_core::rule::Term;
use isel_dsl::refute::sampler::Sampler;

use super::case::{
    Argument, Case, CaseStep, Memory, Placement, SLOT_BYTES, allocated, collide, takes_constant, whole_bytes,
    whole_class,
};
use super::immediates::Immediates;
use super::operands::{Chooser, pinned};
use super::sample::Sample;
use super::variant::{Variant, conditions, destination, possible_leaves, skip_reason, variants};
use crate::exercise::features::{holds, mode_with};

/// How often to choose again when a variant can't be run or would show nothing.
const ATTEMPTS: usize = 24;
/// How many sets of operands may show nothing before a choice is given up.
const TRIAL_SAMPLES: usize = 4;

pub struct Planner<'d> {
    description: &'d Description,
    sampler: Sampler,
    immediates: Immediates<'d>,
    /// For each state, the instructions that can set it, and those that show it.
    writers: Vec<Vec<InstId>>,
    readers: Vec<Vec<InstId>>,
    /// The constant registers that can be stored, and so watched.
    constants: Vec<RegId>,
    /// The bytes of slots that the case has so far.
    used: usize,
    slot_bytes: usize,
    is_lenient: bool,
}

impl<'d> Planner<'d> {
    pub fn new(description: &'d Description) -> Self {
        let states = || (0..description.states.len()).map(StateId::new);
        let is_stored = |&register: &RegId| {
            takes_constant(description, description[whole_class(description, register)].spill, register)
        };
        Planner {
            description,
            sampler: Sampler::new(1),
            immediates: Immediates::new(description),
            writers: states().map(|state| writers(description, state)).collect(),
            readers: states().map(|state| readers(description, state)).collect(),
            constants: (0..description.registers.len()).map(RegId::new).filter(is_stored).collect(),
            used: 0,
            // A small core has short offsets, and little memory.
            slot_bytes: match description.pointer.bits() {
                ..=16 => allocated(description)
                    .map(|it| whole_bytes(description, it))
                    .fold(1, usize::max)
                    .next_power_of_two(),
                _ => SLOT_BYTES,
            },
            is_lenient: false,
        }
    }

    /// A case for each variant of `inst` in which its `sem` says something.
    pub fn cases(&mut self, inst: InstId) -> Vec<Case> {
        // The cases of an instruction don't depend on which others are tested.
        self.sampler = Sampler::new(inst.index() as u64);
        let all = variants(self.description, &self.description[inst]);
        all.into_iter().filter_map(|variant| self.case(inst, variant)).collect()
    }

    pub fn case(&mut self, inst: InstId, variant: Variant) -> Option<Case> {
        (0..ATTEMPTS).find_map(|attempt| {
            self.is_lenient = attempt >= ATTEMPTS / 2;
            let case = self.attempt(inst, variant)?;
            let draw = |_| {
                Sample::draw(self.description, &case, &Memory::LIKELY, Placement::Middle, &mut self.sampler)
            };
            (0..TRIAL_SAMPLES).filter_map(draw).any(|sample| sample.is_informative).then_some(case)
        })
    }

    /// The variants of an instruction that is only to be assembled.
    pub fn lone_steps(&mut self, id: InstId) -> Vec<CaseStep> {
        let (description, inst) = (self.description, &self.description[id]);
        self.sampler = Sampler::new(id.index() as u64);
        let step = |variant| {
            let mut chooser =
                Chooser::new(description, inst, variant, &mut self.sampler, &mut self.immediates);
            chooser.allows_symbols = true;
            let arguments = chooser.choose()?;
            Some(CaseStep { inst: id, arguments, slots: Vec::new(), marker: None, next_marker: None })
        };
        let frame = &description.frame;
        let takes_sizes =
            frame.probe.iter().chain(&frame.probe_call).chain(&frame.split_entry).any(|&it| it == id);
        let is_negative = |argument: &Argument| matches!(argument, Argument::Immediate(..0));
        let steps = variants(description, inst).into_iter().filter_map(step);
        steps.filter(|step| !(takes_sizes && step.arguments.iter().any(is_negative))).collect()
    }

    fn attempt(&mut self, tested: InstId, variant: Variant) -> Option<Case> {
        let description = self.description;
        // No register or state is expected to outlive these, and after a return none could be restored.
        let leaves = matches!(description[tested].control, Control::Return | Control::TailCall);
        let mut sequence = Vec::new();
        for writers in self.writers.iter().filter(|writers| !writers.is_empty() && !leaves) {
            sequence.push((writers[self.sampler.below(writers.len() as u32) as usize], Variant::plain(0)));
        }
        let position = sequence.len();
        sequence.push((tested, variant));
        for (state, readers) in self.readers.iter().enumerate().filter(|_| !leaves) {
            let gives =
                description[tested].outs.iter().any(|out| out.kind == ParamKind::State(StateId::new(state)));
            if gives || variant.turn < 2 && description[tested].writes_states >> state & 1 == 0 {
                for &reader in readers {
                    let turns = 0..conditions(description, &description[reader]).max(1);
                    sequence.extend(turns.map(|turn| (reader, Variant::plain(turn))));
                }
            }
        }

        let saved = &description.conventions[0].saved;
        let named: Vec<_> = sequence.iter().flat_map(|&(id, _)| pinned(&description[id])).collect();
        let ParamKind::Register(bases) = description[*description.frame.forms.first()?].parts[0].kind else {
            return None;
        };
        let is_free = |&register: &RegId| {
            !saved.iter().chain(&named).any(|&other| collide(description, register, other))
        };
        let base = description[bases].order.iter().copied().rfind(is_free)?;
        self.used = 0;
        let mut steps = Vec::new();
        for (index, &(inst, variant)) in sequence.iter().enumerate() {
            steps.push(self.step(inst, base, variant, index == position && variant.turn == 0 && !leaves)?);
        }
        let preserved = saved.iter().filter(|&&register| {
            steps.iter().flat_map(|step| &step.slots).any(|slot| collide(description, slot.0, register))
        });
        let preserved = preserved.map(|&register| (register, self.slot())).collect();
        let landing =
            destination(&description[tested]).map(|input| &steps[position].inputs(description).1[input]);
        let landing_in = match landing {
            Some(&Argument::Register(register)) if description[register].constant.is_some() => return None,
            Some(&Argument::Register(register)) => Some(register),
            _ => None,
        };
        let moves =
            description.banks.iter().flat_map(|&class| [description[class].spill, description[class].reload]);
        let reaches = |form| self.immediates.accepts(description.stack_offsets(form), self.used as i128);
        let (slot_bytes, data) = (self.slot_bytes, self.used.next_multiple_of(SLOT_BYTES));
        let case = Case { steps, tested: position, base, preserved, slot_bytes, data, landing_in };
        let moves_base = description.frame.stack_pointer_moves.is_some();
        (moves_base || moves.filter_map(|inst| description.stack_form(inst)).all(reaches)).then_some(case)
    }

    fn slot(&mut self) -> usize {
        self.used += self.slot_bytes;
        self.used - self.slot_bytes
    }

    fn step(&mut self, id: InstId, base: RegId, variant: Variant, watches_all: bool) -> Option<CaseStep> {
        let (description, inst) = (self.description, &self.description[id]);
        let mut chooser = Chooser::new(description, inst, variant, &mut self.sampler, &mut self.immediates);
        chooser.free.retain(|&register| !collide(description, register, base));
        (chooser.allows_symbols, chooser.is_lenient) = (destination(inst).is_some(), self.is_lenient);
        let arguments = chooser.choose()?;
        let mut watched = chooser.taken;
        if watches_all {
            let is_whole =
                |&&it: &&RegId| description[it].pair.is_none_or(|pair| !chooser.free.contains(&pair));
            watched.extend(chooser.free.iter().filter(is_whole).chain(&self.constants));
        }
        let marker = (inst.control != Control::Continues).then(|| self.slot());
        let store = &description[description[whole_class(description, base)].spill];
        let next_marker = (marker.is_some() && store.is_single_instruction()).then(|| self.slot());
        let mut step = CaseStep { inst: id, arguments, slots: Vec::new(), marker, next_marker };
        for register in watched {
            let bytes = if step.wide_class(description, register).is_some() {
                2 * SLOT_BYTES
            } else {
                self.slot_bytes
            };
            let offset = self.used.next_multiple_of(bytes);
            step.slots.push((register, offset));
            self.used = offset + bytes;
        }
        Some(step)
    }
}

/// The instructions that can serve the tests of others.
fn helpers(description: &Description) -> impl Iterator<Item = InstId> {
    let usual = mode_with(description, &[]);
    let is_plain = move |inst: &Inst| {
        skip_reason(inst).is_none() && holds(description, &inst.guard, usual) && !inst.reads_memory
    };
    (0..description.insts.len()).map(InstId::new).filter(move |&id| is_plain(&description[id]))
}

fn writers(description: &Description, state: StateId) -> Vec<InstId> {
    let writes = |inst: &Inst| inst.outs.iter().any(|out| out.kind == ParamKind::State(state));
    let is_source = |inst: &Inst| {
        !inst.has_effect && inst.ins.iter().all(|param| matches!(param.kind, ParamKind::Register(_)))
    };
    let all: Vec<_> =
        helpers(description).filter(|&id| writes(&description[id]) && is_source(&description[id])).collect();
    // A field that is unknown beforehand can't show that the tested instruction overwrites it.
    let sets_most =
        |&id: &InstId| 2 * known_fields(&description[id], state) > description[state].fields.len();
    let best: Vec<_> = all.iter().copied().filter(sets_most).collect();
    if best.is_empty() { all } else { best }
}

fn known_fields(inst: &Inst, state: StateId) -> usize {
    let is_known = |field: &&Term| !matches!(field, Term::Node(node) if node.op == Op::Unknown);
    let mut count = 0;
    inst.sem.body.walk(&mut |term| {
        if matches!(term, Term::Node(node) if node.op == Op::State(state)) {
            count = term.operands().iter().filter(is_known).count();
        }
    });
    count
}

fn readers(description: &Description, state: StateId) -> Vec<InstId> {
    let shows = |inst: &Inst| {
        let reads =
            possible_leaves(description, &inst.ins).iter().any(|it| it.kind == ParamKind::State(state));
        reads && inst.writes_states == 0 && (!inst.has_effect || inst.control == Control::Branch)
    };
    let mut readers: Vec<_> = helpers(description).filter(|&id| shows(&description[id])).collect();
    let weight = |id: &InstId| (description[*id].has_effect, description[*id].ins.len());
    let lightest = readers.iter().map(weight).min();
    readers.retain(|id| Some(weight(id)) == lightest);
    readers
}
