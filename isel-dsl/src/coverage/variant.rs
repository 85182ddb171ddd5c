//! Turns a pattern into lists of checks: one for each way that it can match.

use std::cmp::Reverse;

use dag_core::Key;
use dag_core::description::{Description, Effect};
use dag_core::expr::Expr;
use dag_core::id::VarId;
use dag_core::op::{Behaviour, Op};
use dag_core::rule::{Node, Phase, Rule, Term, VarKind};
use dag_core::tables::Test;
use dag_core::ty::{Ty, sign_extend};

use super::accesses::alters_access;
use super::expression::{EVERYTHING, interval, over_slots};
use super::pool::Pools;
use super::result_nodes::{fits_graph, key_of};

/// Past this many, the remaining operations of a pattern match only as written.
const MAX_VARIANTS: usize = 256;

/// A test, and the slot that it applies to.
pub type Check = (u16, Test);

/// Whether no value passes both.
pub fn contradict(a: &Check, b: &Check) -> bool {
    a.0 == b.0
        && match (&a.1, &b.1) {
            (Test::Node { .. }, Test::Node { .. }) | (Test::Type(_), Test::Type(_)) => a.1 != b.1,
            (Test::Between(a_low, a_high), Test::Between(b_low, b_high)) => a_high < b_low || b_high < a_low,
            _ => false,
        }
}

/// Decides which of two rules is preferred: the one with the lesser rank. Their names break a tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub priority: Reverse<i32>,
    pub from_prelude: bool,
    pub size: Reverse<u32>,
    pub cost: u64,
    pub swapped: bool,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub rule: usize,
    pub rank: Rank,
    /// Absent if the pattern is a lone value or operand.
    pub root: Option<Key>,
    pub is_one_node: bool,
    /// It splits, widens, repeats or drops the load or store at its root, which therefore shouldn't be volatile.
    pub alters_access: bool,
    pub checks: Vec<Check>,
    /// The slot of each variable of the pattern.
    pub slots: Vec<Option<u16>>,
}

/// The variants of every rule that can meet a graph, best first.
pub fn all(description: &Description, rules: &[Rule], pools: &mut Pools) -> Vec<Variant> {
    let mut variants: Vec<Variant> = Vec::new();
    for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| fits_graph(description, rule)) {
        let (first, rank) = (variants.len(), rank(description, rule));
        let mut choices = Some(Vec::new());
        for _ in 0..MAX_VARIANTS {
            let Some(taken) = choices else { break };
            let mut flattener = Flattener::new(description, rule, pools, taken);
            flattener.term(&rule.pattern, 0);
            choices = next_choices(&flattener.choices);
            let variant = flattener.finish(index, rank);
            // The operands of a commutative operation may be alike.
            if variants[first..].iter().all(|other| other.checks != variant.checks) {
                variants.push(variant);
            }
        }
    }
    variants.sort_by(|a, b| a.rank.cmp(&b.rank).then_with(|| rules[a.rule].name.cmp(&rules[b.rule].name)));
    variants
}

/// Counts in binary: the next run takes the last choice that was declined, and declines all after it.
fn next_choices(choices: &[bool]) -> Option<Vec<bool>> {
    let last = choices.iter().rposition(|taken| !taken)?;
    Some([&choices[..last], &[true]].concat())
}

fn rank(description: &Description, rule: &Rule) -> Rank {
    let (mut size, mut cost) = (u32::from(rule.guard.is_some()), 0);
    let mut seen = vec![false; rule.vars.len()];
    rule.pattern.walk(&mut |term| {
        size += match term {
            Term::Var(var) if std::mem::replace(&mut seen[var.index()], true) => 1,
            Term::Var(var) => match rule.vars[var.index()].kind {
                VarKind::Const(_) | VarKind::ConstBits | VarKind::Symbol | VarKind::TlsSymbol => 2,
                _ => 0,
            },
            Term::Node(_) => 3,
            _ => 2,
        }
    });
    rule.result.walk(&mut |term| match term {
        Term::Node(node) if let Op::Machine(inst) = node.op => cost += u64::from(description[inst].cost),
        Term::Node(node) if let Op::Form(form) = node.op => cost += u64::from(description[form].cost),
        _ => {}
    });
    Rank {
        priority: Reverse(rule.priority),
        from_prelude: rule.from_prelude,
        size: Reverse(size),
        cost,
        swapped: false,
    }
}

