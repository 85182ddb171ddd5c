//! Small, well-typed changes to a rule.

use dag_core::description::{Description, Param};
use dag_core::expr::{Builtin, Expr};
use dag_core::id::{ConditionId, InstId};
use dag_core::op::{Behaviour, Op};
use dag_core::rule::{Node, Rule, Term, VarKind};

pub struct Mutant {
    pub kind: &'static str,
    pub rule: Rule,
}

const SWAPPED: &str = "swapped operands";
const OPCODE: &str = "changed opcode";
const OFF_BY_ONE: &str = "constant off by one";
const DROPPED: &str = "dropped guard";

pub fn mutants(description: &Description, rule: &Rule) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    let mut add = |kind, edit: &dyn Fn(&mut Rule)| {
        let mut rule = rule.clone();
        edit(&mut rule);
        mutants.push(Mutant { kind, rule });
    };
    for (kind, term) in changes(description, rule, &rule.pattern) {
        add(kind, &|rule| rule.pattern = term.clone());
    }
    for (index, step) in rule.result.steps.iter().enumerate() {
        for (kind, term) in changes(description, rule, &step.term) {
            add(kind, &|rule| rule.result.steps[index].term = term.clone());
        }
    }
    for (index, result) in rule.result.results.iter().enumerate() {
        for (kind, term) in changes(description, rule, result) {
            add(kind, &|rule| rule.result.results[index] = term.clone());
        }
    }
    if let Some(guard) = &rule.guard {
        add(DROPPED, &|rule| rule.guard = None);
        for (kind, guard) in guard_changes(guard) {
            add(kind, &|rule| rule.guard = Some(guard.clone()));
        }
    }
    for index in
        (0..rule.vars.len()).filter(|&index| matches!(rule.vars[index].kind, VarKind::Const(Some(_))))
    {
        add(DROPPED, &|rule| rule.vars[index].kind = VarKind::Const(None));
    }
    mutants
}

/// `term`, with one change anywhere in it.
fn changes(description: &Description, rule: &Rule, term: &Term) -> Vec<(&'static str, Term)> {
    let node = match term {
        Term::Node(node) => node,
        Term::Const(ty, expr) => {
            return off_by_one(expr).map(|expr| (OFF_BY_ONE, Term::Const(*ty, expr))).into();
        }
        Term::Condition(id) => {
            let peers = (0..description.conditions.len()).map(ConditionId::new);
            let peers = peers.filter(|&peer| description[peer].state == description[*id].state);
            return neighbours(peers.collect(), *id).map(|peer| (OPCODE, Term::Condition(peer))).collect();
        }
        _ => return Vec::new(),
    };
    let mut changed = Vec::new();
    let mut add = |kind, edit: &dyn Fn(&mut Node)| {
        let mut node = node.clone();
        edit(&mut node);
        changed.push((kind, Term::Node(node)));
    };
    neighbours(peers(description, node.op), node.op).for_each(|op| add(OPCODE, &|node| node.op = op));
    for second in 1..node.operands.len() {
        let (a, b) = (&node.operands[second - 1], &node.operands[second]);
        let same_kind =
            params(description, node.op).is_none_or(|params| params[second - 1].kind == params[second].kind);
        if a != b && same_kind && a.ty(&rule.vars) == b.ty(&rule.vars) {
            add(SWAPPED, &|node| node.operands.swap(second - 1, second));
        }
    }
    for (index, operand) in node.operands.iter().enumerate() {
        for (kind, operand) in changes(description, rule, operand) {
            add(kind, &|node| node.operands[index] = operand.clone());
        }
    }
    changed
}

fn off_by_one(expr: &Expr) -> [Expr; 2] {
    [1, -1].map(|step| Expr::Apply(Builtin::Add, vec![expr.clone(), Expr::Int(step)]))
}

/// Without one of the tests that `&&` joins, or with one number changed.
fn guard_changes(guard: &Expr) -> Vec<(&'static str, Expr)> {
    let within = |parts: &[Expr], rebuild: &dyn Fn(Vec<Expr>) -> Expr| -> Vec<_> {
        let changed = (0..parts.len())
            .flat_map(|index| guard_changes(&parts[index]).into_iter().map(move |new| (index, new)));
        changed
            .map(|(index, (kind, part))| {
                (kind, rebuild([&parts[..index], &[part], &parts[index + 1..]].concat()))
            })
            .collect()
    };
    match guard {
        Expr::Int(_) => off_by_one(guard).map(|expr| (OFF_BY_ONE, expr)).into(),
        Expr::Apply(builtin, operands) => within(operands, &|operands| Expr::Apply(*builtin, operands)),
        Expr::If(parts) if parts[2] == Expr::Int(0) => {
            let both =
                |parts: Vec<Expr>| Expr::If(Box::new([parts[0].clone(), parts[1].clone(), Expr::Int(0)]));
            parts[..2].iter().map(|half| (DROPPED, half.clone())).chain(within(&parts[..2], &both)).collect()
        }
        _ => Vec::new(),
    }
}

fn params(description: &Description, op: Op) -> Option<&[Param]> {
    match op {
        Op::Machine(inst) => Some(&description[inst].ins),
        Op::Form(form) => Some(&description[form].parts),
        _ => None,
    }
}

/// The operations or instructions that have the signature of `op`.
pub fn peers(description: &Description, op: Op) -> Vec<Op> {
    if let Op::Machine(inst) = op {
        let shape = |id: InstId| {
            let kinds =
                |params: &[Param]| params.iter().map(|param| (param.kind, param.ty)).collect::<Vec<_>>();
            (kinds(&description[id].outs), kinds(&description[id].ins))
        };
        let own = shape(inst);
        return (0..description.insts.len())
            .map(InstId::new)
            .filter(|&id| shape(id) == own)
            .map(Op::Machine)
            .collect();
    }
    let shape = |op: Op| {
        let signature = op.signature()?;
        let is_pure = matches!(signature.behaviour, Behaviour::Pure | Behaviour::Commutes);
        let kind = (is_pure, signature.behaviour == Behaviour::Internal, signature.name.starts_with("fp"));
        Some((signature.operands, signature.results, signature.subject, signature.second, kind))
    };
    Op::GENERIC.iter().copied().filter(|&peer| op != Op::Unknown && shape(peer) == shape(op)).collect()
}

/// The items just before and after `own`, which are the most like it.
pub fn neighbours<T: Copy + PartialEq>(all: Vec<T>, own: T) -> impl Iterator<Item = T> {
    let position = all.iter().position(|&item| item == own);
    let steps = 0..all.len().saturating_sub(1).min(2);
    steps.filter_map(move |step| Some(all[(position? + [1, all.len() - 1][step]) % all.len()]))
}
