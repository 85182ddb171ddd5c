//! Chooses the registers, immediates, forms and neighbours with which to run an instruction.

use dag_core::description::{Control, Description, Inst, Param, ParamKind};
use dag_core::evaluate::evaluate;
use dag_core::id::{ClassId, ConditionId, ImmId, InstId, RegId, StateId};
use dag_core::op::Op;
use dag_core::ty::sign_extend;
use isel_dsl::refute::circuit::Shape;
use isel_dsl::refute::sampler::Sampler;

use super::case::{Argument, Case, CaseStep, SLOT_BYTES};

const IMMEDIATE_DRAWS: usize = 4000;
/// Forms may hold operands of their own.
const FORM_DEPTH: usize = 4;

pub struct Planner<'d> {
    description: &'d Description,
    pub sampler: Sampler,
    /// For each state, the instructions that can set it, and those that show it.
    writers: Vec<Vec<InstId>>,
    readers: Vec<Vec<InstId>>,
    /// The bytes of slots that the case has so far.
    used: usize,
}

/// What is being chosen for one step.
struct Choices {
    free: Vec<RegId>,
    taken: Vec<RegId>,
    /// Picks among conditions, so that successive variants cover them all.
    turn: usize,
}

/// Why `inst` can't be run by itself, if it can't.
pub fn skip_reason(inst: &Inst) -> Option<String> {
    let reason = match inst.control {
        _ if inst.trusted.is_some() => return inst.trusted.clone(),
        _ if inst.calls => "it calls a routine",
        Control::Call | Control::TailCall | Control::Return | Control::IndirectJump => {
            "it leaves the routine"
        }
        _ if inst.sem.uses(Op::Trap) || inst.sem.uses(Op::DebugTrap) => "it traps",
        _ if inst.ins.iter().any(|param| param.kind == ParamKind::Symbol) => "it needs a symbol",
        _ => return None,
    };
    Some(reason.into())
}

impl<'d> Planner<'d> {
    pub fn new(description: &'d Description) -> Self {
        let mut planner = Planner {
            description,
            sampler: Sampler::new(1),
            writers: Vec::new(),
            readers: Vec::new(),
            used: 0,
        };
        let is_plain =
            |inst: &Inst| skip_reason(inst).is_none() && inst.guard.is_none() && !inst.reads_memory;
        let plain = || (0..description.insts.len()).map(InstId::new).filter(|&id| is_plain(&description[id]));
        for state in (0..description.states.len()).map(StateId::new) {
            let writes = |inst: &Inst| inst.outs.iter().any(|out| out.kind == ParamKind::State(state));
            let is_source = |inst: &Inst| {
                !inst.has_effect && inst.ins.iter().all(|param| matches!(param.kind, ParamKind::Register(_)))
            };
            let writers =
                plain().filter(|&id| writes(&description[id]) && is_source(&description[id])).collect();

            let shows = |inst: &Inst| {
                inst.writes_states == 0 && (!inst.has_effect || inst.control == Control::Branch)
            };
            let readers = plain()
                .filter(|&id| shows(&description[id]) && planner.reads(&description[id].ins, state, 0));
            let mut readers: Vec<_> = readers.collect();
            let weight = |id: &InstId| (description[*id].has_effect, description[*id].ins.len());
            let lightest = readers.iter().map(weight).min();
            readers.retain(|id| Some(weight(id)) == lightest);
            planner.writers.push(writers);
            planner.readers.push(readers);
        }
        planner
    }

    /// How many conditions `inst` can be given.
    pub fn conditions(&self, inst: InstId) -> usize {
        let reads = |state| self.reads(&self.description[inst].ins, state, 0);
        self.description.conditions.iter().filter(|condition| reads(condition.state)).count()
    }

    /// Variant 0 also watches every other register; odd ones put results in the registers of inputs.
    pub fn plan(&mut self, tested: InstId, variant: usize) -> Option<Case> {
        let description = self.description;
        let mut sequence = Vec::new();
        for writers in self.writers.iter().filter(|writers| !writers.is_empty()) {
            sequence.push((writers[self.sampler.below(writers.len() as u32) as usize], 0));
        }
        let position = sequence.len();
        sequence.push((tested, variant));
        for (state, readers) in self.readers.iter().enumerate() {
            let gives =
                description[tested].outs.iter().any(|out| out.kind == ParamKind::State(StateId::new(state)));
            if gives || variant < 2 && description[tested].writes_states >> state & 1 == 0 {
                let turns =
                    |&reader: &InstId| (0..self.conditions(reader).max(1)).map(move |turn| (reader, turn));
                sequence.extend(readers.iter().flat_map(turns));
            }
        }

        let saved = &description.conventions[0].saved;
        let is_free = |register: &RegId| {
            !saved.contains(register)
                && sequence.iter().all(|&(id, _)| !pinned(&description[id]).contains(register))
        };
        let ParamKind::Register(bases) = description[*description.frame.forms.first()?].parts[0].kind else {
            return None;
        };
        let base = description[bases].order.iter().copied().rfind(is_free)?;
        self.used = 0;
        let mut steps = Vec::new();
        for (index, &(inst, turn)) in sequence.iter().enumerate() {
            steps.push(self.step(inst, base, turn, index == position && variant == 0)?);
        }
        let preserved =
            saved.iter().filter(|&&register| steps.iter().any(|step| step.slot(register).is_some()));
        let preserved = preserved.map(|&register| (register, self.slot())).collect();
        let moves =
            description.banks.iter().flat_map(|&class| [description[class].spill, description[class].reload]);
        let reaches = |form| self.accepts(description.stack_offsets(form), self.used as i128);
        moves.filter_map(|inst| description.stack_form(inst)).all(reaches).then_some(Case {
            steps,
            tested: position,
            base,
            preserved,
            data: self.used,
        })
    }

