//! `isel compile`

use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::input::{Input, Settings};
use crate::measure::Measures;
use crate::report::{Outcome, Reporter};
use crate::{output, overwrite};

#[derive(Args)]
#[command(
    after_help = "llc's spellings work too: -mtriple=, -march=, -mcpu=, -mattr=, -relocation-model=, -filetype=asm."
)]
pub struct Arguments {
    /// LLVM IR text, or - for standard input, which needn't be named in a pipeline
    #[arg(value_name = "IN.ll", required = std::io::stdin().is_terminal())]
    input: Option<PathBuf>,
    /// Where the assembly goes [default: standard output]
    #[arg(short, long, value_name = "OUT.s")]
    output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// How many functions to compile at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Only assembly is written: give it to `as` or `cc -c` for an object file
    #[arg(long, value_name = "TYPE", value_parser = ["asm"])]
    filetype: Option<String>,
    #[command(flatten)]
    measures: Measures,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let path = arguments.input.as_deref().unwrap_or(Path::new("-"));
    let input = Input::read(path)?;
    let target = arguments.settings.target(&input)?;
    overwrite::spare_module_and_target(arguments.output.as_deref(), path, &target)?;
    let mut options = arguments.settings.options(&input);
    options.threads = arguments.jobs.map_or(0, NonZeroUsize::get);
    output::write(
        arguments.output.as_deref(),
        arguments.measures.compile(&input, &target, &options, reporter)?,
    )
}

/// llc's long flags have one dash.
pub fn accept_llc_spelling(word: OsString) -> OsString {
    const FLAGS: [&str; 6] = ["-mtriple", "-march", "-mcpu", "-mattr", "-relocation-model", "-filetype"];
    match word.to_str() {
        Some(text) if text.split('=').next().is_some_and(|flag| FLAGS.contains(&flag)) => {
            format!("-{text}").into()
        }
        _ => word,
    }
}
