//! What the passes need to know of an instruction, worked out from its record and its `sem`.

use dag_core::description::{Control, Inst, Param, ParamKind};
use dag_core::digest::MemoryForm;
use dag_core::expr::Expr;
use dag_core::id::{InstId, StateId};
use dag_core::op::{Behaviour, Op};
use dag_core::rule::{Meaning, Node, Term};
use dag_core::ty::Ty;

use super::TargetMachine;
use super::half_copies::{self, HalfCopy};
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
    pub clobbers: RegSet,
    pub has_clobbers: bool,
    pub reads_states: u32,
    pub writes_states: u32,
    /// All of its results are states.
    pub only_sets_states: bool,
    /// A bit for each result that leaves the rest of its register clear.
    pub zeroes_upper: u8,
    /// It only clears the bits of a register above this many.
    pub zero_extends: Option<u32>,
    /// It only copies to or from the halves of a pair.
    pub half_copies: Vec<HalfCopy>,
    /// It only puts a bit of a state in a register, as 0 or 1.
    pub saves_bit: Option<StateBit>,
    /// It only sets a bit of a state to whether a register isn't 0, and leaves the other fields unknown.
    pub restores_bit: Option<StateBit>,
    pub swap: Option<Swap>,
    pub memory_forms: Vec<MemoryForm>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StateBit {
    pub state: StateId,
    field: usize,
}

/// Two parameters, the first of them tied, whose registers can trade places without changing the result.
#[derive(Clone, Copy)]
pub struct Swap {
    pub tied: usize,
    pub other: usize,
    /// The condition to invert as they do.
    pub condition: Option<usize>,
}

impl InstInfo {
    pub(super) fn new(machine: &TargetMachine, id: InstId) -> Self {
        let inst = &machine.description[id];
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
        let mut may_trap = false;
        inst.sem.body.walk(&mut |term| {
            use Op::*;
            let Term::Node(node) = term else { return };
            may_trap |= node.subject.is_float()
                || matches!(node.op, SDiv | UDiv | SRem | URem | SDivRem | UDivRem | FpToSi | FpToUi)
                || !node.flags.is_empty();
        });
        let is_state = |param: &Param| matches!(param.kind, ParamKind::State(_));
        let zeroing = inst
            .outs
            .iter()
            .enumerate()
            .take(8)
            .filter(|&(at, _)| inst.zeroes_upper(machine.description, at));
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
        let half_copies =
            if machine.paired_banks == 0 { Vec::new() } else { half_copies::find(machine.description, inst) };
        InstInfo {
            is_plain: !(calls || is_demanding || limited)
                && ties == usize::from(overwrites_first)
                && inst.outs.iter().skip(1).all(is_state)
                && half_copies.is_empty(),
            movable: pure && !may_trap && is_contained,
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
            speculable: pure && !may_trap && !calls,
            constrained: is_demanding || ties > 0,
            limited,
            links: inst.clobbers.contains(&machine.description.frame.return_address),
            clobbers,
            has_clobbers: !clobbers.is_empty(),
            reads_states,
            writes_states: if calls { u32::MAX } else { inst.writes_states },
            only_sets_states: !inst.outs.is_empty() && inst.outs.iter().all(is_state),
            zeroes_upper: zeroing.fold(0, |set, (at, _)| set | 1 << at),
            zero_extends: zero_extends(machine, inst),
            half_copies,
            saves_bit: saved_bit(inst).filter(|_| pure),
            restores_bit: restored_bit(inst).filter(|_| pure),
            swap: swap(inst),
            memory_forms: if machine.mode.optimize {
                machine.target.digest.memory_forms[id.index()].clone()
            } else {
                Vec::new()
            },
        }
    }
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

fn zero_extends(machine: &TargetMachine, inst: &Inst) -> Option<u32> {
    let ([out], [input], node) = (&inst.outs[..], &inst.ins[..], first_result(&inst.sem)?) else {
        return None;
    };
    let (ParamKind::Register(wide), ParamKind::Register(narrow)) = (out.kind, input.kind) else {
        return None;
    };
    let plain = node.op == Op::Zext && input_of(&node.operands[0]) == Some(0) && !out.ty.is_vector();
    let is_shared = machine.bank(wide) == machine.bank(narrow) && !machine.description[wide].holds_pairs;
    (plain && is_shared).then_some(input.ty.bits())
}

fn saved_bit(inst: &Inst) -> Option<StateBit> {
    let ([_], &[Param { kind: ParamKind::State(state), .. }]) = (&inst.outs[..], &inst.ins[..]) else {
        return None;
    };
    let node = first_result(&inst.sem)?;
    match (node.op, &node.operands[..]) {
        (Op::Zext, &[Term::Field(Ty::I1, _, field)]) => Some(StateBit { state, field: field.into() }),
        _ => None,
    }
}

fn restored_bit(inst: &Inst) -> Option<StateBit> {
    let (&[Param { kind: ParamKind::State(state), .. }], [_]) = (&inst.outs[..], &inst.ins[..]) else {
        return None;
    };
    let is_known = |(_, term): &(usize, &Term)| !matches!(term, Term::Node(node) if node.op == Op::Unknown);
    let mut known = first_result(&inst.sem)?.operands.iter().enumerate().filter(is_known);
    let (Some((field, Term::Node(test))), None) = (known.next(), known.next()) else { return None };
    let is_nonzero =
        matches!((test.op, &test.operands[..]), (Op::Ne, [Term::Var(_), Term::Const(_, Expr::Int(0))]));
    is_nonzero.then_some(StateBit { state, field })
}

fn swap(inst: &Inst) -> Option<Swap> {
    let (out, others) = inst.outs.split_first()?;
    let (tied, node) = (usize::from(out.tied?), first_result(&inst.sem)?);
    let (condition, a, b) = match &node.operands[..] {
        [a, b]
            if node.op.signature()?.behaviour == Behaviour::Commutes
                && node.op.mirrored() == Some(node.op) =>
        {
            (None, a, b)
        }
        [Term::Holds(_, test), a, b] if node.op == Op::Select => (Some(input_of(&test[0])?), a, b),
        _ => return None,
    };
    let (a, b) = (input_of(a)?, input_of(b)?);
    let other = if a == tied { b } else { Some(a).filter(|_| b == tied)? };
    let (first, second) = (inst.ins.get(tied)?, inst.ins.get(other)?);
    let flat = inst.ins.iter().all(|param| !matches!(param.kind, ParamKind::Operand(_)));
    let alike = first.kind == second.kind && first.fixed.is_none() && second.fixed.is_none();
    let position = |input: usize| inst.outs.len() + input;
    (flat && alike && !inst.has_effect && others.iter().all(|out| out.ty.as_state().is_some()))
        .then(|| Swap { tied: position(tied), other: position(other), condition: condition.map(position) })
}

/// The operation that gives the first result, seen through the names of a block.
pub(super) fn first_result(sem: &Meaning) -> Option<&Node> {
    let mut term = sem.body.results.first().or(sem.body.steps.last().map(|step| &step.term))?;
    for step in sem.body.steps.iter().rev() {
        if matches!(term, Term::Var(var) if step.names.first() == Some(&Some(*var))) {
            term = &step.term;
        }
    }
    if let Term::Node(node) = term { Some(&**node).filter(|node| node.taken == 0) } else { None }
}

pub(super) fn input_of(term: &Term) -> Option<usize> {
    if let Term::Var(var) = term { Some(var.index()) } else { None }
}
