//! Rules of the target's own that can never apply.

use dag_core::Key;
use dag_core::rule::{Phase, Rule};
use dag_core::tables::Test;
use rustc_hash::FxHashMap;

use super::shadows::Shadows;
use crate::coverage::RuleSet;
use crate::coverage::legality::{Availability, Cycle};
use crate::coverage::variant::{Check, Rank, Variant};
use crate::{Code, Diagnostic, Program};

#[derive(Clone, Copy)]
enum Cause<'a> {
    /// The first variant takes all that the second would.
    Shadowed(&'a Variant, &'a Variant),
    /// The same, since the second variant's guard implies this one's.
    Implied(&'a Variant),
    Covered(Key),
    Needs(Key),
    /// No graph can hold what the rule matches or makes, so it has no variant.
    NoGraph,
}

pub(super) fn check(
    program: &Program,
    set: &RuleSet<'_>,
    looping: &[Cycle],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let rules = &program.rules;
    // Why each rule is dead, until a variant shows that it isn't.
    let mut causes: Vec<Option<Cause<'_>>> = vec![Some(Cause::NoGraph); rules.len()];
    let mut earlier: FxHashMap<_, Shadows<'_>> = FxHashMap::default();
    let mut always_covered = FxHashMap::default();
    for variant in set.variants.iter().filter(|variant| !rules[variant.rule].from_prelude) {
        let phase = rules[variant.rule].phase;
        let root = variant.root.map(|key| (key.op, key.subject, key.second));
        let availability = set.legality.availability(
            set,
            variant.rule,
            matches!(phase, Phase::Combine { early: false, .. }),
        );
        let mut is_covered = |key| *always_covered.entry(key).or_insert_with(|| is_always_covered(set, key));
        let cause = match (&availability, variant.root) {
            _ if causes[variant.rule].is_none() => None,
            (_, Some(key)) if phase == Phase::Lower && is_covered(key) => Some(Cause::Covered(key)),
            (Availability::Never(key), _) => Some(Cause::Needs(*key)),
            _ => {
                let groups =
                    || [(phase, root), (phase, None)].into_iter().filter_map(|group| earlier.get(&group));
                let plain = groups().find_map(|group| group.first_over(set, variant));
                let implied =
                    || groups().find_map(|group| group.first_implied(set, variant)).map(Cause::Implied);
                plain.map(|other| Cause::Shadowed(other, variant)).or_else(implied)
            }
        };
        if matches!(cause, None | Some(Cause::Implied(_)))
            || matches!(causes[variant.rule], Some(Cause::NoGraph))
        {
            causes[variant.rule] = cause;
        }
        if availability == Availability::Always {
            earlier.entry((phase, root)).or_default().add(set, variant);
        }
    }
    set.joints.iter().for_each(|variant| causes[variant.rule] = None);
    for (&usual, shorter) in &set.shorter {
        let is_dearer = |other: &&Variant| other.rank.cost > set.variants[usual].rank.cost;
        let others = shorter.iter().map(|&other| &set.variants[other]);
        others.filter(is_dearer).for_each(|other| causes[other.rule] = None);
    }
    looping.iter().flatten().for_each(|&(_, rule)| causes[rule] = None);

    let instances: Vec<_> = rules.iter().zip(causes).collect();
    for instances in instances.chunk_by(|a, b| a.0.origin == b.0.origin && a.0.name == b.0.name) {
        let implied = instances.iter().find(|(_, cause)| matches!(cause, Some(Cause::Implied(_))));
        let (rule, cause) = implied
            .or_else(|| instances.iter().find(|(_, cause)| !matches!(cause, Some(Cause::NoGraph))))
            .unwrap_or(&instances[0]);
        if let Some(cause) =
            cause.filter(|_| !rule.from_prelude && instances.iter().all(|(_, cause)| cause.is_some()))
        {
            diagnostics.extend(report(program, rule, cause));
        }
    }
}

/// Whether a pattern takes every node of this key, whichever features are enabled.
fn is_always_covered(set: &RuleSet<'_>, key: Key) -> bool {
    set.legality.covered.contains(&key)
        && set.variants.iter().any(|variant| {
            let is_open = |&(slot, test): &Check| match test {
                Test::Operand(operand) => set.legality.takes_any_value[operand.index()],
                _ => slot == 0 && matches!(test, Test::Node { .. } | Test::Access(_)),
            };
            variant.root.is_some_and(|root| root.includes(key))
                && set.rules[variant.rule].phase == Phase::Select
                && variant.checks.iter().all(is_open)
        })
}

fn report(program: &Program, rule: &Rule, cause: Cause<'_>) -> Option<Diagnostic> {
    let (spans, description) = (program.sources.spans(&rule.origin), &program.description);
    let dead = Diagnostic::error(Code::DeadRule, format!("`{}` can never apply", rule.name));
    let remove = if rule.from_sem { "set `pattern = false` in it" } else { "remove it" };
    Some(match cause {
        Cause::Shadowed(winner, loser) => {
            let other = &program.rules[winner.rule];
            let span = program.sources.spans(&other.origin).pattern;
            match preference(winner.rank, loser.rank) {
                Some(reason) => dead
                    .at(spans.pattern, "whatever this matches")
                    .also(span, format!("`{}` matches too, and {reason}", other.name))
                    .help(format!("{remove}, or give it a higher `priority`")),
                None => Diagnostic::error(Code::AmbiguousRules, format!("only their names decide between `{}` and `{}`", other.name, rule.name))
                    .at(spans.pattern, "whatever this matches")
                    .also(span, format!("`{}` matches too, with the same priority, size and cost", other.name))
                    .help(format!("{remove}, or tell them apart by a `priority`, a `cost` or a guard")),
            }
        }
        Cause::Implied(winner) => {
            let other = &program.rules[winner.rule];
            Diagnostic::warning(Code::NeverFires, format!("`{}` never fires", rule.name))
                .at(spans.pattern, "whatever this matches where its guard holds")
                .also(program.sources.spans(&other.origin).pattern, format!("`{}` matches too, and comes first", other.name))
                .help(format!("{remove}, or give it a higher `priority`"))
        }
        Cause::Covered(key) => dead
            .at(spans.pattern, format!("a pattern takes every `{}` as it is", key.display(description)))
            .help("remove it, or make it a `combine`"),
        Cause::Needs(key) => dead
            .at(spans.result, format!("this makes `{}`, which can't be selected", key.display(description)))
            .help("add a rule for that, or make something else"),
        // An instruction's meaning needn't be anything that a graph holds.
        Cause::NoGraph if rule.from_sem => return None,
        Cause::NoGraph => dead
            .at(spans.pattern, "no graph holds what this matches or makes")
            .note(format!(
                "every value has a type with registers, a comparison gives `{}`, and only a `pat` can match a call or a return",
                description.boolean
            )),
    })
}

fn preference(winner: Rank, loser: Rank) -> Option<&'static str> {
    let reasons = [
        (winner.priority != loser.priority, "has a higher priority"),
        (winner.size != loser.size, "is larger"),
        (winner.cost != loser.cost, "costs less"),
    ];
    reasons.into_iter().find_map(|(differs, reason)| differs.then_some(reason))
}
