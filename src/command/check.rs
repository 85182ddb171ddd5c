//! `isel check`

use std::path::{Path, PathBuf};

use clap::Args;
use isel_dsl::diagnostic::counted;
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
        match check(path, reporter) {
            Err(failure) => {
                reporter.show_failure(&failure);
                outcome = Err(Failure::Reported);
            }
            Ok(_) if reporter.is_json() => {}
            Ok(summary) => {
                let name = if path == "-" { Path::new("<stdin>") } else { path };
                output::print(format!("{}: {summary}\n", name.display()))?;
            }
        }
    }
    outcome
}

/// Shows the description's warnings, and gives a line that sums it up.
fn check(path: &Path, reporter: &Reporter) -> Outcome<String> {
    let loaded = isel_dsl::compile(&input(path), None);
    let count = loaded.diagnostics.len();
    let diagnostics = isel::__private::diagnostics(loaded.sources, loaded.diagnostics);
    let Some(target) = loaded.target else { return Err(diagnostics.into()) };
    reporter.warn((count > 0).then_some(&diagnostics))?;
    let verdict = if count == 0 { "ok".to_owned() } else { counted(count, "warning") };
    Ok(format!("{verdict}, {} instructions", target.description.insts.len()))
}

fn input(path: &Path) -> Input {
    if path == "-" { Input::standard_input() } else { Input::file(path) }
}

/// The typed rules of a description, whether or not they are right and complete.
pub fn read(path: &Path) -> Outcome<Program> {
    let program = isel_dsl::program(&input(path), Prelude::Check);
    program.map_err(|failed| isel::__private::diagnostics(failed.sources, failed.diagnostics).into())
}
