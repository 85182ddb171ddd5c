//! Operations that the default features can compile, and another setting of them can't.

use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::expr::Expr;
use dag_core::id::FeatureId;
use dag_core::rule::{Phase, Rule};
use dag_core::{Key, Mode};
use rustc_hash::FxHashSet;

use crate::coverage::RuleSet;
use crate::coverage::environments::GuardCase;
use crate::coverage::expression::features_of;
use crate::coverage::required::required_keys;
use crate::coverage::result_nodes::ResultNode;
use crate::diagnostic::counted;
use crate::{Code, Diagnostic, Program};

/// Pairs of features are tried only among so many.
const MAX_PAIRED: usize = 12;
/// How many settings get the whole analysis of coverage, which takes a tenth of a second in an unoptimised macro.
const MAX_ANALYSES: usize = 12;

/// A pattern or a lowering that takes every node of a key where its guard holds, which depends on features.
struct Guarded<'a> {
    rule: usize,
    key: Key,
    guard: &'a Expr,
    /// A bit for each feature that the guard asks about.
    asked: u128,
    /// Whether the guard holds with the default features, in each `GuardCase`.
    usually: Vec<bool>,
}

pub(super) fn check(program: &Program, set: &RuleSet<'_>, warnings: &mut Vec<Diagnostic>) {
    let (description, usual) = (&program.description, set.legality.features);
    let guarded = set.legality.guarded_variants(set).into_iter().filter_map(|(variant, key, guard)| {
        let asked = features_of(description, guard);
        (asked != 0).then(|| Guarded {
            rule: variant.rule,
            key,
            guard,
            asked,
            usually: holds(description, usual, key, guard),
        })
    });
    let guarded: Vec<Guarded> = guarded.collect();

    let (mut analysed, mut reported) = (FxHashSet::default(), FxHashSet::default());
    for features in settings(description, guarded.iter().fold(0, |all, it| all | it.asked)) {
        let suspects = suspects(set, &guarded, features);
        if suspects.is_empty() || analysed.len() == MAX_ANALYSES || !analysed.insert(suspects.clone()) {
            continue;
        }
        let mut missing = missing_with(set, features);
        missing.retain(|&key| reported.insert(key));
        let Some(&first) = missing.first() else { continue };
        let cause = suspects.iter().find(|(at, _)| missing.contains(&guarded[*at].key));
        let (key, (at, risk)) = cause.map_or((first, suspects[0]), |&cause| (guarded[cause.0].key, cause));
        warnings.push(report(
            program,
            features,
            &program.rules[guarded[at].rule],
            risk,
            key,
            missing.len() - 1,
        ));
    }
}

