//! Checks of the rules as a whole: none is missing, none is dead, and rewriting ends.

mod clobber;
mod constants;
mod dead;
mod loops;
mod missing;
mod shadows;

pub use self::constants::check as constants;
use crate::coverage::RuleSet;
use crate::{Diagnostic, Program};

/// Finds rules that clobber a state, loop, are missing or can never apply.
pub fn rules(program: &Program, set: &RuleSet<'_>) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    clobber::check(program, &mut diagnostics);
    let looping = loops::check(program, set, &mut diagnostics);
    missing::check(program, set, &looping, &mut diagnostics);
    dead::check(program, set, &looping, &mut diagnostics);
    diagnostics
}
