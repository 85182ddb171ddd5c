//! Breaks the shipped descriptions in small ways, and counts how many of the breaks are caught.
//!
//! `search` changes the values that typed rules compute, and asks z3 which changes are wrong. `campaign` edits the text
//! of everything else, and finds out by running programs.

mod campaign;
mod edit;
mod editor;
mod rules;
mod search;
mod trial;
mod witnesses;

use anyhow::Result;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Arguments {
    /// Do only one of the two parts
    #[arg(long)]
    part: Option<Part>,
    #[command(flatten)]
    search: search::Arguments,
    #[command(flatten)]
    campaign: campaign::Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// What rules compute
    Values,
    /// Effects, orderings, instruction fields, conventions and frames
    Records,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.part != Some(Part::Records) {
        search::run(&arguments.search)?;
    }
    if arguments.part != Some(Part::Values) {
        campaign::run(&arguments.campaign)?;
    }
    Ok(())
}