fn holds(description: &Description, features: u128, key: Key, guard: &Expr) -> Vec<bool> {
    let value = |case| evaluate(guard, &description.functions, &[], &case);
    GuardCase::all(features, key.op).map(|case| value(case).is_some_and(|value| value != 0)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Risk {
    /// The guard no longer holds, and no pattern makes up for that.
    Lost,
    /// The guard of a lowering now holds, and its result has to be lowered in its turn.
    MayLoop,
}

/// The rules, by their positions in `guarded`, that may leave a gap with these features.
fn suspects(set: &RuleSet<'_>, guarded: &[Guarded], features: u128) -> Vec<(usize, Risk)> {
    let holds_now = |it: &Guarded| match it.asked & (features ^ set.legality.features) {
        0 => it.usually.clone(),
        _ => holds(set.description, features, it.key, it.guard),
    };
    let now: Vec<Vec<bool>> = guarded.iter().map(holds_now).collect();
    let is_pattern = |it: &Guarded| set.rules[it.rule].phase == Phase::Select;
    let is_selected = |key: Key, case: usize| {
        guarded.iter().zip(&now).any(|(other, now)| other.key == key && is_pattern(other) && now[case])
    };
    let risk = |at: usize, it: &Guarded| {
        let case = (0..now[at].len())
            .find(|&case| it.usually[case] != now[at][case] && !is_selected(it.key, case))?;
        let is_settled = |made: &ResultNode| set.legality.covered.contains(&made.key);
        match it.usually[case] {
            true => Some(Risk::Lost),
            false if set.legality.result_nodes[it.rule].iter().all(is_settled) => None,
            false => Some(Risk::MayLoop),
        }
    };
    guarded.iter().enumerate().filter_map(|(at, it)| Some((at, risk(at, it)?))).collect()
}

/// The required keys that can't be compiled with these features.
fn missing_with(set: &RuleSet<'_>, features: u128) -> Vec<Key> {
    let legality = set.legality_with(features);
    // The tables leave out only the lowerings that loop with the default features.
    let new_cycles =
        legality.cyclic_variants.iter().filter(|&(&variant, _)| !set.legality.is_cyclic(variant));
    let looping: FxHashSet<Key> = new_cycles.filter_map(|(_, cycle)| Some(cycle.first()?.0)).collect();
    let mut missing = required_keys(set.description);
    missing.retain(|key| !legality.reachable.contains(key) || looping.contains(key));
    missing.retain(|&key| set.description.unsupported_reason(key).is_none());
    missing
}

fn report(program: &Program, features: u128, rule: &Rule, risk: Risk, key: Key, others: usize) -> Diagnostic {
    let description = &program.description;
    let setting = spelled(description, features);
    let (key, name) = (key.display(description), &rule.name);
    let (problem, label, remedy) = match risk {
        Risk::Lost => (
            format!("`{}` has no rule for `{key}`", description.name),
            "doesn't apply",
            "add a rule for that case",
        ),
        Risk::MayLoop => (format!("lowering `{key}` never ends"), "applies", "lower it to other operations"),
    };
    let mut warning = Diagnostic::warning(Code::Gap, format!("with {setting}, {problem}"))
        .at(program.sources.spans(&rule.origin).guard, format!("`{name}` {label} then"));
    if others > 0 {
        warning = warning.note(format!("it then lacks {} too", counted(others, "other operation")));
    }
    warning.help(format!("{remedy}, or list the state that the feature must have in the target's `assumes`"))
}

/// The settings other than the default in which one, two or all of the features in `asked` are switched, the smallest
/// changes first. Those that contradict the target's `assumes` are left out.
pub(super) fn settings(description: &Description, asked: u128) -> Vec<u128> {
    let usual = Mode::new(description, true, true);
    let all = (0..description.features.len()).map(FeatureId::new);
    let asked: Vec<FeatureId> = all.clone().filter(|feature| asked >> feature.0 & 1 != 0).collect();
    let mut changes: Vec<Vec<FeatureId>> = asked.iter().map(|&feature| vec![feature]).collect();
    for (at, &second) in asked.iter().enumerate().take(MAX_PAIRED) {
        changes.extend(asked[..at].iter().map(|&first| vec![first, second]));
    }
    changes
        .extend([true, false].map(|was| asked.iter().copied().filter(|&it| usual.has(it) == was).collect()));

    let contradicts = |mode: Mode, feature: FeatureId| {
        let opposite = format!("{}{}", if mode.has(feature) { '-' } else { '+' }, description[feature].name);
        mode.has(feature) != usual.has(feature) && description.assumes.contains(&opposite)
    };
    let mut settings = Vec::new();
    for change in changes {
        let mut mode = usual;
        for feature in change {
            if usual.has(feature) {
                mode.disable(description, feature)
            } else {
                mode.enable(description, feature)
            }
        }
        if mode != usual && !settings.contains(&mode.features) && !all.clone().any(|it| contradicts(mode, it))
        {
            settings.push(mode.features);
        }
    }
    settings
}

/// How a setting differs from the default, as `--mattr` takes it.
pub(super) fn spelled(description: &Description, features: u128) -> String {
    let changed = features ^ Mode::new(description, true, true).features;
    let named = description.features.iter().enumerate().filter(|(index, _)| changed >> index & 1 != 0);
    let signed =
        named.map(|(index, it)| format!("{}{}", if features >> index & 1 != 0 { '+' } else { '-' }, it.name));
    format!("`{}`", signed.collect::<Vec<_>>().join(","))
}
