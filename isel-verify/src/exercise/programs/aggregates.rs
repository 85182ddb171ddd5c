//! A program that passes structures, complex numbers and vectors to and from C. A front end decides what these become
//! in the IR, so the description's half is written in C too, and goes through clang.

use dag_core::description::Description;

use super::harness::{Build, Harness, TestProgram};
use crate::exercise::report::Outcome;

pub fn test(description: &Description, harness: &Harness) -> Result<Outcome, String> {
    // Without registers for them, compilers disagree among themselves about vectors.
    let has_vectors = description.legal.iter().any(|(ty, _)| ty.is_vector() && ty.bits() == 128);
    let option = if has_vectors { "#define HAS_VECTORS\n" } else { "" };
    let c = format!("{option}{}", include_str!("aggregates.c"));
    let outcome = run(harness, &c)?;
    // Where clang's own code fails too, its IR is at fault, and no description can mend that. The compilers disagree
    // about complex numbers under some conventions, so structures then take their place.
    if outcome.is_failure() && harness.run_clangs_code(&ours(&c), &c)?.is_failure() {
        return run(harness, &format!("#define WITHOUT_COMPLEX\n{c}"));
    }
    Ok(outcome)
}

fn ours(c: &str) -> String {
    format!("#define OURS\n{c}")
}

fn run(harness: &Harness, c: &str) -> Result<Outcome, String> {
    match harness.toolchain.translate_c("aggregates", &ours(c))? {
        Some(ir) => harness.run(&TestProgram { ir, c: c.into(), builds: &[Build::Usual] }),
        None => Ok(Outcome::skipped("it needs `--clang`")),
    }
}
