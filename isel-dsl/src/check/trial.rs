//! Runs the finished tables on small graphs, with the numbers at which their rules change.

use dag_core::attrs::SymbolFacts;
use dag_core::description::Description;
use dag_core::expr::{Builtin, Expr};
use dag_core::graph::Facts;
use dag_core::id::{RuleId, SymbolId, VReg};
use dag_core::op::Op;
use dag_core::rule::{Rule, Term, VarKind};
use dag_core::ty::{Ty, low_mask, sign_extend};
use dag_core::{Dag, Error, Host, Mode, NodeId, Phases, Progress, Scratch, Target, Value};

use crate::coverage::expression::walk_with_functions;

/// Enough for any real guard, and it keeps one that lists thousands of numbers cheap.
const MAX_EDGES: usize = 300;

pub(super) struct Trial<'a> {
    pub target: &'a Target,
    pub dag: Dag,
    scratch: Scratch,
}

/// What happened on the way.
#[derive(Default)]
pub(super) struct Record {
    /// Each rule that fired, with the length of the graph before it did.
    pub fired: Vec<(RuleId, usize)>,
    /// The last rule that took a constant.
    last_constant: Option<(RuleId, NodeId)>,
    /// A constant was left to the pool.
    pub pooled: bool,
    /// The rule that wanted, in a register, the very constant that it was to build.
    pub circular: Option<RuleId>,
}

impl<'a> Trial<'a> {
    pub fn new(target: &'a Target) -> Trial<'a> {
        let dag = Dag::new(target.description.pointer, target.description.boolean);
        Trial { target, dag, scratch: Scratch::default() }
    }

    /// Rewrites the graph with all the results of `root` in use, and then empties it.
    pub fn run(&mut self, root: NodeId, mode: Mode) -> (Record, Option<Error>) {
        for index in 0..self.dag[root].result_count() {
            self.dag.output(VReg::new(index), root.result(index));
        }
        let mut record = Record::default();
        let Trial { target, dag, scratch } = self;
        let error = Phases { dag, target, mode, host: &mut record, scratch }.rewrite_block().err();
        dag.clear();
        (record, error)
    }

    pub fn name_of(&self, rule: RuleId) -> &'a str {
        &self.target.tables.rules[rule.index()].name
    }
}

impl Record {
    /// The rule that asked for the last constant.
    pub fn maker_of_last_constant(&self) -> Option<RuleId> {
        let (taker, node) = self.last_constant?;
        Some(self.fired.iter().rfind(|&&(_, len)| len <= node.index()).map_or(taker, |&(rule, _)| rule))
    }
}

impl Host for Record {
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Value {
        let is_same = |&(_, node): &(RuleId, NodeId)| {
            dag.as_constant(node.value()) == Some(bits) && dag.ty(node.value()) == ty
        };
        self.circular = self.circular.or(self.last_constant.filter(is_same).map(|(rule, _)| rule));
        self.pooled = true;
        dag.symbol(SymbolId(0), SymbolFacts { local: true, private: true, ..SymbolFacts::default() })
    }

    fn runtime_call(&mut self, dag: &mut Dag, _: &str, _: &[Value], result: Ty) -> Option<Value> {
        Some(dag.input(result, VReg::new(dag.len()), Facts::default()))
    }

    fn observe(&mut self, dag: &Dag, progress: Progress) {
        let Progress::Fired { rule, node } = progress else { return };
        self.fired.push((rule, dag.len()));
        if dag[node].op() == Op::Const {
            self.last_constant = Some((rule, node));
        }
    }
}

/// The expressions that decide whether a rule matches: its guard, its literals and what its immediates accept.
pub(super) fn conditions<'a>(description: &'a Description, rule: &'a Rule) -> Vec<&'a Expr> {
    let mut conditions = Vec::from_iter(&rule.guard);
    rule.pattern.walk(&mut |term| match term {
        Term::Const(_, expr) => conditions.push(expr),
        Term::Var(var) if let VarKind::Const(Some(imm)) = rule.vars[var.index()].kind => {
            conditions.push(&description[imm].accepts);
        }
        _ => {}
    });
    conditions
}

/// The numbers that the expressions mention or at which their comparisons change, and those next to them, the smallest
/// first.
pub(super) fn edges<'a>(description: &Description, exprs: impl Iterator<Item = &'a Expr>) -> Vec<i128> {
    let mut numbers = Vec::new();
    for expr in exprs {
        walk_with_functions(description, expr, &mut |part| match part {
            Expr::Int(number) => numbers.push(*number),
            Expr::Apply(Builtin::FitsSigned | Builtin::FitsUnsigned, arguments)
                if let Expr::Int(bits @ 1..=64) = arguments[1] =>
            {
                let limits = [1 << bits, 1 << (bits - 1), -1 << (bits - 1)];
                numbers.extend(limits.into_iter().filter_map(|limit| solved(&arguments[0], limit)));
            }
            Expr::Apply(
                Builtin::Eq | Builtin::Ne | Builtin::Lt | Builtin::Le | Builtin::Gt | Builtin::Ge,
                sides,
            ) if let [subject, Expr::Int(number)] | [Expr::Int(number), subject] = &sides[..] => {
                numbers.extend(
                    [*number, number.wrapping_add(1)].into_iter().filter_map(|it| solved(subject, it)),
                );
            }
            _ => {}
        });
    }
    let mut edges: Vec<i128> =
        numbers.iter().flat_map(|n| [-1, 0, 1].map(|step| n.wrapping_add(step))).collect();
    edges.sort_by_key(|&edge| (edge.unsigned_abs(), edge));
    edges.dedup();
    edges.truncate(MAX_EDGES);
    edges
}

/// A likely value of the variable in `expr` for which that is `wanted`, found by undoing one step after another.
fn solved(expr: &Expr, wanted: i128) -> Option<i128> {
    let Expr::Apply(builtin, arguments) = expr else { return Some(wanted) };
    let undone = |inverse: Builtin, number: i128| inverse.apply([wanted, number, 0]);
    let before = match (builtin, &arguments[1..]) {
        (Builtin::Add, &[Expr::Int(n)]) => undone(Builtin::Sub, n),
        (Builtin::Sub, &[Expr::Int(n)]) => undone(Builtin::Add, n),
        (Builtin::Mul, &[Expr::Int(n)]) => undone(Builtin::Div, n),
        (Builtin::Div, &[Expr::Int(n)]) => undone(Builtin::Mul, n),
        (Builtin::Shl, &[Expr::Int(n)]) => undone(Builtin::Shr, n),
        (Builtin::Shr | Builtin::Bits, &[.., Expr::Int(n)]) => undone(Builtin::Shl, n),
        (Builtin::Xor, &[Expr::Int(n)]) => undone(Builtin::Xor, n),
        (Builtin::Neg | Builtin::Complement, _) => undone(*builtin, 0),
        _ => Some(wanted),
    };
    solved(&arguments[0], before?)
}

/// A constant as a message writes it.
pub(super) fn written(ty: Ty, number: i128) -> String {
    match sign_extend(number as u128, ty.block().bits()) {
        small @ -999..=999 => small.to_string(),
        _ => format!("{:#x}", number as u128 & low_mask(ty.bits())),
    }
}
