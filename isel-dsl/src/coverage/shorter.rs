//! Finds the patterns that take a better-ranked one's place in a function that is optimised for size.
//!
//! Two rules are compared only if they leave the same operations to other rules, since the bytes of those aren't known.
//! A constant that one of them leaves in a register counts as the longest instruction that makes one.
//!
//! A rule may be preferred for a reason that no meaning shows: what a linker expects, or a feature that hardens the code.
//! So only plain arithmetic takes part, and a rule that depends on features gives way only to one with the same guard.

use dag_core::description::{Description, ParamKind};
use dag_core::expr::Expr;
use dag_core::op::Op;
use dag_core::rule::{Phase, Rule, Term, VarKind};
use dag_core::tables::Test;
use rustc_hash::FxHashMap;

use super::expression::walk_with_functions;
use super::variant::{Check, Variant, contradict};

/// How many rules are tried in the place of one, and how many are considered for that. It keeps the tables small.
const MAX_TRIED: usize = 3;
const MAX_CONSIDERED: usize = 64;

/// For each variant that has any, the later ones that make fewer bytes, with the shortest first.
pub fn find(description: &Description, rules: &[Rule], variants: &[Variant]) -> FxHashMap<usize, Vec<usize>> {
    let is_pattern = |rule: &&Rule| rule.phase == Phase::Select;
    let makers = rules.iter().filter(is_pattern).filter(|rule| rule.pattern.is_constant(&rule.vars));
    let constant = makers.map(|rule| bytes(description, rule, 0)).max().unwrap_or(0);

    let mut alike: FxHashMap<_, Vec<(usize, u64)>> = FxHashMap::default();
    for (index, variant) in variants.iter().enumerate() {
        let rule = &rules[variant.rule];
        if is_pattern(&rule) && is_arithmetic(description, rule) {
            let shape: Vec<Check> = variant.checks.iter().copied().filter(is_shape).collect();
            alike
                .entry((rule.priority, variant.root, shape))
                .or_default()
                .push((index, bytes(description, rule, constant)));
        }
    }
    let mut shorter = FxHashMap::default();
    for group in alike.values() {
        for (at, &(index, own)) in group.iter().enumerate() {
            let (checks, guard) = (&variants[index].checks, &rules[variants[index].rule].guard);
            let is_general = guard.as_ref().is_none_or(|guard| !asks_for_mode(description, guard));
            let total = |&(other, bytes): &(usize, u64)| {
                let theirs = &variants[other].checks;
                let clashes = checks.iter().any(|a| theirs.iter().any(|b| contradict(a, b)));
                let left =
                    checks.iter().filter(|&check| is_constant(check) && !theirs.contains(check)).count();
                let total = bytes + left as u64 * constant;
                let may_replace = !clashes && (is_general || *guard == rules[variants[other].rule].guard);
                (may_replace && total < own).then_some((total, other))
            };
            let later = group[at + 1..].iter().filter(|it| it.1 < own).take(MAX_CONSIDERED);
            let mut better: Vec<_> = later.filter_map(total).collect();
            better.sort_unstable();
            if !better.is_empty() {
                shorter.insert(index, better.into_iter().take(MAX_TRIED).map(|(_, other)| other).collect());
            }
        }
    }
    shorter
}

fn is_arithmetic(description: &Description, rule: &Rule) -> bool {
    let mut is_plain = rule.vars.iter().all(|var| !matches!(var.kind, VarKind::Symbol | VarKind::TlsSymbol));
    rule.pattern.walk(&mut |term| is_plain &= !matches!(term, Term::Node(node) if !node.op.is_pure()));
    rule.result.walk(&mut |term| {
        if let Term::Node(node) = term
            && let Op::Machine(inst) = node.op
        {
            is_plain &= description[inst].trusted.is_none();
        }
    });
    is_plain && rule.trusted.is_none()
}

fn asks_for_mode(description: &Description, guard: &Expr) -> bool {
    let mut asks = false;
    walk_with_functions(description, guard, &mut |part| {
        asks |= matches!(part, Expr::Feature(_) | Expr::Pic | Expr::SizeGoal(_));
    });
    asks
}

fn is_constant((_, test): &Check) -> bool {
    matches!(test, Test::Node { op: Op::Const, .. })
}

fn is_shape(check: &Check) -> bool {
    matches!(check.1, Test::Node { .. } | Test::Operand(_)) && !is_constant(check)
}

/// The most that the result takes, if each constant that it wants in a register takes `constant`.
fn bytes(description: &Description, rule: &Rule, constant: u64) -> u64 {
    let mut bytes = 0;
    rule.result.walk(&mut |term| {
        let Term::Node(node) = term else { return };
        let (size, params) = match node.op {
            Op::Machine(inst) => (description[inst].size, &description[inst].ins),
            Op::Form(form) => (0, &description[form].parts),
            _ => return,
        };
        let registers =
            params.iter().zip(&node.operands).filter(|(it, _)| matches!(it.kind, ParamKind::Register(_)));
        bytes += u64::from(size)
            + constant * registers.filter(|(_, term)| term.is_constant(&rule.vars)).count() as u64;
    });
    bytes
}
