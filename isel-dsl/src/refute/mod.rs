//! Refutes wrong rules without a solver.
//!
//! Both sides of a rule are evaluated symbolically into one circuit, with a bit that is set where the rule is
//! wrong. Often that bit folds to 0. Otherwise a deterministic search looks for inputs that set it; `isel verify`
//! hands the same circuit to a solver.

pub mod circuit;
pub mod claim;
mod constants;
mod counterexample;
mod effects;
mod hooks;
mod machine;
mod memory;
pub mod obligation;
mod opaque;
pub mod refinement;
mod report;
pub mod rule;
pub mod sampler;
pub mod search;
mod simplify;
mod steer;
mod trace;
mod witness;

use dag_core::description::Description;
use dag_core::meaning::Unmodelled;
use dag_core::rule::Rule;

use self::circuit::{FALSE, TRUE};
use self::claim::{Claim, Model};
pub use self::counterexample::{Counterexample, lane_text};
use self::obligation::Property;
pub use self::report::rule_name;
use self::search::{Finding, Search};
pub use self::trace::Symbolic;
use crate::parallel::map_in_parallel;
use crate::{Code, Diagnostic, Program};

/// How many gate evaluations a build spends on one claim, and the least number of samples that it tries.
const WORK: usize = 100_000;
const SAMPLES: usize = 160;
/// How many times as long the search goes on before it calls a guard unsatisfiable.
const PERSISTENCE: usize = 50;
/// For how many choices of its constants a build checks a rule that is too large to unfold for them all.
const CONSTANT_SAMPLES: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Refuted(Counterexample),
    NeverApplies {
        is_certain: bool,
    },
    /// No check can tell whether it is right, for this reason.
    Undecided(String),
    NotRefuted,
}

/// Checks the target's own rules and records.
pub fn check(program: &Program) -> Vec<Diagnostic> {
    let mut diagnostics = check_rules(program, |rule| !rule.from_prelude);
    let (description, sources) = (&program.description, &program.sources);
    for obligation in obligation::obligations(description) {
        if let Some(flaw) = obligation.property.flaw(description) {
            diagnostics.push(report::flawed_obligation(sources, &obligation, &flaw));
            continue;
        }
        diagnostics.extend(match test_obligation(description, obligation.property, 1) {
            Verdict::Refuted(example) => Some(report::failed_obligation(sources, &obligation, &example)),
            Verdict::Undecided(reason) if !obligation.property.is_trusted(description) => {
                Some(report::undecided_obligation(sources, &obligation, &reason))
            }
            _ => None,
        });
    }
    let claims = program.encodings.as_ref().map_or(&[][..], |encodings| &encodings.claims);
    let refuted = map_in_parallel(claims, None, |claim| match test_rule(description, claim, 1) {
        // A line whose instruction says less than the template does shows nothing about the template.
        Verdict::Refuted(example) if !example.reads_unknown && example.code == Code::WrongResult => {
            Some(report::wrong_lines(sources, claim, &example))
        }
        _ => None,
    });
    diagnostics.extend(refuted.into_iter().flatten());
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
    test_rule(description, rule, 1)
}

/// Searches for a counterexample, `effort` times as long as a build does.
pub fn test_rule(description: &Description, rule: &Rule, effort: usize) -> Verdict {
    match judge(description, |model| rule::claim(description, rule, model, &[]), effort) {
        Err(Unmodelled::TooLarge) => test_sampled_constants(description, rule, effort),
        verdict => verdict.unwrap_or_else(undecided),
    }
}

pub fn test_obligation(description: &Description, property: Property, effort: usize) -> Verdict {
    judge(description, |model| property.claim(description, model), effort).unwrap_or_else(undecided)
}

fn undecided(reason: Unmodelled) -> Verdict {
    Verdict::Undecided(reason.to_string())
}

/// Tests the strict claim. If that fails and an assumption could explain why, only the lenient one can refute it.
fn judge(
    description: &Description,
    state: impl Fn(Model) -> Result<Claim, Unmodelled>,
    effort: usize,
) -> Result<Verdict, Unmodelled> {
    let strict = state(Model::Strict)?;
    let verdict = test(description, &strict, effort);
    let (Verdict::Refuted(_), Some(assumption)) = (&verdict, strict.assumption) else { return Ok(verdict) };
    let lenient = state(Model::Lenient)?;
    let example = match test(description, &lenient, effort) {
        Verdict::Refuted(example) if lenient.hooks.is_empty() => Some(example),
        Verdict::Refuted(_) => hooks::refute(description, &lenient),
        _ => None,
    };
    Ok(example.map_or_else(|| Verdict::Undecided(assumption.reason(description)), Verdict::Refuted))
}

fn test_sampled_constants(description: &Description, rule: &Rule, effort: usize) -> Verdict {
    let mut verdict = undecided(Unmodelled::TooLarge);
    let mut doubt = None;
    for constants in constants::accepted(description, rule, CONSTANT_SAMPLES * effort, effort) {
        let state = |model| rule::claim(description, rule, model, &constants);
        match judge(description, state, 1) {
            // The hook may turn these constants down, and be right about others.
            Ok(Verdict::Refuted(example)) if example.despite_hooks => {
                doubt = state(Model::Lenient)
                    .ok()
                    .and_then(|claim| claim.assumption)
                    .map(|it| it.reason(description));
            }
            Ok(refuted @ Verdict::Refuted(_)) => return refuted,
            Ok(Verdict::Undecided(reason)) => doubt = Some(reason),
            Ok(Verdict::NeverApplies { .. }) => {}
            Ok(Verdict::NotRefuted) => verdict = Verdict::NotRefuted,
            Err(reason) => return undecided(reason),
        }
    }
    doubt.map_or(verdict, Verdict::Undecided)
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
        let (mut applies, mut all_certain, mut warning) = (false, true, None);
        for &(rule, is_probe) in *group {
            match refute(description, rule) {
                Verdict::Refuted(example) => {
                    return Some(report::wrong_rule(sources, rule, is_probe, &example));
                }
                Verdict::NeverApplies { is_certain } => all_certain &= is_certain,
                Verdict::Undecided(reason) if !is_probe => {
                    warning.get_or_insert_with(|| report::undecided_rule(sources, rule, &reason));
                }
                Verdict::Undecided(_) | Verdict::NotRefuted => applies = true,
            }
        }
        warning.or_else(|| {
            (!applies && !first.from_prelude).then(|| report::unsatisfiable(sources, first, all_certain))
        })
    });
    diagnostics.into_iter().flatten().collect()
}

/// Searches for inputs that make one claim false, whatever it assumes.
pub fn test(description: &Description, claim: &Claim, effort: usize) -> Verdict {
    let (work, samples) = (WORK * effort, SAMPLES * effort);
    let refuted = |finding| match finding {
        Finding::Found(values) => Counterexample::new(description, claim, &values).map(Verdict::Refuted),
        _ => None,
    };
    let mut search = None;
    if claim.wrong != FALSE {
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
