//! Refutes wrong rules without a solver.
//!
//! Both sides of a rule are evaluated symbolically into one circuit, with a bit that is set where the rule is
//! wrong. Often that bit folds to 0. Otherwise a deterministic search looks for inputs that set it; `isel verify`
//! hands the same circuit to a solver.

pub mod circuit;
pub mod claim;
mod counterexample;
mod machine;
pub mod obligation;
mod refinement;
mod report;
pub mod rule;
pub mod sampler;
pub mod search;
mod simplify;
mod steer;
mod witness;

use dag_core::description::Description;
use dag_core::rule::Rule;

use self::circuit::{FALSE, TRUE};
use self::claim::Claim;
pub use self::counterexample::{Counterexample, lane_text};
pub use self::report::rule_name;
use self::search::{Finding, Search};
use crate::parallel::map_in_parallel;
use crate::{Diagnostic, Program};

/// How many gate evaluations a build spends on one claim, and the least number of samples that it tries.
const WORK: usize = 100_000;
const SAMPLES: usize = 160;
/// How many times as long the search goes on before it calls a guard unsatisfiable.
const PERSISTENCE: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Refuted(Counterexample),
    NeverApplies { is_certain: bool },
    NotRefuted,
}

/// Checks the target's own rules and records.
pub fn check(program: &Program) -> Vec<Diagnostic> {
    let mut diagnostics = check_rules(program, |rule| !rule.from_prelude);
    let (description, sources) = (&program.description, &program.sources);
    for obligation in obligation::obligations(description) {
        if let Some(flaw) = obligation.property.flaw(description) {
            diagnostics.push(report::flawed_obligation(sources, &obligation, &flaw));
        } else if let Ok(claim) = obligation.property.claim(description)
            && let Verdict::Refuted(example) = test(description, &claim, 1)
        {
            diagnostics.push(report::failed_obligation(sources, &obligation, &example));
        }
    }
    diagnostics
}

/// Checks the prelude's rules as they stand for this target, which `check` leaves out.
pub fn check_prelude(program: &Program) -> Vec<Diagnostic> {
    check_rules(program, |rule| rule.from_prelude)
}

/// Searches for a counterexample to one rule, for as long as a build does.
pub fn refute(description: &Description, rule: &Rule) -> Verdict {
    if rule.from_sem || rule.trusted.is_some() {
        return Verdict::NotRefuted;
    }
    rule::claim(description, rule).map_or(Verdict::NotRefuted, |claim| test(description, &claim, 1))
}

/// At most one diagnostic for each rule as it is written, however many instances it has.
fn check_rules(program: &Program, wanted: impl Fn(&Rule) -> bool) -> Vec<Diagnostic> {
    let (description, sources) = (&program.description, &program.sources);
    let rules =
        program.rules.iter().map(|rule| (rule, false)).chain(program.probes.iter().map(|rule| (rule, true)));
    let mut instances: Vec<_> = rules.filter(|(rule, _)| !rule.from_sem && wanted(rule)).collect();
    instances.sort_by_key(|(rule, _)| rule.origin.id);
    let groups: Vec<_> = instances.chunk_by(|a, b| a.0.origin.id == b.0.origin.id).collect();
    let diagnostics = map_in_parallel(&groups, None, |group| {
        let first = group[0].0;
        let flags = rule::added_fast_math_flags(first);
        if !flags.is_empty() && first.trusted.is_none() {
            return Some(report::added_flags(sources, first, flags));
        }
        let (mut applies, mut all_certain) = (false, true);
        for &(rule, is_probe) in *group {
            match refute(description, rule) {
                Verdict::Refuted(example) => {
                    return Some(report::wrong_rule(sources, rule, is_probe, &example));
                }
                Verdict::NeverApplies { is_certain } => all_certain &= is_certain,
                Verdict::NotRefuted => applies = true,
            }
        }
        (!applies && !first.from_prelude).then(|| report::unsatisfiable(sources, first, all_certain))
    });
    diagnostics.into_iter().flatten().collect()
}

/// Searches for a counterexample, `effort` times as long as a build does.
pub fn test(description: &Description, claim: &Claim, effort: usize) -> Verdict {
    let (work, samples) = (WORK * effort, SAMPLES * effort);
    let refuted = |finding| match finding {
        Finding::Found(values) => Counterexample::new(description, claim, &values).map(Verdict::Refuted),
        _ => None,
    };
    let mut search = None;
    // What a hook returns isn't known here, so a sample that depends on one shows nothing.
    if claim.wrong != FALSE && claim.hook.is_none() {
        let search = search.insert(Search::new(&claim.gates, claim.applies, claim.wrong));
        if let Some(verdict) = refuted(search.run(work, samples)) {
            return verdict;
        }
    }
    if claim.applies == TRUE || search.as_ref().is_some_and(|search| search.guard_met) {
        return Verdict::NotRefuted;
    }
    let mut guard = Search::new(&claim.gates, claim.applies, claim.applies);
    let finding = match guard.sample(SAMPLES) {
        Finding::NotFound => guard.run(WORK * PERSISTENCE, SAMPLES * PERSISTENCE / 10),
        finding => finding,
    };
    match finding {
        Finding::Found(values) => {
            let resumed = search.and_then(|mut search| {
                search.start_from(&values);
                refuted(search.run(work, samples))
            });
            resumed.unwrap_or(Verdict::NotRefuted)
        }
        finding => Verdict::NeverApplies { is_certain: matches!(finding, Finding::Impossible) },
    }
}
