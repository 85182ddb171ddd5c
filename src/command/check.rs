//! `isel check`

use std::path::{Path, PathBuf};

use clap::Args;
use isel_dsl::{Input, Prelude, Program};

use crate::output;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
pub struct Arguments {
    /// The main file of each description
    #[arg(value_name = "FILE.isel", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let mut outcome = Ok(());
    for path in &arguments.files {
        let loaded = isel_dsl::compile(&Input::file(path), None);
        match loaded.target {
            None => {
                reporter.show(&isel::__private::diagnostics(loaded.sources, loaded.diagnostics));
                outcome = Err(Failure::Reported);
            }
            Some(_) if reporter.is_json() => {}
            Some(target) => {
                let instructions = target.description.insts.len();
                output::print(format!("{}: ok, {instructions} instructions\n", path.display()))?;
            }
        }
    }
    outcome
}

/// The typed rules of a description, whether or not they are right and complete.
pub fn read(path: &Path) -> Outcome<Program> {
    let program = isel_dsl::program(&Input::file(path), Prelude::Check);
    program.map_err(|failed| isel::__private::diagnostics(failed.sources, failed.diagnostics).into())
}
