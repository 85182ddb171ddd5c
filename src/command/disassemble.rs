//! `isel disassemble`

use std::path::{Path, PathBuf};

use assembly::Isa;
use clap::Args;
use isel::__private::{features, instruction_set, tables};
use objects::{Contents, Listing};

use crate::machine::Machine;
use crate::report::{Failure, Outcome, Reporter};
use crate::{input, output, overwrite};

#[derive(Args)]
pub struct Arguments {
    /// An ELF object or executable, or else plain code; - is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    machine: Machine,
    /// Take the file as plain code, even if it starts like an ELF file
    #[arg(long)]
    raw: bool,
    /// The address of plain code, such as 0x8000 [default: 0]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    start: Option<u64>,
}

fn address(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let (target, options) = arguments.machine.load(reporter)?;
    overwrite::spare_module_and_target(Some(Path::new("-")), &arguments.file, &target)?;
    #[cfg(feature = "r600")]
    if r600::finishes(&tables(&target).description) {
        return list_kernels(arguments, &target);
    }
    let (set, tables) = (instruction_set(&target)?, tables(&target));
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    let (name, bytes) = input::read_bytes(&arguments.file, objects::MAX_OBJECT_BYTES)?;
    let contents = match (bytes.starts_with(b"\x7fELF") && !arguments.raw, arguments.start) {
        (true, None) => Contents::Elf,
        (true, Some(_)) => {
            return Err(Failure::usage(
                "an ELF file states its own addresses",
                "leave out `--start`, or add `--raw`",
            ));
        }
        (false, start) => Contents::Raw(start.unwrap_or(0)),
    };
    let listing = Listing::read(&isa, &bytes, contents)
        .map_err(|why| Failure::input(format!("can't list `{name}`: {why}")))?;
    let features = features(&target, &options)?;
    output::print_with(|out| listing.write(features, out))
}

#[cfg(feature = "r600")]
fn list_kernels(arguments: &Arguments, target: &isel::Target) -> Outcome {
    if arguments.raw || arguments.start.is_some() {
        let message = "kernels can be listed only from an object, which has their settings";
        return Err(Failure::usage(message, "leave out `--raw` and `--start`"));
    }
    let (name, bytes) = input::read_bytes(&arguments.file, objects::MAX_OBJECT_BYTES)?;
    let disassembly = r600::disassemble(&tables(target).description, &bytes)
        .map_err(|why| Failure::input(format!("can't list `{name}`: {why}")))?;
    output::print_with(|out| disassembly.write(out))
}
