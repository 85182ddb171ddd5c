//! Decides which keys a target can compile, and which lowering each of them takes.
//!
//! It is decided for the default features. What only other features cover is available under a condition.

use dag_core::attrs::Access;
use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::expr::Expr;
use dag_core::op::Op;
use dag_core::rule::{Phase, Rule, Term};
use dag_core::tables::Test;
use dag_core::ty::{low_mask, sign_extend};
use dag_core::{Key, Mode, runtime};
use rustc_hash::{FxHashMap, FxHashSet};

use super::RuleSet;
use super::environments::{GuardCase, Operands};
use super::expression::names_variable;
use super::required::required_keys;
use super::result_nodes::{KnownOperand, ResultNode, result_nodes};
use super::variant::Variant;
use crate::fold::both;

#[derive(Clone, Debug, PartialEq)]
pub enum Availability {
    Always,
    /// When this expression over the features and `pic` holds.
    When(Expr),
    /// Never, because this key can't be compiled.
    Never(Key),
}

/// A cycle of lowerings. Each entry is a key and the rule that lowers it, and that rule makes the next entry's key.
pub type Cycle = Vec<(Key, usize)>;

/// A lowering that takes every node of its key.
#[derive(Clone)]
pub struct Lowering {
    variant: usize,
    pub rule: usize,
    pub needs: Vec<Key>,
}

#[derive(Default)]
pub struct Legality {
    /// The features that are on, as in a `Mode`.
    pub features: u128,
    /// The variants of patterns of one node and of lowerings, by their root without its access.
    by_root: FxHashMap<Key, Vec<usize>>,
    /// Whether each `Operand` has a rule for any value.
    pub takes_any_value: Vec<bool>,
    pub result_nodes: Vec<Vec<ResultNode>>,
    pub covered: FxHashSet<Key>,
    pub reachable: FxHashSet<Key>,
    /// Those of the reachable keys that can do without the library's routines for operations.
    inline: FxHashSet<Key>,
    /// The lowerings of each key that no pattern covers, best first.
    pub lowerings: FxHashMap<Key, Vec<Lowering>>,
    /// The lowerings that are left out of the tables because they would loop, each with its cycle.
    pub cyclic_variants: FxHashMap<usize, Cycle>,
    /// Every key that was asked about, in order.
    pub keys: Vec<Key>,
}

/// The parts of a `RuleSet` that the analysis reads. It runs before the whole set exists.
#[derive(Clone, Copy)]
struct RuleView<'a> {
    description: &'a Description,
    rules: &'a [Rule],
    variants: &'a [Variant],
    exprs: &'a [Expr],
    features: u128,
}

impl<'a> From<&'a RuleSet<'a>> for RuleView<'a> {
    fn from(set: &'a RuleSet<'a>) -> Self {
        RuleView {
            description: set.description,
            rules: set.rules,
            variants: &set.variants,
            exprs: set.exprs(),
            features: set.legality.features,
        }
    }
}

fn distinct<T: PartialEq>(all: Vec<T>) -> impl Iterator<Item = T> {
    let mut kept = Vec::new();
    all.into_iter().for_each(|item| kept.extend((!kept.contains(&item)).then_some(item)));
    kept.into_iter()
}

fn plain(key: Key) -> Key {
    key.with_access(Access::default())
}

/// The slot of the root's operand that is a constant in every graph: a lane's index, or a shuffle's mask.
fn always_constant(variant: &Variant) -> Option<u16> {
    match variant.checks.first()?.1 {
        Test::Node { op: Op::InsertLane | Op::ExtractLane | Op::Shuffle, operands, arity, .. } => {
            Some(operands + u16::from(arity) - 1)
        }
        _ => None,
    }
}

pub fn has_routine(description: &Description, key: Key) -> bool {
    (runtime::routine(key).is_some() || runtime::comparison(key.op, key.subject).is_some())
        && description.unsupported_reason(key).is_none()
}

/// Whether each `Operand` has a rule for any value, or one that passes the value to such an operand.
fn total_operands(all: RuleView<'_>) -> Vec<bool> {
    let mut total = vec![false; all.description.operands.len()];
    loop {
        let next = all.variants.iter().find_map(|variant| {
            let Phase::Match(operand) = all.rules[variant.rule].phase else { return None };
            let passes =
                |&(_, test): &(u16, Test)| matches!(test, Test::Operand(inner) if total[inner.index()]);
            (!total[operand.index()] && variant.checks.iter().all(passes)).then_some(operand)
        });
        let Some(operand) = next else { return total };
        total[operand.index()] = true;
    }
}

