//! Makes a pattern of a block, which may have several results and effects.
//!
//! Such a *joint* pattern is a `merge` of its parts: the values that the block yields, and then its effects. Each `let`
//! stands where it is first used, and gives its name to that node.

use dag_core::description::Effect;
use dag_core::id::VarId;
use dag_core::op::{Behaviour, Op};
use dag_core::rule::{Node, Step, Term, Var, VarKind};
use dag_core::ty::Ty;

use crate::catalog::Catalog;
use crate::limits;

/// Why a block can't be a pattern.
pub type Reason = &'static str;

/// The search for the parts grows with their number.
const MAX_PARTS: usize = 8;

/// A block of one part gives an ordinary pattern. A `let` that nothing uses is left out.
pub fn block_pattern(
    catalog: &Catalog,
    vars: &[Var],
    steps: &[Step],
    results: &[Term],
) -> Result<Term, Reason> {
    let is_effect = |term: &&Term| matches!(term, Term::Node(node) if node.results.is_empty());
    let effects = steps.iter().map(|step| &step.term).filter(is_effect);
    let mut inliner = Inliner { steps, is_inlined: vec![false; steps.len()] };
    let parts = results.iter().chain(effects).map(|term| inliner.term(term, 0));
    let mut parts = parts.collect::<Result<Vec<Term>, Reason>>()?;
    for (step, is_inlined) in steps.iter().zip(inliner.is_inlined) {
        if !is_inlined && !is_effect(&&step.term) && any_node(&step.term, |op| is_ordered(catalog, op)) {
            return Err("it has an effect beside its result");
        }
    }
    match parts.len() {
        0 => return Err("it has no result and no effect that a node could match"),
        1 => return Ok(parts.remove(0)),
        count if count > MAX_PARTS => return Err("it has more than 8 results and effects"),
        _ => {}
    }
    check_order(catalog, steps.iter().map(|step| &step.term).chain(results))?;
    check_parts(vars, &parts)?;
    Ok(Term::Node(Box::new(Node {
        op: Op::Merge,
        subject: Ty::VOID,
        results: results.iter().map(|result| result.ty(vars)).collect(),
        taken: 0,
        operands: parts,
        flags: Default::default(),
        access: Default::default(),
        one_use: false,
        name: None,
    })))
}

fn is_ordered(catalog: &Catalog, op: Op) -> bool {
    catalog.effect_of(op) != Effect::No || catalog.reads_memory(op)
}

fn any_node(term: &Term, test: impl Fn(Op) -> bool) -> bool {
    let mut found = false;
    term.walk(&mut |term| found |= matches!(term, Term::Node(node) if test(node.op)));
    found
}

/// The matcher finds loads, then stores, and then a branch.
fn check_order<'t>(catalog: &Catalog, terms: impl Iterator<Item = &'t Term>) -> Result<(), Reason> {
    let mut ops = Vec::new();
    for term in terms {
        term.walk(&mut |term| ops.extend(if let Term::Node(node) = term { Some(node.op) } else { None }));
    }
    let stage = |op: Op| match op {
        Op::Store | Op::TruncStore => Ok(1),
        Op::BrCond => Ok(2),
        _ if op.behaviour() == Some(Behaviour::Reads) => Ok(0),
        _ => Err("only loads, stores and a `brcond` can be matched together with something else"),
    };
    let stages = ops.into_iter().filter(|&op| is_ordered(catalog, op)).map(stage);
    match stages.collect::<Result<Vec<_>, _>>()?.is_sorted_by(|&a, &b| a <= b && a < 2) {
        true => Ok(()),
        false => Err("its loads must come before its stores, and a branch must come last"),
    }
}

/// Each part is a node of its own, which the matcher can find from the others.
fn check_parts(vars: &[Var], parts: &[Term]) -> Result<(), Reason> {
    let mut names: Vec<VarId> = Vec::new();
    let mut shared: Vec<Vec<VarId>> = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        let is_new = |var: VarId| {
            let is_it =
                |other: &Term| *other == *part || matches!(other, Term::Node(node) if node.name == Some(var));
            names.contains(&var) && !parts[..at].iter().any(is_it)
        };
        match part {
            Term::Node(node) if node.results.len() <= 1 && !matches!(node.op, Op::Freeze | Op::View) => {}
            &Term::Var(var) if is_new(var) => {}
            _ => return Err("each of its results must be the one result of an operation of its own"),
        }
        let mut own = Vec::new();
        part.walk(&mut |term| match term {
            Term::Var(var) if is_link(vars[var.index()].kind) => own.push(*var),
            Term::Node(node) => {
                names.extend(node.name);
                own.extend(node.name);
            }
            _ => {}
        });
        shared.push(own);
    }
    let is_effect = |at: usize| parts[at].ty(vars) == Ty::VOID;
    let are_linked = |a: usize, b: usize| {
        is_effect(a) && is_effect(b) || shared[a].iter().any(|var| shared[b].contains(var))
    };
    let mut found = vec![0];
    while let Some(next) =
        (0..parts.len()).find(|at| !found.contains(at) && found.iter().any(|&it| are_linked(it, *at)))
    {
        found.push(next);
    }
    if found.len() == parts.len() { Ok(()) } else { Err("its results and effects have no value in common") }
}

/// A constant has too many users to lead from one part to another.
pub fn is_link(kind: VarKind) -> bool {
    !matches!(kind, VarKind::Const(_) | VarKind::ConstBits | VarKind::Label)
}

struct Inliner<'b> {
    steps: &'b [Step],
    is_inlined: Vec<bool>,
}

impl Inliner<'_> {
    fn term(&mut self, term: &Term, depth: usize) -> Result<Term, Reason> {
        if depth > limits::EXPRESSION_DEPTH {
            return Err("it is too deep");
        }
        match *term {
            Term::Var(var)
                if let Some(at) = self.steps.iter().position(|step| step.names.contains(&Some(var))) =>
            {
                let Step { names, term: bound } = &self.steps[at];
                let Term::Node(node) = bound else { return self.term(bound, depth + 1) };
                if names[0] != Some(var) {
                    return Err("it uses the second result of an operation");
                }
                if node.name.is_some() {
                    return Err("a term has both a `let` and an `@`");
                }
                match std::mem::replace(&mut self.is_inlined[at], true) {
                    true => Ok(term.clone()),
                    false => self.node(node, Some(var), depth),
                }
            }
            Term::Node(ref node) => self.node(node, node.name, depth),
            _ => Ok(term.clone()),
        }
    }

    fn node(&mut self, node: &Node, name: Option<VarId>, depth: usize) -> Result<Term, Reason> {
        let operands = node.operands.iter().map(|operand| self.term(operand, depth + 1));
        let operands = operands.collect::<Result<_, _>>()?;
        Ok(Term::Node(Box::new(Node { operands, results: node.results.clone(), name, ..*node })))
    }
}