    fn reads(&self, params: &[Param], state: StateId, depth: usize) -> bool {
        params.iter().any(|param| match param.kind {
            ParamKind::Operand(operand) if depth < FORM_DEPTH => {
                let mut forms = self.description[operand].forms.iter();
                forms.any(|&form| self.reads(&self.description[form].parts, state, depth + 1))
            }
            kind => kind == ParamKind::State(state),
        })
    }

    fn slot(&mut self) -> usize {
        self.used += SLOT_BYTES;
        self.used - SLOT_BYTES
    }

    fn step(&mut self, id: InstId, base: RegId, turn: usize, watches_all: bool) -> Option<CaseStep> {
        let description = self.description;
        let inst = &description[id];
        let mut taken = pinned(inst);
        taken.retain(|&register| description[register].bank.is_some());
        let allocated = description.banks.iter().flat_map(|&class| &description[class].order).copied();
        let free = allocated.filter(|register| *register != base && !taken.contains(register)).collect();
        let mut choices = Choices { free, taken, turn };

        let ins = self.arguments(&inst.ins, &mut choices, 0)?;
        let is_tied = |position| inst.outs.iter().any(|out| out.tied == Some(position as u8));
        let mut reusable: Vec<_> = ins
            .iter()
            .enumerate()
            .filter(|&(position, _)| {
                turn % 2 == 1 && !is_tied(position) && inst.ins[position].fixed.is_none()
            })
            .collect();
        // Successive variants let a different input share its register with a result.
        let first = turn / 2 % reusable.len().max(1);
        reusable.rotate_left(first);
        let mut arguments = Vec::new();
        for out in &inst.outs {
            let suits = |argument: &Argument| match (out.kind, argument) {
                (ParamKind::Register(class), Argument::Register(register)) => {
                    description[class].order.contains(register)
                }
                _ => false,
            };
            let shared = reusable
                .iter()
                .position(|(_, argument)| !out.early && out.fixed.is_none() && suits(argument));
            arguments.push(match (out.tied, shared) {
                (Some(position), _) => ins[usize::from(position)].clone(),
                (None, Some(position)) => reusable.remove(position).1.clone(),
                _ => self.arguments(std::slice::from_ref(out), &mut choices, 0)?.pop()?,
            });
        }
        arguments.extend(ins);
        arguments.extend(self.arguments(&inst.temps, &mut choices, 0)?);

        let mut watched = choices.taken;
        watched.extend(choices.free.into_iter().filter(|_| watches_all));
        let slots = watched.into_iter().map(|register| (register, self.slot())).collect();
        let marker = (inst.control != Control::Continues).then(|| self.slot());
        Some(CaseStep { inst: id, arguments, slots, marker })
    }

    fn arguments(&mut self, params: &[Param], choices: &mut Choices, depth: usize) -> Option<Vec<Argument>> {
        let description = self.description;
        let argument = |param: &Param| {
            Some(match param.kind {
                ParamKind::Register(class) => {
                    Argument::Register(param.fixed.or_else(|| self.register(class, choices))?)
                }
                ParamKind::Imm(imm) => Argument::Immediate(self.immediate(imm)?),
                ParamKind::State(_) => Argument::State,
                ParamKind::Label => Argument::Label,
                ParamKind::Condition => {
                    let is_read = |id: &ConditionId| {
                        params.iter().any(|param| param.kind == ParamKind::State(description[*id].state))
                    };
                    let conditions: Vec<_> =
                        (0..description.conditions.len()).map(ConditionId::new).filter(is_read).collect();
                    Argument::Condition(*conditions.get(choices.turn % conditions.len().max(1))?)
                }
                ParamKind::Operand(operand) if depth < FORM_DEPTH => {
                    let forms = &description[operand].forms;
                    let form = *forms.get(self.sampler.below(forms.len() as u32) as usize)?;
                    Argument::Form(form, self.arguments(&description[form].parts, choices, depth + 1)?)
                }
                ParamKind::Operand(_) | ParamKind::Symbol => return None,
            })
        };
        params.iter().map(argument).collect()
    }

    fn register(&mut self, class: ClassId, choices: &mut Choices) -> Option<RegId> {
        let suitable: Vec<_> =
            self.description[class].order.iter().filter(|register| choices.free.contains(register)).collect();
        let register = **suitable.get(self.sampler.below(suitable.len() as u32) as usize)?;
        choices.free.retain(|&other| other != register);
        choices.taken.push(register);
        Some(register)
    }

    fn immediate(&mut self, imm: ImmId) -> Option<i128> {
        let width = self.description[imm].ty.lane_bits();
        (0..IMMEDIATE_DRAWS).find_map(|_| {
            let value = sign_extend(self.sampler.value(Shape::Integer, width, 0), width);
            self.accepts(imm, value).then_some(value)
        })
    }

    fn accepts(&self, imm: ImmId, value: i128) -> bool {
        evaluate(&self.description[imm].accepts, &self.description.functions, &[value], &())
            .is_some_and(|truth| truth != 0)
    }
}

/// The registers that `inst` names itself.
fn pinned(inst: &Inst) -> Vec<RegId> {
    let mut registers: Vec<_> =
        inst.params().filter_map(|param| param.fixed).chain(inst.clobbers.iter().copied()).collect();
    registers.sort();
    registers.dedup();
    registers
}
