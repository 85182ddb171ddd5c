//! What the passes need to know of an instruction, worked out from its record and its facts.

use dag_core::description::{Control, Description, Inst, Param, ParamKind};
use dag_core::digest::InstFacts;
use dag_core::id::{FormId, InstId, RegId};
use smallvec::SmallVec;

use super::TargetMachine;
use crate::register::RegSet;

/// The intrinsic behind `__builtin_setjmp`.
const SET_JUMP: &str = "llvm.eh.sjlj.setjmp";

pub struct InstInfo {
    pub control: Control,
    /// It may leave its block.
    pub terminates: bool,
    pub calls: bool,
    /// A later jump may come back to its end, with only the stack and frame pointers restored.
    pub returns_twice: bool,
    /// It only computes its results from its operands.
    pub pure: bool,
    /// It is pure and never traps.
    pub speculable: bool,
    /// It is speculable, reads no state, and changes no register but those of its results.
    pub movable: bool,
    /// It would be movable, but that it loads its result.
    pub only_loads: bool,
    /// Its first result overwrites its first input.
    pub overwrites_first: bool,
    /// Some register is fixed, tied, early or clobbered.
    pub constrained: bool,
    /// It calls nothing, and asks nothing of its registers, but perhaps that it `overwrites_first`.
    pub is_plain: bool,
    /// Some register, perhaps in one of its operands' forms, is of a class that has only part of its bank.
    pub limited: bool,
    /// It overwrites the return address, though it calls nothing.
    pub links: bool,
    pub has_delay_slot: bool,
    pub has_forbidden_slot: bool,
    /// The positions of its fixed operands, each with the number of its register, if that is all that it demands of
    /// its operands, and none of them has a form.
    pub only_fixed: Option<SmallVec<[(u8, u8); 4]>>,
    pub clobbers: RegSet,
    pub has_clobbers: bool,
    pub reads_states: u32,
    pub writes_states: u32,
    /// All of its results are states.
    pub only_sets_states: bool,
    /// Only a pure instruction saves or restores a bit, and there are no memory forms at `-O0`.
    pub facts: InstFacts,
    /// The first form of the address on the stack that it takes, if it takes one.
    pub(super) stack_form: Option<FormId>,
    pub(super) roles: SmallVec<[Role; 4]>,
}

/// What a parameter gets in an instruction that a pass makes for a job.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Result,
    Input,
    State,
    Immediate,
    StackAddress,
    Register(RegId),
}

impl InstInfo {
    pub(super) fn new(machine: &TargetMachine, id: InstId) -> Self {
        let inst = &machine.description[id];
        let mut facts = machine.target.digest.insts.read(id.index());
        let returns_twice = inst.implements.as_deref() == Some(SET_JUMP);
        let implied = match () {
            () if returns_twice => {
                machine.allocatable - machine.overlapping(&[machine.description.frame.frame_pointer])
            }
            () if inst.calls => machine.call_clobbers[0],
            () => RegSet::EMPTY,
        };
        let clobbers = machine.overlapping(&inst.clobbers) | implied;
        let calls = inst.calls || inst.control == Control::Call || returns_twice;
        let moves_unseen = moves_unseen(machine, id);
        let pure =
            !inst.has_effect && !inst.reads_memory && inst.control == Control::Continues && !moves_unseen;
        let is_state = |param: &Param| matches!(param.kind, ParamKind::State(_));
        let reads_states = with_parts(machine, &inst.ins).fold(0, |states, kind| {
            if let ParamKind::State(state) = kind { states | 1 << state.0 } else { states }
        });
        let is_contained = !calls
            && reads_states == 0
            && inst.clobbers.is_empty()
            && inst.params().all(|it| it.fixed.is_none());
        let limited = with_parts(machine, inst.params())
            .any(|kind| matches!(kind, ParamKind::Register(class) if machine.limit(class).is_some()));
        let overwrites_first = inst.outs.first().is_some_and(|out| out.tied == Some(0));
        let ties = inst.params().filter(|param| param.tied.is_some()).count();
        let is_demanding = !inst.temps.is_empty()
            || !clobbers.is_empty()
            || inst.control == Control::TailCall
            || inst.params().any(|param| param.fixed.is_some() || param.early);
        if !pure {
            (facts.saves_bit, facts.restores_bit) = (None, None);
        }
        if !machine.mode.optimize {
            facts.memory_forms.clear();
        }
        InstInfo {
            is_plain: !(calls || is_demanding || limited)
                && ties == usize::from(overwrites_first)
                && inst.outs.iter().skip(1).all(is_state)
                && facts.half_copies.is_empty(),
            movable: pure && !facts.may_trap && is_contained,
            only_loads: is_contained
                && !moves_unseen
                && !inst.has_effect
                && inst.reads_memory
                && inst.control == Control::Continues
                && inst.ins.len() == 1,
            overwrites_first,
            control: inst.control,
            terminates: !matches!(inst.control, Control::Continues | Control::Call | Control::Trap)
                || inst.ins.iter().any(|param| param.kind == ParamKind::Label),
            calls,
            returns_twice,
            pure,
            speculable: pure && !facts.may_trap && !calls,
            constrained: is_demanding || ties > 0,
            limited,
            links: inst.clobbers.contains(&machine.description.frame.return_address),
            has_delay_slot: inst.delay_slot,
            has_forbidden_slot: inst.forbidden_slot,
            only_fixed: only_fixed(machine, inst),
            clobbers,
            has_clobbers: !clobbers.is_empty(),
            reads_states,
            writes_states: if calls { u32::MAX } else { inst.writes_states },
            only_sets_states: !inst.outs.is_empty() && inst.outs.iter().all(is_state),
            facts,
            stack_form: machine.description.stack_form(id),
            roles: roles(machine.description, inst),
        }
    }
}

