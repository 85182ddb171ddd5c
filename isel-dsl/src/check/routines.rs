//! Names of functions that the compiler never calls, so that what a record says about them has no effect.

use dag_core::rule::Term;
use dag_core::runtime;

use crate::{Code, Diagnostic, Program};

/// With a size after it, the one function other than an intrinsic that an instruction can stand for.
const COMPARE_AND_SWAP: &str = "__sync_val_compare_and_swap_";

pub(super) fn check(program: &Program, warnings: &mut Vec<Diagnostic>) {
    let description = &program.description;
    for inst in &description.insts {
        let can_match = |name: &&String| name.starts_with("llvm.") || name.starts_with(COMPARE_AND_SWAP);
        let Some(name) = inst.implements.as_ref().filter(|name| !can_match(name)) else { continue };
        let message = format!("no call of `{}` becomes `{}`", name.escape_debug(), inst.name);
        warnings.push(
            Diagnostic::warning(Code::UnknownRoutine, message)
                .at(program.sources.span(&inst.origin), "it `implements` that function")
                .note(format!("the name must start with `llvm.` or `{COMPARE_AND_SWAP}`")),
        );
    }
    // A finisher brings a library of its own.
    if program.routines.is_empty() || !description.capabilities.has_conventions {
        return;
    }
    let mut known = runtime::usual_names();
    for rule in &program.rules {
        rule.result.walk(&mut |term| {
            if let Term::Runtime(_, name, _) = term {
                known.push(name.clone());
            }
        });
    }
    for (name, span) in program.routines.iter().filter(|(name, _)| !known.contains(name)) {
        warnings.push(
            Diagnostic::warning(
                Code::UnknownRoutine,
                format!("the compiler never calls `{}`", name.escape_debug()),
            )
            .at(*span, "no operation or rule uses a routine of this name")
            .did_you_mean(name, known.iter().map(String::as_str)),
        );
    }
}
