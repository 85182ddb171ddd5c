//! Checks of the rules as a whole: none is missing, none is dead, and rewriting ends.

mod clobber;
mod constants;
mod dead;
mod loops;
mod missing;
mod shadows;

use dag_core::Target;

pub(crate) use self::missing::required_keys;
use crate::tables::RuleSet;
use crate::{Diagnostic, Program};

/// Compiles the rules and checks them. The target is absent only if they don't fit in the tables.
pub fn compile_and_check(program: &Program) -> (Option<Target>, Vec<Diagnostic>) {
    let set = RuleSet::new(&program.description, &program.rules);
    let mut diagnostics = Vec::new();
    clobber::check(program, &mut diagnostics);
    let looping = loops::check(program, &set, &mut diagnostics);
    missing::check(program, &set, &looping, &mut diagnostics);
    dead::check(program, &set, &looping, &mut diagnostics);
    let tables = set.tables().map_err(|limit| diagnostics.push(limit)).ok();
    let target = tables.map(|tables| Target::new(program.description.clone(), tables));
    if let Some(target) = &target {
        constants::check(program, target, &mut diagnostics);
    }
    (target, diagnostics)
}