fn only_fixed(machine: &TargetMachine, inst: &Inst) -> Option<SmallVec<[(u8, u8); 4]>> {
    let is_simple = |it: &Param| it.tied.is_none() && !it.early && !matches!(it.kind, ParamKind::Operand(_));
    let fixed = (0..).zip(inst.params()).filter_map(|(at, it)| Some((at, machine.preg(it.fixed?)?.number())));
    (inst.temps.is_empty() && inst.params().all(is_simple)).then(|| fixed.collect())
}

/// A temporary gets the scratch register.
fn roles(description: &Description, inst: &Inst) -> SmallVec<[Role; 4]> {
    let of_result = |out: &Param| if let ParamKind::State(_) = out.kind { Role::State } else { Role::Result };
    let of_input = |input: &Param| match input.kind {
        ParamKind::State(_) => Role::State,
        ParamKind::Imm(_) => Role::Immediate,
        ParamKind::Operand(_) => Role::StackAddress,
        _ => Role::Input,
    };
    let of_temporary =
        |temp: &Param| temp.fixed.or(description.frame.scratch).map_or(Role::Result, Role::Register);
    inst.outs
        .iter()
        .map(of_result)
        .chain(inst.ins.iter().map(of_input))
        .chain(inst.temps.iter().map(of_temporary))
        .collect()
}

/// Whether it moves a value to or from a place that no operand shows, and so is needed even if the value is not.
fn moves_unseen(machine: &TargetMachine, id: InstId) -> bool {
    let places = machine.description.conventions.iter().flat_map(|convention| &convention.results);
    let frame = &machine.description.frame;
    let moves = places
        .filter_map(|place| place.moves)
        .chain(frame.return_address_moves)
        .chain(frame.stack_pointer_moves);
    moves.flat_map(<[InstId; 2]>::from).any(|other| other == id)
}

/// The kinds of these parameters, and of the parts of any form that they may take.
fn with_parts<'a>(
    machine: &TargetMachine<'a>,
    params: impl IntoIterator<Item = &'a Param>,
) -> impl Iterator<Item = ParamKind> {
    let description = machine.description;
    let (mut seen, mut pending) = (Vec::new(), Vec::from_iter(params));
    std::iter::from_fn(move || {
        let kind = pending.pop()?.kind;
        if let ParamKind::Operand(operand) = kind
            && !seen.contains(&operand)
        {
            seen.push(operand);
            pending.extend(description[operand].forms.iter().flat_map(|&form| &description[form].parts));
        }
        Some(kind)
    })
}
