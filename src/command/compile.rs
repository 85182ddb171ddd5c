//! `isel compile`

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::BoolishValueParser;

use crate::input::Input;
use crate::measure::Measures;
use crate::report::{Outcome, Reporter};
use crate::settings::Settings;
use crate::{output, overwrite};

#[derive(Args)]
#[command(
    after_help = "A long flag may have one dash, as llc's do: -mtriple=, -function-sections, -filetype=asm."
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
    /// These of llc's have no effect: the assembly has no comments, and the checks don't depend on a flag
    #[arg(long, aliases = ["verify-machineinstrs"], value_name = "BOOL", hide = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    asm_verbose: Vec<bool>,
    #[command(flatten)]
    measures: Measures,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let path = arguments.input.as_deref().unwrap_or(Path::new("-"));
    let input = Input::read(path)?;
    let target = arguments.settings.target(&input, reporter)?;
    overwrite::spare_module_and_target(arguments.output.as_deref(), path, &target)?;
    let mut options = arguments.settings.options(&input);
    options.threads = arguments.jobs.map_or(0, NonZeroUsize::get);
    let compiled = arguments.measures.compile(&input, &target, &options, reporter)?;
    reporter.warn(compiled.warnings.as_ref())?;
    output::write(arguments.output.as_deref(), compiled.assembly)
}
