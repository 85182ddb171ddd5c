//! `isel assemble`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::input::{Format, Input};
use crate::machine::Machine;
use crate::report::{Outcome, Reporter};
use crate::{output, overwrite};

pub const ASSEMBLY: Format = Format {
    name: "assembly",
    extension: "s",
    most_bytes: objects::MAX_OBJECT_BYTES as usize,
    may_be_empty: true,
    not_text: |_, readable| llvm_reader::Error {
        span: llvm_reader::Span { start: readable as u32, end: readable as u32 },
        message: "this is not UTF-8 text".into(),
        help: Some(
            "save the file as UTF-8; in a string, any byte can be written as an escape such as `\\351`"
                .into(),
        ),
    },
};

#[derive(Args)]
pub struct Arguments {
    /// Assembly in the syntax of GNU as, or - for standard input, which needn't be named in a pipeline
    #[arg(value_name = "IN.s", required = std::io::stdin().is_terminal())]
    input: Option<PathBuf>,
    /// Where the object goes [default: standard output]
    #[arg(short, long, value_name = "OUT.o")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let (path, to) = (arguments.input.as_deref().unwrap_or(Path::new("-")), arguments.output.as_deref());
    output::spare_terminal(to)?;
    let (target, mut options) = arguments.machine.load(reporter)?;
    overwrite::spare_module_and_target(to, path, &target)?;
    let Input { name, text } = Input::read_as(path, &ASSEMBLY)?;
    options.file_name = Some(name);
    output::write(to, isel::assemble(&text, &target, &options)?)
}