impl Legality {
    pub fn new(
        description: &Description,
        rules: &[Rule],
        variants: &[Variant],
        exprs: &[Expr],
        features: u128,
    ) -> Legality {
        let all = RuleView { description, rules, variants, exprs, features };
        let mut legality = Legality {
            features,
            takes_any_value: total_operands(all),
            result_nodes: vec![Vec::new(); rules.len()],
            keys: required_keys(description),
            ..Legality::default()
        };
        for (index, variant) in variants.iter().enumerate() {
            let phase = rules[variant.rule].phase;
            match (phase, variant.root) {
                (Phase::Select | Phase::Lower, Some(key)) if variant.is_one_node => {
                    legality.by_root.entry(plain(key)).or_default().push(index);
                    legality.keys.push(key);
                }
                _ => {}
            }
            if matches!(phase, Phase::Lower | Phase::Combine { .. })
                && legality.result_nodes[variant.rule].is_empty()
            {
                legality.result_nodes[variant.rule] = result_nodes(description, &rules[variant.rule]);
                legality.keys.extend(legality.result_nodes[variant.rule].iter().map(|made| made.key));
            }
        }
        let mut seen = FxHashSet::default();
        legality.keys.retain(|&key| seen.insert(key));
        legality.covered =
            legality.keys.iter().copied().filter(|&key| legality.is_covered(all, key)).collect();
        let uncovered = legality.keys.iter().copied().filter(|key| !legality.covered.contains(key));
        legality.lowerings = uncovered.map(|key| (key, legality.lowerings_of(all, key))).collect();
        legality.inline = legality.closure(legality.covered.clone());
        legality.reachable = legality.covered.clone();
        legality.reachable.extend(legality.keys.iter().filter(|&&key| has_routine(description, key)));
        legality.reachable = legality.closure(legality.reachable.clone());
        legality.break_cycles(all);
        legality
    }

    pub fn is_cyclic(&self, variant: usize) -> bool {
        self.cyclic_variants.contains_key(&variant)
    }

    /// Adds to `keys` every key that can be lowered to them, in any number of steps.
    pub fn closure(&self, mut keys: FxHashSet<Key>) -> FxHashSet<Key> {
        let mut open: Vec<_> = self.lowerings.iter().filter(|(key, _)| !keys.contains(key)).collect();
        loop {
            let count = open.len();
            open.retain(|&(&key, lowerings)| {
                let is_ready =
                    lowerings.iter().any(|lowering| lowering.needs.iter().all(|need| keys.contains(need)));
                !(is_ready && keys.insert(key))
            });
            if open.len() == count {
                return keys;
            }
        }
    }

