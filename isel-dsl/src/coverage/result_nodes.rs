//! Finds the nodes that a rule's result makes, and their keys.

use dag_core::Key;
use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::op::{Op, Slot};
use dag_core::rule::{Node, Phase, Rule, Term, Var, VarKind};
use dag_core::ty::{Kind, Ty};

/// What is known of an operand before the rule has matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownOperand {
    Value,
    /// A constant, with its bits if they don't depend on what was matched.
    Constant(Ty, Option<u128>),
}

/// A node that a `combine` or a `lower` makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultNode {
    pub key: Key,
    pub operands: Vec<KnownOperand>,
}

/// Each slot of a node's signature, with the type that it has there.
fn slots<'a>(node: &'a Node, vars: &'a [Var]) -> impl Iterator<Item = (Slot, Ty)> + 'a {
    let (operands, results) = node.op.signature().map_or((&[][..], &[][..]), |s| (s.operands, s.results));
    let operands = operands.iter().copied().zip(node.operands.iter().map(|operand| operand.ty(vars)));
    operands.chain(results.iter().copied().zip(node.results.iter().copied()))
}

pub fn key_of(description: &Description, node: &Node, vars: &[Var]) -> Key {
    if node.op.signature().is_none() {
        return Key::new(node.op, Ty::VOID);
    }
    let second = slots(node, vars).find(|&(slot, _)| slot == Slot::U).map_or(Ty::VOID, |(_, ty)| ty);
    let mut key = Key::pair(node.op, node.subject, second).with_access(node.access);
    key.access.unaligned &= may_be_unaligned(description, node.subject);
    key
}

pub fn may_be_unaligned(description: &Description, ty: Ty) -> bool {
    ty.bytes() > 1 && !description.misaligned.contains(&ty)
}

/// Whether a graph can hold what the rule matches and what it makes.
pub fn fits_graph(description: &Description, rule: &Rule) -> bool {
    let selects = matches!(rule.phase, Phase::Select | Phase::Match(_));
    let is_legal = |ty: Ty| ty.kind() == Kind::Void || description.is_legal(ty);
    let term_fits = |term: &Term| match term {
        // Only an instruction can take over the arguments of a call.
        Term::Node(node) if matches!(node.op, Op::Call | Op::TailCall | Op::Return) => selects,
        Term::Node(node) => {
            let key = Key::new(node.op, node.subject);
            node.results.iter().all(|&ty| is_legal(ty))
                && slots(node, &rule.vars).all(|(slot, ty)| {
                    slot == Slot::U || ty == key.slot_type(slot, description.pointer, description.boolean)
                })
        }
        _ => is_legal(term.ty(&rule.vars)),
    };
    let mut fits = true;
    rule.pattern.walk(&mut |term| {
        fits &= matches!(term, Term::Var(_) | Term::Node(_) | Term::Const(..) | Term::ConstBits(..))
            && term_fits(term);
    });
    if !selects {
        rule.result.walk(&mut |term| fits &= term_fits(term));
    }
    fits
}

/// The nodes that the rule's result makes and that another rule must then select or lower. Nodes that fold to a
/// constant are left out, as are `freeze` and `view`, which need no instruction.
pub fn result_nodes(description: &Description, rule: &Rule) -> Vec<ResultNode> {
    let mut result_nodes = Vec::new();
    let mut named: Vec<KnownOperand> = (rule.vars.iter())
        .map(|var| match var.kind {
            VarKind::Const(_) | VarKind::ConstBits => KnownOperand::Constant(var.ty, None),
            _ => KnownOperand::Value,
        })
        .collect();
    for step in &rule.result.steps {
        let given = collect(description, rule, &step.term, &named, &mut result_nodes);
        step.names.iter().flatten().take(1).for_each(|name| named[name.index()] = given);
    }
    rule.result
        .results
        .iter()
        .for_each(|term| _ = collect(description, rule, term, &named, &mut result_nodes));
    result_nodes
}

fn collect(
    description: &Description,
    rule: &Rule,
    term: &Term,
    named: &[KnownOperand],
    result_nodes: &mut Vec<ResultNode>,
) -> KnownOperand {
    let operands: Vec<KnownOperand> = term
        .operands()
        .iter()
        .map(|operand| collect(description, rule, operand, named, result_nodes))
        .collect();
    let closed = |expr| evaluate(expr, &description.functions, &[], &()).map(|value| value as u128);
    match term {
        Term::Var(var) => named[var.index()],
        Term::Const(ty, expr) => KnownOperand::Constant(*ty, closed(expr).map(|lane| ty.repeat(lane))),
        Term::ConstBits(ty, expr) => KnownOperand::Constant(*ty, closed(expr)),
        Term::Node(node) if node.op.signature().is_some() || matches!(node.op, Op::Custom(_)) => {
            let key = key_of(description, node, &rule.vars);
            if node.op.is_pure() && !operands.is_empty() && !operands.contains(&KnownOperand::Value) {
                return KnownOperand::Constant(term.ty(&rule.vars), None);
            }
            let made = ResultNode { key, operands };
            if !matches!(key.op, Op::Freeze | Op::View) && !result_nodes.contains(&made) {
                result_nodes.push(made);
            }
            KnownOperand::Value
        }
        _ => KnownOperand::Value,
    }
}
