//! `isel run`

#[cfg(feature = "r600")]
mod kernel;
mod program;

use std::path::PathBuf;

use clap::Args;
use isel::__private::tables;

use crate::machine::Features;
use crate::report::{Failure, Outcome, Reporter};
use crate::settings::find_target;

#[derive(Args)]
pub struct Arguments {
    /// An ELF executable, or an R600 listing or object; - is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// A built-in target, or a description to load [default: r600]
    #[arg(long, short, value_name = "NAME|FILE.isel")]
    target: Option<PathBuf>,
    #[command(flatten)]
    features: Features,
    /// Fail after so many instructions [default: no limit, or for a kernel, 1000000 groups and control-flow instructions]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    #[command(flatten, next_help_heading = "For a program")]
    program: program::Flags,
    #[cfg(feature = "r600")]
    #[command(flatten, next_help_heading = "For a kernel")]
    kernel: kernel::Arguments,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let target = arguments.target.as_deref().map(find_target).transpose()?;
    match target.as_ref().filter(|target| tables(target).description.finisher.is_none()) {
        #[cfg(feature = "r600")]
        Some(_) if arguments.kernel.is_given() => Err(Failure::usage(
            "a program takes no arguments, and has no grid",
            "those are for an R600 kernel",
        )),
        Some(target) => program::run(arguments, target, reporter),
        #[cfg(feature = "r600")]
        None if !arguments.program.is_given() => {
            kernel::run(&arguments.input, target, arguments.steps, &arguments.kernel)
        }
        None => Err(Failure::usage(
            "the processor isn't named",
            "give `--target` the description that it was built for",
        )),
    }
}
