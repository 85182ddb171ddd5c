//! Breaks the shipped rules in small ways, and counts how many of those that z3 refutes the build refuses too.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use dag_core::description::Description;
use isel_dsl::refute::{Verdict, refute, rule_name};
use isel_dsl::{Input, Prelude};
use isel_verify::prove::{Solver, solve};
use rayon::prelude::*;

use super::rules::{Mutant, mutants};

const REQUIRED_PERCENT: f64 = 95.0;

#[derive(Args)]
#[group(id = "search")]
pub struct Arguments {
    /// The descriptions whose values to mutate; every one in `targets/` unless given
    files: Vec<PathBuf>,
    /// Of the values, try only every Nth mutant
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// The solver's time for one mutant
    #[arg(long, default_value_t = 2)]
    seconds: u32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    made: usize,
    refuted: usize,
    refused: usize,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut files = arguments.files.clone();
    if files.is_empty() {
        for entry in testkit::root().join("targets").read_dir()? {
            files
                .extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|end| end == "isel")));
        }
        files.sort();
    }
    let solver = Solver::new("z3", arguments.seconds)?;
    let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
    for file in &files {
        let program = isel_dsl::program(&Input::file(file), Prelude::Trust)
            .ok()
            .with_context(|| format!("{} has errors", file.display()))?;
        let written = program.rules.iter().filter(|rule| !rule.from_sem && rule.trusted.is_none());
        let all = written.flat_map(|rule| mutants(&program.description, rule));
        let chosen: Vec<_> = all.step_by(arguments.every.get()).collect();
        let judged = chosen.par_iter().map(|mutant| judge(&program.description, mutant, &solver));
        for (mutant, judged) in chosen.iter().zip(judged.collect::<Result<Vec<_>>>()?) {
            for kind in [mutant.kind, "total"] {
                let tally = tallies.entry(kind).or_default();
                tally.made += 1;
                tally.refuted += usize::from(judged.is_some());
                tally.refused += usize::from(judged == Some(true));
            }
        }
    }
    let percent = |tally: Tally| 100.0 * tally.refused as f64 / tally.refuted as f64;
    println!("{:<20} {:>8} {:>14} {:>21}", "mutation", "mutants", "refuted by z3", "of those, by a build");
    for (kind, &tally) in &tallies {
        println!(
            "{kind:<20} {:>8} {:>14} {:>12} ({:.1}%)",
            tally.made,
            tally.refuted,
            tally.refused,
            percent(tally)
        );
    }
    let total = tallies.get("total").copied().unwrap_or_default();
    ensure!(percent(total) >= REQUIRED_PERCENT, "a build must refuse at least {REQUIRED_PERCENT}%");
    Ok(())
}

/// If the solver refutes the mutant, whether a build refuses it.
fn judge(description: &Description, mutant: &Mutant, solver: &Solver) -> Result<Option<bool>> {
    let Some(counterexample) = solve(description, &mutant.rule, solver)? else { return Ok(None) };
    let is_refused = refute(description, &mutant.rule) != Verdict::NotRefuted;
    if !is_refused {
        println!("missed: {} of `{}`: {}", mutant.kind, rule_name(&mutant.rule), counterexample.summary());
    }
    Ok(Some(is_refused))
}
