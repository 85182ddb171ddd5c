//! Checks of the rules as a whole: none is missing, none is dead, and rewriting ends.

mod canonical;
mod constants;
mod dead;
mod example;
mod features;
mod gaps;
mod implication;
mod loops;
mod missing;
mod routines;
mod schedule;
mod shadows;
mod trial;
mod unmade;
mod unselected;

use dag_core::{Key, Target};

pub use self::constants::check as constants;
use crate::coverage::RuleSet;
use crate::{Diagnostic, Program};

/// Finds rules that can't be scheduled, loop, are missing or can never apply.
pub fn rules(program: &Program, set: &RuleSet<'_>) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    schedule::check(program, &mut diagnostics);
    let looping = loops::check(program, set, &mut diagnostics);
    missing::check(program, set, &looping, &mut diagnostics);
    dead::check(program, set, &looping, &mut diagnostics);
    diagnostics
}

/// The keys that lack a rule or whose lowering loops, each with whether it has a lowering. Those without come first.
/// One that the target lowers itself is left out, since the gap is in what it becomes.
pub fn wanted_keys(program: &Program, set: &RuleSet<'_>) -> Vec<(Key, bool)> {
    let mut keys = missing::missing_keys(&program.description, &set.legality);
    keys.extend(loops::check(program, set, &mut Vec::new()).into_iter().flatten().map(|(key, _)| key));
    let lowerings = |key: &Key| set.legality.lowerings.get(key).map_or(&[][..], |all| all);
    keys.retain(|key| lowerings(key).iter().all(|lowering| program.rules[lowering.rule].from_prelude));
    let mut keys: Vec<_> = keys.into_iter().map(|key| (key, !lowerings(&key).is_empty())).collect();
    keys.sort_by_key(|&(_, has_lowering)| has_lowering);
    keys
}

/// For a target that has no errors, finds what is never used and what only some programs would miss.
pub fn warnings(program: &Program, set: &RuleSet<'_>, target: &Target) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    features::check(program, set, &mut warnings);
    constants::check_edges(program, target, &mut warnings);
    gaps::check(program, set, target, &mut warnings);
    canonical::check(program, set, &mut warnings);
    unselected::check(program, set, &mut warnings);
    unmade::check(program, &mut warnings);
    routines::check(program, &mut warnings);
    warnings
}
