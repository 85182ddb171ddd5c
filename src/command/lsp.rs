//! `isel lsp`

use std::path::PathBuf;
use std::sync::OnceLock;

use clap::Args;
use dag_core::description::Description;
use dag_core::rule::Rule;
use isel_edit::server::{self, Services};
use isel_verify::prove::{self, Solver, SolverError};

use crate::interrupt;
use crate::report::{Failure, Outcome};

/// The solver's limit for one attempt. Someone is waiting for the answer.
const SOLVER_SECONDS: u32 = 1;

const MANUAL: &[&str] = &[
    include_str!("../../docs/language.md"),
    include_str!("../../docs/encodings.md"),
    include_str!("../../docs/operations.md"),
];

#[derive(Args)]
pub struct Arguments {
    /// The z3 that proves the rule under the cursor
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    solver: PathBuf,
    /// Accepted because some editors pass it, with no effect
    #[arg(long)]
    stdio: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    interrupt::watch();
    let solver = OnceLock::new();
    let prove = |description: &Description, instances: &[&Rule]| {
        let solver = solver.get_or_init(|| Solver::new(&arguments.solver, SOLVER_SECONDS));
        verdict(description, instances, solver).unwrap_or_else(|error| format!("not proved: {error}"))
    };
    server::serve_standard_streams(&Services { manual: MANUAL, prove: &prove }).map_err(Failure::input)
}

fn verdict(
    description: &Description,
    instances: &[&Rule],
    solver: &Result<Solver, SolverError>,
) -> Result<String, SolverError> {
    let solver = solver.as_ref().map_err(SolverError::clone)?;
    Ok(match prove::verify_rule(description, instances, &[], solver)?.outcome {
        prove::Outcome::Proved => "proved by z3".to_owned(),
        prove::Outcome::Tested { reason } => format!("only tested: {reason}"),
        prove::Outcome::Trusted { reason } => format!("trusted: {reason}"),
        prove::Outcome::Refuted { counterexample } => format!("refuted: {}", counterexample.summary()),
    })
}