/// Whether the operation is `freeze`, or a `Node` whose meaning has one.
fn freezes(description: &Description, op: Op) -> bool {
    let mut found = op == Op::Freeze;
    if let Op::Custom(id) = op {
        let body = &description[id].sem.body;
        body.walk(&mut |term| description.walk_meaning(term, &mut |node| found |= node.op == Op::Freeze));
    }
    found
}

struct Flattener<'a> {
    description: &'a Description,
    rule: &'a Rule,
    pools: &'a mut Pools,
    /// Whether each choice of a swap or of an `or` is taken. It grows as choices are met.
    choices: Vec<bool>,
    choices_met: usize,
    root: Option<Key>,
    nodes: usize,
    slots: Vec<Option<u16>>,
    checks: Vec<Check>,
    /// Comparisons with computed constants, which can only be checked once every variable is bound.
    equalities: Vec<(u16, &'a Expr, bool)>,
    operands: Vec<Check>,
}

impl<'a> Flattener<'a> {
    fn new(description: &'a Description, rule: &'a Rule, pools: &'a mut Pools, choices: Vec<bool>) -> Self {
        Flattener {
            description,
            rule,
            pools,
            choices,
            choices_met: 0,
            root: None,
            nodes: 0,
            slots: vec![None; rule.vars.len()],
            checks: Vec::new(),
            equalities: Vec::new(),
            operands: Vec::new(),
        }
    }

    fn finish(mut self, rule: usize, rank: Rank) -> Variant {
        let mut expr = |expr| self.pools.exprs.add(over_slots(expr, self.rule, &self.slots));
        let equalities = self.equalities.iter();
        self.checks.extend(
            equalities.map(|&(slot, wanted, whole)| (slot, Test::Equals { expr: expr(wanted), whole })),
        );
        self.checks.extend(self.rule.guard.as_ref().map(|guard| (0, Test::Guard(expr(guard)))));
        self.checks.extend(self.operands);
        let rank = Rank { swapped: self.choices.contains(&true), ..rank };
        let is_one_node = self.root.is_some() && self.nodes <= 1;
        let alters_access = alters_access(self.description, self.rule);
        Variant {
            rule,
            rank,
            root: self.root,
            is_one_node,
            alters_access,
            checks: self.checks,
            slots: self.slots,
        }
    }

    fn choose(&mut self) -> bool {
        if self.choices_met == self.choices.len() {
            self.choices.push(false);
        }
        self.choices_met += 1;
        self.choices[self.choices_met - 1]
    }

    /// Tests what makes the value in a slot, and gives the first slot of its operands.
    fn key(&mut self, slot: u16, key: Key, result: u8, arity: usize) -> u16 {
        let Key { op, subject, second, .. } = key;
        let operands = if arity == 0 { 0 } else { self.pools.operand_slots(slot, arity) };
        self.checks.push((slot, Test::Node { op, subject, second, result, operands, arity: arity as u8 }));
        if slot == 0 {
            self.root = Some(key);
        }
        operands
    }

    fn leaf(&mut self, slot: u16, op: Op, subject: Ty) {
        self.key(slot, Key::new(op, subject), 0, 0);
    }

    fn term(&mut self, term: &'a Term, slot: u16) {
        match term {
            Term::Var(var) => self.variable(*var, slot),
            Term::Node(node) => self.node(node, slot),
            Term::Const(ty, expr) | Term::ConstBits(ty, expr) => {
                self.leaf(slot, Op::Const, *ty);
                let whole = matches!(term, Term::ConstBits(..));
                match expr {
                    Expr::Int(value)
                        if !whole
                            && let Ok(lane) = sign_extend(*value as u128, ty.lane_bits()).try_into() =>
                    {
                        self.checks.push((slot, Test::Between(lane, lane)));
                    }
                    _ => self.equalities.push((slot, expr, whole)),
                }
            }
            _ => unreachable!("`fits_graph` refuses any other term in a pattern"),
        }
    }

