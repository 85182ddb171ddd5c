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
    match harness.toolchain.translate_c("aggregates", &format!("#define OURS\n{c}"))? {
        Some(ir) => harness.run(&TestProgram { ir, c, builds: &[Build::Usual] }),
        None => Ok(Outcome::skipped("it needs `--clang`")),
    }
}