    fn candidates<'a>(
        &'a self,
        all: RuleView<'a>,
        key: Key,
        phase: Phase,
    ) -> impl Iterator<Item = (usize, &'a Variant)> {
        let indices = self.by_root.get(&plain(key)).into_iter().flatten();
        indices.map(move |&index| (index, &all.variants[index])).filter(move |(_, variant)| {
            all.rules[variant.rule].phase == phase && variant.root.is_some_and(|root| root.includes(key))
        })
    }

    /// Returns `None` if the variant takes only some nodes of its key. Otherwise it returns the variant's guard, if
    /// any.
    fn total_guard<'a>(&self, all: RuleView<'a>, variant: &Variant) -> Option<Option<&'a Expr>> {
        let mut guard = None;
        for &(slot, test) in &variant.checks {
            match test {
                Test::Node { .. } | Test::Access(_) if slot == 0 => {}
                Test::Node { op: Op::Const, .. } if Some(slot) == always_constant(variant) => {}
                Test::Operand(operand) if self.takes_any_value[operand.index()] => {}
                Test::Guard(expr) => guard = Some(&all.exprs[expr as usize]),
                _ => return None,
            }
        }
        Some(guard)
    }

    /// Whether these variants between them take every node of a key, with the default features.
    fn are_exhaustive<'a>(
        &self,
        all: RuleView<'a>,
        key: Key,
        variants: impl Iterator<Item = &'a Variant>,
    ) -> bool {
        let guards: Vec<_> = variants.filter_map(|variant| self.total_guard(all, variant)).collect();
        let holds = |guard: &Expr, case: &GuardCase| {
            evaluate(guard, &all.description.functions, &[], case).is_some_and(|v| v != 0)
        };
        guards.contains(&None)
            || (!guards.is_empty()
                && GuardCase::all(all.features, key.op)
                    .all(|case| guards.iter().flatten().any(|guard| holds(guard, &case))))
    }

    fn is_covered(&self, all: RuleView<'_>, key: Key) -> bool {
        self.are_exhaustive(all, key, self.candidates(all, key, Phase::Select).map(|(_, variant)| variant))
    }

    fn lowerings_of(&self, all: RuleView<'_>, key: Key) -> Vec<Lowering> {
        let is_declined = |variant: &Variant| {
            all.rules[variant.rule].from_prelude && all.description.unsupported_reason(key).is_some()
        };
        (self.candidates(all, key, Phase::Lower))
            .filter(|(_, variant)| {
                !is_declined(variant) && self.are_exhaustive(all, key, [*variant].into_iter())
            })
            .map(|(index, &Variant { rule, .. })| {
                let result_nodes = self.result_nodes[rule]
                    .iter()
                    .filter(|made| !self.is_taken_for_its_constants(all, made, false, Some(rule)));
                Lowering { variant: index, rule, needs: result_nodes.map(|made| made.key).collect() }
            })
            .collect()
    }

    /// Whether a rule that matches only certain constant operands takes the node. If the node's constants depend on
    /// what was matched, such a rule is assumed to take it.
    fn is_taken_for_its_constants(
        &self,
        all: RuleView<'_>,
        made: &ResultNode,
        without_lowering: bool,
        maker: Option<usize>,
    ) -> bool {
        if made.operands.iter().all(|&given| given == KnownOperand::Value) {
            return false;
        }
        let lowers_to_covered = |rule: usize| {
            let is_ready = |made: &ResultNode| {
                self.covered.contains(&made.key) || self.is_taken_for_its_constants(all, made, true, None)
            };
            Some(rule) != maker && self.result_nodes[rule].iter().all(is_ready)
        };
        let takes =
            |variant: &Variant| self.total_guard(all, variant).is_none() && self.may_take(all, variant, made);
        self.candidates(all, made.key, Phase::Select).any(|(_, variant)| takes(variant))
            || !without_lowering
                && self
                    .candidates(all, made.key, Phase::Lower)
                    .any(|(_, variant)| takes(variant) && lowers_to_covered(variant.rule))
    }

    fn may_take(&self, all: RuleView<'_>, variant: &Variant, made: &ResultNode) -> bool {
        let Some(&(_, Test::Node { operands: first, .. })) = variant.checks.first() else { return false };
        let operands = Operands {
            first,
            given: &made.operands,
            mode: Mode { features: all.features, pic: true, optimize: true, ..Mode::default() },
        };
        let value =
            |expr: &Expr, locals: &[i128]| evaluate(expr, &all.description.functions, locals, &operands);
        variant.checks[1..].iter().all(|&(slot, test)| {
            let lane = operands.bits(slot, false).map(|(bits, width)| sign_extend(bits, width));
            let is_open = matches!(operands.at(slot), KnownOperand::Constant(_, None));
            match test {
                Test::Node { op, .. } => op == Op::Const && operands.at(slot) != KnownOperand::Value,
                Test::Access(_) => true,
                Test::Operand(operand) => self.takes_any_value[operand.index()],
                Test::Uniform => is_open || lane.is_some(),
                Test::Between(low, high) => {
                    (is_open && low != high)
                        || lane.is_some_and(|lane| (low.into()..=high.into()).contains(&lane))
                }
                Test::Imm(imm) => {
                    is_open
                        || lane.is_some_and(|lane| value(&all.description[imm].accepts, &[lane]) != Some(0))
                }
                Test::Equals { expr, whole } => {
                    (operands.bits(slot, whole).zip(value(&all.exprs[expr as usize], &[])))
                        .is_some_and(|((bits, width), wanted)| wanted as u128 & low_mask(width) == bits)
                }
                Test::Guard(expr) => value(&all.exprs[expr as usize], &[]) != Some(0),
                _ => false,
            }
        })
    }

    /// Gives each key its best lowering whose result can already be compiled. When the keys that remain all wait for
    /// one another, those that have a library routine or another lowering give up the one that they prefer.
    fn break_cycles(&mut self, all: RuleView<'_>) {
        let mut settled = self.covered.clone();
        let mut open: Vec<Key> = self
            .keys
            .iter()
            .copied()
            .filter(|key| self.reachable.contains(key) && !settled.contains(key))
            .collect();
        while !open.is_empty() {
            let count = open.len();
            open.retain(|&key| {
                let is_ready = self
                    .preferred(key)
                    .is_none_or(|lowering| lowering.needs.iter().all(|need| settled.contains(need)));
                !(is_ready && settled.insert(key))
            });
            if open.len() < count {
                continue;
            }
            let is_ready = |lowering: &Lowering| lowering.needs.iter().all(|need| settled.contains(need));
            let has_way_out =
                |key: &Key| has_routine(all.description, *key) || self.lowerings[key].iter().any(is_ready);
            let mut ways: Vec<_> = (open.iter().copied().filter(has_way_out))
                .filter_map(|key| Some((self.preferred(key)?, self.cycle(key, |key| self.preferred(key)))))
                .map(|(lowering, cycle)| {
                    ((cycle.is_empty(), !all.rules[lowering.rule].from_prelude), lowering.variant, cycle)
                })
                .collect();
            let Some(best) = ways.iter().map(|way| way.0).min() else { return };
            ways.retain(|way| way.0 == best);
            self.cyclic_variants.extend(ways.into_iter().map(|(_, variant, cycle)| (variant, cycle)));
        }
    }

    fn preferred(&self, key: Key) -> Option<&Lowering> {
        self.lowerings.get(&key)?.iter().find(|lowering| {
            !self.is_cyclic(lowering.variant)
                && lowering.needs.iter().all(|need| self.reachable.contains(need))
        })
    }

    /// The shortest cycle of lowerings from a key back to itself. It is empty if there is none.
    pub fn cycle<'a>(&self, start: Key, lowering: impl Fn(Key) -> Option<&'a Lowering>) -> Cycle {
        let mut seen = FxHashSet::default();
        let mut paths = std::collections::VecDeque::from([(start, Cycle::new())]);
        while let Some((key, mut path)) = paths.pop_front() {
            let Some(lowering) = lowering(key) else { continue };
            path.push((key, lowering.rule));
            if lowering.needs.contains(&start) {
                return path;
            }
            paths.extend(
                lowering.needs.iter().filter(|&&need| seen.insert(need)).map(|&need| (need, path.clone())),
            );
        }
        Cycle::new()
    }

    /// The condition under which every node that a rule makes can be compiled. With `without_lowering`, a pattern
    /// must select each node as it is.
    pub fn availability(&self, set: &RuleSet<'_>, rule: usize, without_lowering: bool) -> Availability {
        self.availability_within(set.into(), rule, without_lowering, &mut Vec::new())
    }

    /// `lowered` has the keys whose lowerings have led here, and which the rule therefore can't rely on.
    fn availability_within(
        &self,
        all: RuleView<'_>,
        rule: usize,
        without_lowering: bool,
        lowered: &mut Vec<Key>,
    ) -> Availability {
        let mut conditions = Vec::new();
        let available = if without_lowering { &self.covered } else { &self.reachable };
        for made in &self.result_nodes[rule] {
            if self.multiplies_at_a_loss(all, rule, made.key)
                || !available.contains(&made.key)
                    && !self.is_taken_for_its_constants(all, made, without_lowering, Some(rule))
            {
                let patterns = self.candidates(all, made.key, Phase::Select);
                let mut ways: Vec<Expr> =
                    patterns.filter_map(|(_, variant)| self.condition(all, variant)?.cloned()).collect();
                // Whole types of vectors may come with a feature, and then so do the lowerings of their operations.
                if !without_lowering && made.key.subject.is_vector() && !lowered.contains(&made.key) {
                    lowered.push(made.key);
                    let lowerings = self.conditional_lowerings(all, made.key, lowered);
                    ways.extend(lowerings.into_iter().map(|condition| condition.unwrap_or(Expr::Int(1))));
                    lowered.pop();
                }
                match distinct(ways).reduce(|a, b| Expr::If(Box::new([a, Expr::Int(1), b]))) {
                    Some(condition) => conditions.push(condition),
                    None => return Availability::Never(made.key),
                }
            }
        }
        distinct(conditions).reduce(both).map_or(Availability::Always, Availability::When)
    }

    /// For each lowering that can take every node of a key, the condition under which it does, if it has one.
    fn conditional_lowerings(
        &self,
        all: RuleView<'_>,
        key: Key,
        lowered: &mut Vec<Key>,
    ) -> Vec<Option<Expr>> {
        let lowerings = self
            .candidates(all, key, Phase::Lower)
            .filter(|_| all.description.unsupported_reason(key).is_none());
        let conditions = lowerings.filter_map(|(_, variant)| {
            let guard = self.condition(all, variant)?.cloned();
            match self.availability_within(all, variant.rule, false, lowered) {
                Availability::Never(_) => None,
                Availability::When(condition) => Some(guard.into_iter().chain([condition]).reduce(both)),
                Availability::Always => Some(guard),
            }
        });
        conditions.collect()
    }

    /// The prelude divides by means of products. Where each of those is a call, one call that divides is better.
    fn multiplies_at_a_loss(&self, all: RuleView<'_>, rule: usize, made: Key) -> bool {
        let Rule { from_prelude, pattern, .. } = &all.rules[rule];
        let is_division = |op| matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem);
        matches!(made.op, Op::Mul | Op::MulHiS | Op::MulHiU)
            && *from_prelude
            && !self.inline.contains(&made)
            && matches!(pattern, Term::Node(root)
                if is_division(root.op) && has_routine(all.description, Key::new(root.op, root.subject)))
    }

    /// The same as `total_guard`, for a guard over features and `pic` alone.
    fn condition<'a>(&self, all: RuleView<'a>, variant: &Variant) -> Option<Option<&'a Expr>> {
        self.total_guard(all, variant).filter(|guard| !guard.is_some_and(names_variable))
    }

    /// Whether some nodes may have no other rule than this variant: it is one of those that cover their key, or the key
    /// isn't covered.
    pub fn may_be_needed(&self, set: &RuleSet<'_>, variant: &Variant) -> bool {
        self.condition(set.into(), variant).is_some()
            || variant.root.is_some_and(|key| !self.reachable.contains(&key))
    }

    /// The patterns and lowerings that take every node of a key where their guard holds, each with that guard. Keys
    /// that an unguarded pattern covers are left out.
    pub fn guarded_variants<'a>(&self, set: &'a RuleSet<'a>) -> Vec<(&'a Variant, Key, &'a Expr)> {
        let all = RuleView::from(set);
        let guarded = set.variants.iter().filter_map(|variant| {
            let covers =
                variant.is_one_node && matches!(set.rules[variant.rule].phase, Phase::Select | Phase::Lower);
            Some((variant, variant.root.filter(|_| covers)?, self.total_guard(all, variant)??))
        });
        let is_always_covered = |key| {
            self.candidates(all, key, Phase::Select)
                .any(|(_, other)| self.total_guard(all, other) == Some(None))
        };
        guarded.filter(|&(_, key, _)| !is_always_covered(key)).collect()
    }

    /// Lists each key that can be compiled, with whether a pattern selects it as it is, and under what condition.
    pub fn support(&self, set: &RuleSet<'_>) -> Vec<(Key, bool, Option<Expr>)> {
        let (all, mut support) = (RuleView::from(set), Vec::new());
        for &key in &self.keys {
            let patterns = self
                .candidates(all, key, Phase::Select)
                .filter_map(|(_, variant)| self.condition(all, variant));
            let conditions: Vec<_> = patterns.collect();
            if conditions.contains(&None) {
                support.push((key, true, None));
                continue;
            }
            support.extend(conditions.into_iter().map(|condition| (key, true, condition.cloned())));
            if self.reachable.contains(&key) {
                support.push((key, false, None));
                continue;
            }
            let lowerings = self.conditional_lowerings(all, key, &mut vec![key]);
            support.extend(distinct(lowerings).map(|condition| (key, false, condition)));
        }
        support
    }
}
