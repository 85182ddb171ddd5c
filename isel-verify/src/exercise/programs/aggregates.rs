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
    let Some(ir) = harness.toolchain.translate_c("aggregates", &format!("#define OURS\n{c}"))? else {
        return Ok(Outcome::skipped("it needs `--clang`"));
    };
    let program = TestProgram { ir, c, builds: &[Build::Usual] };
    let outcome = harness.run(&program)?;
    // Clang's IR may itself disagree with the C compiler, as about a complex `float` on the stack of MIPS64. No
    // description can mend that, so it is enough to agree with clang's code.
    if outcome.is_failure()
        && let passed @ Outcome::Passed { .. } = harness.run_with_clang(&program)?
    {
        return Ok(passed);
    }
    Ok(outcome)
}
