//! `isel run` for an R600 kernel.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use isel::__private::{listing_error, tables};
use r600::{Argument, Launch};

use crate::input::{Format, Input};
use crate::kernel_argument::{self, Given};
use crate::report::{Failure, Outcome};
use crate::{output, overwrite};

const LISTING: Format = Format {
    name: "listing",
    extension: "s",
    most_bytes: r600::MOST_LISTING_BYTES,
    may_be_empty: false,
    not_text,
};

/// Instruction groups and control-flow instructions, over all wavefronts.
const USUAL_STEPS: u64 = 1_000_000;

const ARGUMENT_HELP: &str = "\
Each ARG is one of:
  f32=2.5, i32x4=1,2,3,4     a number or a vector, of i8 to i64, u8 to u64 or f32
  f32[64], u8[]=1,2,3        a buffer of so many elements, or of those listed; the rest are 0
  f32[]=@FILE                a buffer with the bytes of a file
  local[128]                 this many bytes of local memory

Afterwards each buffer is printed on a line of its own, unless any is saved.";

#[derive(Args)]
#[command(after_help = ARGUMENT_HELP)]
#[group(id = "kernel_arguments")]
pub struct Arguments {
    /// One for each of the kernel's parameters
    #[arg(value_name = "ARG", value_parser = kernel_argument::parse)]
    arguments: Vec<Given>,
    /// Which kernel, if there are several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The work items along each axis
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = sizes)]
    grid: [u32; 3],
    /// The work items of one group
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = sizes)]
    group: [u32; 3],
    /// The contents of constant buffer 1; given again, of 2, and so on
    #[arg(long, value_name = "BUFFER", value_parser = kernel_argument::parse)]
    constants: Vec<Given>,
    /// Write the bytes of a buffer to a file. Buffers are numbered from 0, in the order given
    #[arg(long, value_name = "N=FILE", value_parser = numbered_file)]
    save: Vec<(usize, PathBuf)>,
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        let has_lists = !(self.arguments.is_empty() && self.constants.is_empty() && self.save.is_empty());
        has_lists || self.kernel.is_some() || [self.grid, self.group] != [[1; 3]; 2]
    }
}

fn sizes(text: &str) -> Result<[u32; 3], String> {
    let mut sizes = [1; 3];
    for (axis, size) in text.split(',').enumerate() {
        let size = size.parse().ok().filter(|&size| size > 0).ok_or("each size is a number from 1 up")?;
        *sizes.get_mut(axis).ok_or("there are only three axes")? = size;
    }
    Ok(sizes)
}

fn numbered_file(text: &str) -> Result<(usize, PathBuf), &'static str> {
    let parts = text.split_once('=').and_then(|(number, path)| Some((number.parse().ok()?, path.into())));
    parts.ok_or("expected a buffer's number and a file, such as 0=out.bin")
}

pub fn run(path: &Path, target: Option<isel::Target>, steps: Option<u64>, arguments: &Arguments) -> Outcome {
    let buffers = arguments.arguments.iter().filter(|given| given.is_buffer());
    let count = buffers.clone().count();
    if let Some((number, _)) = arguments.save.iter().find(|(number, _)| *number >= count) {
        return Err(Failure::usage(
            format!("there is no buffer {number} to save"),
            "buffers are numbered from 0",
        ));
    }
    let target =
        target.or_else(|| isel::Target::named("r600")).expect("this command is built only with the target");
    refuse_overwriting(path, &target, arguments)?;
    let (listing, text) = read_program(path, &target)?;
    let mut loaded = kernel_argument::load_all(arguments.arguments.iter().chain(&arguments.constants))?;
    let constants = loaded.split_off(arguments.arguments.len()).into_iter().map(|argument| match argument {
        Argument::Buffer(bytes) => Ok(bytes),
        _ => Err(Failure::usage("`--constants` takes a buffer", "write it like `f32[]=1,2,3`")),
    });
    let mut launch = Launch {
        kernel: arguments.kernel.clone(),
        grid: arguments.grid,
        group: arguments.group,
        arguments: loaded,
        constants: constants.collect::<Outcome<_>>()?,
        steps: steps.unwrap_or(USUAL_STEPS),
    };
    r600::run(&tables(&target).description, &listing.text, text, &mut launch)
        .map_err(|problem| listing_error(&listing.name, &listing.text, problem))?;

    let results = launch
        .arguments
        .iter()
        .filter_map(|argument| if let Argument::Buffer(bytes) = argument { Some(bytes) } else { None });
    let results: Vec<&Vec<u8>> = results.collect();
    if arguments.save.is_empty() {
        return output::print_with(|out| {
            buffers.zip(results).try_for_each(|(given, bytes)| given.show(bytes, out))
        });
    }
    arguments.save.iter().try_for_each(|(number, path)| output::write(Some(path), results[*number]))
}

/// A listing, or the disassembly of an object with its `.text`. An error then shows a line of the disassembly.
fn read_program(path: &Path, target: &isel::Target) -> Outcome<(Input, Option<Vec<u8>>)> {
    let (name, bytes) = LISTING.read(path)?;
    if !bytes.starts_with(b"\x7fELF") {
        let Input { name, text } = Input::decode(name, bytes, &LISTING)?;
        return Ok((Input { name, text: isel_dsl::with_plain_lines(&text) }, None));
    }
    let object = r600::disassemble(&tables(target).description, &bytes)
        .map_err(|why| Failure::input(format!("can't run `{name}` as an R600 kernel: {why}")))?;
    Ok((Input { name: format!("{name} (disassembled)"), text: object.kernels }, Some(object.text)))
}

fn refuse_overwriting(input: &Path, target: &isel::Target, arguments: &Arguments) -> Outcome {
    let buffers = arguments.arguments.iter().chain(&arguments.constants).filter_map(Given::file);
    let inputs =
        buffers.chain([input]).chain(isel::__private::source_files(target).iter().map(PathBuf::as_path));
    if arguments.save.is_empty() {
        return overwrite::spare(Path::new("-"), inputs);
    }
    let mut replaced = HashSet::new();
    for (_, path) in &arguments.save {
        overwrite::spare(path, inputs.clone())?;
        if output::replaced_file(path).is_some_and(|file| !replaced.insert(file)) {
            let message = format!("`{}` would be saved to twice", path.display());
            return Err(Failure::usage(message, "give each buffer a file of its own"));
        }
    }
    Ok(())
}

fn not_text(_: &[u8], readable: usize) -> llvm_reader::Error {
    llvm_reader::Error {
        span: llvm_reader::Span { start: readable as u32, end: readable as u32 },
        message: "this is not UTF-8 text".into(),
        help: Some("give an object from `isel compile` or llc, or a listing that is saved as UTF-8".into()),
    }
}
