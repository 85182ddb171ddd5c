//! `isel check`

use std::path::{Path, PathBuf};

use clap::Args;
use isel_dsl::{Input, Prelude, Program};

use crate::output;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
pub struct Arguments {
    /// The main file of each description, or - for standard input
    #[arg(value_name = "FILE.isel", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let mut outcome = Ok(());
    for path in &arguments.files {
        let loaded = isel_dsl::compile(&input(path), None);
        match loaded.target {
            None => {
                reporter.show(&isel::__private::diagnostics(loaded.sources, loaded.diagnostics));
                outcome = Err(Failure::Reported);
            }
            Some(_) if reporter.is_json() => {}
            Some(target) => {
                let instructions = target.description.insts.len();
                let name = if path == "-" { Path::new("<stdin>") } else { path };
                output::print(format!("{}: ok, {instructions} instructions\n", name.display()))?;
            }
        }
    }
    outcome
}

fn input(path: &Path) -> Input {
    if path == "-" { Input::standard_input() } else { Input::file(path) }
}

/// The typed rules of a description, whether or not they are right and complete.
pub fn read(path: &Path) -> Outcome<Program> {
    let program = isel_dsl::program(&input(path), Prelude::Check);
    program.map_err(|failed| isel::__private::diagnostics(failed.sources, failed.diagnostics).into())
}
