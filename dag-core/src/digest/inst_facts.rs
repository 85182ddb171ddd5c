//! What an instruction's `sem` shows, so that compiling needn't unpack that.

use serde::{Deserialize, Serialize};

use super::{HalfCopy, MemoryForm, half_copies};
use crate::description::{Description, Inst, Param, ParamKind};
use crate::expr::Expr;
use crate::id::StateId;
use crate::op::{Behaviour, Op};
use crate::rule::{Meaning, Node, Term};
use crate::ty::Ty;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstFacts {
    pub may_trap: bool,
    /// A bit for each result that leaves the rest of its register clear.
    pub zeroes_upper: u8,
    /// Its result is the bits of its input up to this many, in the same bank.
    pub zero_extends: Option<u32>,
    pub half_copies: Vec<HalfCopy>,
    /// Its result is a bit of a state, as 0 or 1.
    pub saves_bit: Option<StateBit>,
    /// Its result is a state, with one bit that says whether a register isn't 0, and the other fields unknown.
    pub restores_bit: Option<StateBit>,
    pub swap: Option<Swap>,
    pub memory_forms: Vec<MemoryForm>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateBit {
    pub state: StateId,
    field: usize,
}

/// Two parameters, the first of them tied, whose registers can trade places without changing the result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Swap {
    pub tied: usize,
    pub other: usize,
    /// The condition to invert as they do.
    pub condition: Option<usize>,
}

impl InstFacts {
    pub(super) fn new(description: &Description, inst: &Inst, memory_forms: Vec<MemoryForm>) -> Self {
        let zeroing = (0..inst.outs.len().min(8)).filter(|&at| inst.zeroes_upper(description, at));
        InstFacts {
            may_trap: may_trap(&inst.sem),
            zeroes_upper: zeroing.fold(0, |set, at| set | 1 << at),
            zero_extends: zero_extends(description, inst),
            half_copies: half_copies::find(description, inst),
            saves_bit: saved_bit(inst),
            restores_bit: restored_bit(inst),
            swap: swap(inst),
            memory_forms,
        }
    }
}

fn may_trap(sem: &Meaning) -> bool {
    let mut may_trap = false;
    sem.body.walk(&mut |term| {
        use Op::*;
        let Term::Node(node) = term else { return };
        may_trap |= node.subject.is_float()
            || matches!(node.op, SDiv | UDiv | SRem | URem | SDivRem | UDivRem | FpToSi | FpToUi)
            || !node.flags.is_empty();
    });
    may_trap
}

fn zero_extends(description: &Description, inst: &Inst) -> Option<u32> {
    let ([out], [input], node) = (&inst.outs[..], &inst.ins[..], first_result(&inst.sem)?) else {
        return None;
    };
    let (ParamKind::Register(wide), ParamKind::Register(narrow)) = (out.kind, input.kind) else {
        return None;
    };
    let plain = node.op == Op::Zext && input_of(&node.operands[0]) == Some(0) && !out.ty.is_vector();
    let is_shared = description[wide].bank == description[narrow].bank && !description[wide].holds_pairs;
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
