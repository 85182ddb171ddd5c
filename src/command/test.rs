//! `isel test`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use isel_verify::exercise::{self, Exercised, Toolchain};
use serde_json::json;

use crate::report::{Failure, Outcome, Reporter};
use crate::{check, interrupt, output, progress};

#[derive(Args)]
pub struct Arguments {
    /// The main file of the description, or - for standard input
    #[arg(value_name = "FILE.isel")]
    file: PathBuf,
    /// The C compiler for the target, with any flags, separated by spaces
    #[arg(long, value_name = "COMMAND", default_value = "cc")]
    cc: String,
    /// What runs the target's programs, such as "qemu-mipsel -L /usr/mipsel-linux-gnu"
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// Sets of operands for each choice of registers and immediates
    #[arg(long, value_name = "N", default_value = "32")]
    samples: NonZeroUsize,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let words = |command: &str| command.split_whitespace().map(String::from).collect::<Vec<_>>();
    let (compiler, runner) = (words(&arguments.cc), words(arguments.run.as_deref().unwrap_or("")));
    if compiler.is_empty() {
        return Err(Failure::usage("`--cc` is empty", "name a C compiler for the target"));
    }
    let program = check::read(&arguments.file)?;
    if !program.description.capabilities.has_conventions {
        return Err(Failure::input(
            "a target that has a finisher runs no C programs, so it can't be tested this way",
        ));
    }
    let folder = interrupt::scratch_folder()
        .map_err(|error| Failure::input(format!("can't make a temporary folder: {error}")))?;
    let toolchain = Toolchain { compiler, runner, folder: folder.path().into() };
    let progress = progress::clock(&program.description.name);
    let results = exercise::exercise(&program.description, &toolchain, arguments.samples.get())
        .map_err(Failure::input)?;
    progress.finish_and_clear();

    let (mut passed, mut skipped, mut failed, mut text) = (0, 0, 0, String::new());
    for result in &results {
        let (count, remark) = match &result.outcome {
            exercise::Outcome::Passed { .. } => (&mut passed, None),
            exercise::Outcome::Skipped { reason } => (&mut skipped, Some(("skipped", reason))),
            exercise::Outcome::Failed { reason } => (&mut failed, Some(("failed", reason))),
        };
        *count += 1;
        let Exercised { name, file, line, .. } = result;
        if reporter.is_json() {
            text += &format!("{}\n", json!(result));
        } else if let Some((verdict, reason)) = remark {
            text += &format!("{verdict}: `{name}` ({file}:{line}): {reason}\n");
        }
    }
    text += &match reporter.is_json() {
        true => format!("{}\n", json!({ "passed": passed, "skipped": skipped, "failed": failed })),
        false => format!("{passed} passed, {skipped} skipped, {failed} failed\n"),
    };
    output::print(text)?;
    if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
}
