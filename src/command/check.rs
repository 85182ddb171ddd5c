//! `isel check`

use std::path::PathBuf;

use clap::Args;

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
        let loaded = isel_dsl::load(path);
        if !loaded.diagnostics.is_empty() {
            reporter.show(&isel::__private::diagnostics(loaded.sources, loaded.diagnostics));
        }
        match loaded.target {
            None => outcome = Err(Failure::Reported),
            Some(_) if reporter.is_json() => {}
            Some(target) => {
                let instructions = target.description.insts.len();
                output::print(format!("{}: ok, {instructions} instructions\n", path.display()))?;
            }
        }
    }
    outcome
}