    /// Gives whether this is the variable's first use.
    fn bind(&mut self, var: VarId, slot: u16) -> bool {
        match self.slots[var.index()] {
            Some(first) => self.checks.push((slot, Test::Same(first))),
            None => self.slots[var.index()] = Some(slot),
        }
        self.slots[var.index()] == Some(slot)
    }

    fn variable(&mut self, var: VarId, slot: u16) {
        let (ty, kind) = (self.rule.vars[var.index()].ty, self.rule.vars[var.index()].kind);
        if !self.bind(var, slot) {
            return;
        }
        match kind {
            VarKind::Const(imm) => {
                self.leaf(slot, Op::Const, ty);
                let (most, accepted) =
                    (i128::MAX >> (128 - ty.lane_bits()), imm.map(|imm| &self.description[imm].accepts));
                let range = accepted
                    .map_or(Some(EVERYTHING), interval)
                    .map(|(low, high)| (low.max(!most), high.min(most)));
                let test = match range.map(|(low, high)| (low.try_into(), high.try_into())) {
                    _ if range == Some((!most, most)) => ty.is_vector().then_some(Test::Uniform),
                    Some((Ok(low), Ok(high))) => Some(Test::Between(low, high)),
                    _ => imm.map(Test::Imm),
                };
                self.checks.extend(test.map(|test| (slot, test)));
            }
            VarKind::ConstBits => self.leaf(slot, Op::Const, ty),
            VarKind::Symbol => self.leaf(slot, Op::Symbol, Ty::VOID),
            VarKind::TlsSymbol => self.leaf(slot, Op::TlsSymbol, Ty::VOID),
            VarKind::Operand(_) | VarKind::Value | VarKind::Label | VarKind::Condition => {
                if slot == 0 && !matches!(self.rule.phase, Phase::Match(_)) {
                    self.checks.push((slot, Test::Type(ty)));
                }
                if let VarKind::Operand(operand) = kind {
                    self.operands.push((slot, Test::Operand(operand)));
                }
            }
        }
    }

    fn node(&mut self, node: &'a Node, slot: u16) {
        self.nodes += 1;
        let mut key = key_of(self.description, node, &self.rule.vars);
        // A graph has its constants on the right.
        let mirror = key.op.mirrored().filter(|_| !node.operands[1].is_constant(&self.rule.vars));
        let swapped = mirror.is_some() && self.choose();
        let is_operand = matches!(self.rule.phase, Phase::Match(_));
        let as_or = key.op == Op::Add && is_operand && self.choose();
        key.op = if as_or { Op::Or } else { mirror.filter(|_| swapped).unwrap_or(key.op) };
        let first = self.key(slot, key, if slot == 0 { 0 } else { node.taken }, node.operands.len());
        if let Some(name) = node.name {
            self.bind(name, slot);
        }
        let is_inner = slot != 0 || is_operand;
        let is_ordered_node = matches!(key.op, Op::Custom(id)
            if self.description[id].effect != Effect::No || self.description[id].reads_memory);
        let tests = [
            key.op.sees_effects().then_some(Test::Access(key.access)),
            (slot != 0 && key.op.sees_effects() || is_inner && is_ordered_node).then_some(Test::Foldable),
            // A rule may choose the value of a frozen poison, which no other user would know of.
            (is_inner && freezes(self.description, key.op)).then_some(Test::Exclusive),
            (node.one_use && (is_inner || !node.results.is_empty())).then_some(Test::OneUse),
            as_or.then_some(Test::Disjoint),
            (!node.flags.is_empty() && !as_or).then_some(Test::Flags(node.flags)),
        ];
        self.checks.extend(tests.into_iter().flatten().map(|test| (slot, test)));
        if slot == 0 && is_operand && key.op.behaviour() == Some(Behaviour::Reads) {
            self.checks.push((slot, Test::Foldable));
        }
        for index in 0..node.operands.len() {
            let written = if swapped && index < 2 { 1 - index } else { index };
            self.term(&node.operands[written], first + index as u16);
        }
    }
}
