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
use crate::diagnostic::counted;
use crate::{Code, Diagnostic, Program};

/// Pairs of features are tried only among so many.
const MAX_PAIRED: usize = 12;
/// How many settings get the whole analysis of coverage, which takes a tenth of a second in an unoptimised macro.
const MAX_ANALYSES: usize = 12;

pub(super) fn check(program: &Program, set: &RuleSet<'_>, warnings: &mut Vec<Diagnostic>) {
    let (description, usual) = (&program.description, set.legality.features);
    let holds = |features: u128, key: Key, guard: &Expr| -> Vec<bool> {
        let value = |case| evaluate(guard, &description.functions, &[], &case);
        GuardCase::all(features, key.op).map(|case| value(case).is_some_and(|value| value != 0)).collect()
    };
    let mut guarded = set.legality.guarded_variants(set);
    guarded.retain(|&(_, _, guard)| features_of(description, guard) != 0);
    let asked: Vec<u128> = guarded.iter().map(|&(_, _, guard)| features_of(description, guard)).collect();
    let usually: Vec<Vec<bool>> = guarded.iter().map(|&(_, key, guard)| holds(usual, key, guard)).collect();

    let (mut analysed, mut reported) = (FxHashSet::default(), FxHashSet::default());
    for features in settings(description, asked.iter().fold(0, |all, some| all | some)) {
        // A key is at risk where a guard that held no longer does, and no other that now holds makes up for it.
        let now: Vec<Vec<bool>> = (guarded.iter().enumerate())
            .map(|(at, &(_, key, guard))| match asked[at] & (features ^ usual) {
                0 => usually[at].clone(),
                _ => holds(features, key, guard),
            })
            .collect();
        let is_lost = |&at: &usize| {
            let key = guarded[at].1;
            let is_pattern = |other: usize| set.rules[guarded[other].0.rule].phase == Phase::Select;
            let makes_up =
                |case: usize, other: usize| guarded[other].1 == key && is_pattern(other) && now[other][case];
            let is_open =
                |case: usize| !now[at][case] && !(0..guarded.len()).any(|other| makes_up(case, other));
            (0..now[at].len()).any(|case| usually[at][case] && is_open(case))
        };
        let lost: Vec<usize> = (0..guarded.len()).filter(is_lost).collect();
        if lost.is_empty() || analysed.len() == MAX_ANALYSES || !analysed.insert(lost.clone()) {
            continue;
        }
        let mut missing = missing_with(set, features);
        missing.retain(|&key| reported.insert(key));
        let Some(&first) = missing.first() else { continue };
        let cause = lost.iter().map(|&at| guarded[at]).find(|(_, key, _)| missing.contains(key));
        let (key, rule) =
            cause.map_or((first, guarded[lost[0]].0.rule), |(variant, key, _)| (key, variant.rule));
        warnings.push(report(program, features, &program.rules[rule], key, missing.len() - 1));
    }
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

fn report(program: &Program, features: u128, rule: &Rule, key: Key, others: usize) -> Diagnostic {
    let description = &program.description;
    let setting = spelled(description, features);
    let message =
        format!("with {setting}, `{}` has no rule for `{}`", description.name, key.display(description));
    let mut warning = Diagnostic::warning(Code::Gap, message)
        .at(program.sources.spans(&rule.origin).guard, format!("`{}` doesn't apply then", rule.name));
    if others > 0 {
        warning = warning.note(format!("it then lacks {} too", counted(others, "other operation")));
    }
    warning.help(
        "add a rule for that case, or list the state that the feature must have in the target's `assumes`",
    )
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
