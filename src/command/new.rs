//! `isel new`

use std::path::PathBuf;

use clap::Args;

use crate::output;
use crate::report::{Failure, Outcome};

#[derive(Args)]
pub struct Arguments {
    /// The target's name; it is written to NAME.isel
    #[arg(value_name = "NAME")]
    name: PathBuf,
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
    output::write(Some(&path), include_str!("template.isel").replace("TARGET_NAME", name))?;
    output::print(format!("wrote {shown}; check it with `isel check {shown}`\n"))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
