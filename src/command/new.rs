//! `isel new`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::output;
use crate::report::{Failure, Outcome};

#[derive(Args)]
pub struct Arguments {
    /// The target's name; it is written to NAME.isel
    #[arg(value_name = "NAME")]
    name: PathBuf,
    /// The width of its registers
    #[arg(long, value_name = "N", default_value = "32")]
    bits: Width,
}

#[derive(Clone, Copy, ValueEnum)]
enum Width {
    /// A smaller core, whose pointers lie in pairs of registers
    #[value(name = "8")]
    Eight,
    /// A small core that exists nowhere else
    #[value(name = "16")]
    Sixteen,
    /// RISC-V's RV32I
    #[value(name = "32")]
    ThirtyTwo,
}

impl Width {
    fn description(self, name: &str) -> String {
        match self {
            Width::Eight => {
                include_str!("../../examples/wren8.isel").replace("target wren8", &format!("target {name}"))
            }
            Width::Sixteen => {
                include_str!("../../examples/wren16.isel").replace("target wren16", &format!("target {name}"))
            }
            Width::ThirtyTwo => include_str!("template.isel").replace("TARGET_NAME", name),
        }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let path = arguments.name.with_extension("isel");
    let name =
        path.file_stem().and_then(|stem| stem.to_str()).filter(|name| is_identifier(name)).ok_or_else(
            || {
                let message = format!("`{}` can't name a target", arguments.name.display());
                Failure::usage(message, "use letters, digits and `_`, and start with a letter")
            },
        )?;
    let shown = path.display();
    if path.symlink_metadata().is_ok() {
        return Err(Failure::input(format!("`{shown}` already exists")));
    }
    output::write(Some(&path), arguments.bits.description(name))?;
    output::print(format!("wrote {shown}; check it with `isel check {shown}`\n"))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
