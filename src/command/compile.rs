//! `isel compile`

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use isel::__private::{compile_object_observed, compile_observed};

use crate::input::Input;
use crate::measure::Measures;
use crate::report::{Outcome, Reporter};
use crate::settings::Settings;
use crate::{output, overwrite};

#[derive(Args)]
#[command(
    after_help = "A long flag may have one dash, as llc's do: -mtriple=, -function-sections, -filetype=obj."
)]
pub struct Arguments {
    /// LLVM IR text, or - for standard input, which needn't be named in a pipeline
    #[arg(value_name = "IN.ll", required = std::io::stdin().is_terminal())]
    input: Option<PathBuf>,
    /// Where the output goes [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// How many functions to compile at once [default: one for each core, or fewer for a small module]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Whether to write assembly or an ELF object
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: FileType,
    /// These of llc's have no effect: the assembly has no comments, and the checks don't depend on a flag
    #[arg(long, aliases = ["verify-machineinstrs"], value_name = "BOOL", hide = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    asm_verbose: Vec<bool>,
    #[command(flatten)]
    measures: Measures,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FileType {
    Asm,
    Obj,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let path = arguments.input.as_deref().unwrap_or(Path::new("-"));
    if arguments.filetype == FileType::Obj {
        output::spare_terminal(arguments.output.as_deref())?;
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::heap::prepare_for_module(path.metadata().map_or(0, |file| file.len()));
    let input = Input::read(path)?;
    let target = arguments.settings.target(&input, reporter)?;
    overwrite::spare_module_and_target(arguments.output.as_deref(), path, &target)?;
    let mut options = arguments.settings.options(&input);
    options.threads = arguments.jobs.map_or(0, NonZeroUsize::get);
    let (bytes, warnings) = arguments.measures.watch(reporter, |observer| {
        Ok(match arguments.filetype {
            FileType::Asm => compile_observed(&input.text, &target, &options, observer)
                .map(|it| (it.assembly.into(), it.warnings)),
            FileType::Obj => compile_object_observed(&input.text, &target, &options, observer)
                .map(|it| (it.bytes, it.warnings)),
        }?)
    })?;
    reporter.warn(warnings.as_ref())?;
    output::write(arguments.output.as_deref(), bytes)
}
