//! Draws a seeded sample of edits of each kind, and counts how many of those that matter are caught.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::edit::{Edit, Kind};
use super::editor::edits;
use super::trial::{Check, Subject, Verdict};
use super::witnesses::Effect;

const REQUIRED_PERCENT: f64 = 99.0;
/// The columns of the table. Those up to `missed` hold the mutants that are known to be wrong.
const COLUMNS: [&str; 8] =
    ["build", "verify", "test", "missed", "same code", "harmless", "refuses", "malformed"];
const MISSED: usize = 3;

#[derive(Args)]
#[group(id = "campaign")]
pub struct Arguments {
    /// The machines whose records to mutate
    #[arg(long, value_name = "NAME", default_values = ["x86", "mips", "riscv"])]
    machine: Vec<String>,
    /// Of the records, try one mutant in this many
    #[arg(long, value_name = "N", default_value = "10")]
    one_in: std::num::NonZeroUsize,
    /// Chooses which
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Mutate only these
    #[arg(long)]
    kind: Vec<Kind>,
    /// The `isel` command to judge, instead of a release build
    #[arg(long, value_name = "PATH")]
    isel: Option<PathBuf>,
}

type Row = [usize; COLUMNS.len()];

pub fn run(arguments: &Arguments) -> Result<()> {
    let isel = crate::binary(arguments.isel.as_deref())?;
    let mut rows: BTreeMap<Kind, Row> = BTreeMap::new();
    for name in &arguments.machine {
        let machine = crate::machine_named(name)?;
        let subject = Subject::new(machine, &isel)?;
        let all = edits(&subject.program);
        let chosen = draw(&all, arguments);
        println!("{}: {} of {} mutants", machine.name, chosen.len(), all.len());
        let judge = |edit: &&Edit| {
            let verdict = subject.judge(edit).with_context(|| edit.to_string())?;
            let note = match &verdict {
                Verdict::Survives(Effect::Failure(program)) => format!(", which breaks {program}"),
                _ => String::new(),
            };
            println!("{:<9} {:?} {edit}{note}", COLUMNS[column(&verdict)], edit.kind);
            Ok((edit.kind, column(&verdict)))
        };
        for (kind, column) in chosen.par_iter().with_max_len(1).map(judge).collect::<Result<Vec<_>>>()? {
            rows.entry(kind).or_default()[column] += 1;
        }
    }

    let total: Row = std::array::from_fn(|column| rows.values().map(|row| row[column]).sum());
    println!("{:<13}{}", "", COLUMNS.map(|name| format!("{name:>10}")).concat());
    for (name, row) in
        rows.iter().map(|(kind, row)| (format!("{kind:?}"), row)).chain([("All".into(), &total)])
    {
        println!("{name:<13}{}", row.map(|count| format!("{count:>10}")).concat());
    }
    let caught: usize = total[..MISSED].iter().sum();
    let wrong = caught + total[MISSED];
    ensure!(wrong > 0, "no mutant of the sample is wrong");
    let percent = 100.0 * caught as f64 / wrong as f64;
    println!("{caught} of {wrong} wrong mutants are caught ({percent:.1}%)");
    ensure!(percent >= REQUIRED_PERCENT, "the checks must catch at least {REQUIRED_PERCENT}%");
    Ok(())
}

/// The same share of each kind, so that a small kind isn't left out by chance.
fn draw<'e, 'a>(all: &'e [Edit<'a>], arguments: &Arguments) -> Vec<&'e Edit<'a>> {
    let kinds = if arguments.kind.is_empty() { Kind::value_variants() } else { &arguments.kind };
    let of_kind = |&kind: &Kind| {
        let mut edits: Vec<_> = all.iter().filter(|edit| edit.kind == kind).collect();
        fastrand::Rng::with_seed(arguments.seed).shuffle(&mut edits);
        edits.truncate(edits.len().div_ceil(arguments.one_in.get()));
        edits
    };
    kinds.iter().flat_map(of_kind).collect()
}

fn column(verdict: &Verdict) -> usize {
    match verdict {
        Verdict::Caught(Check::Build) => 0,
        Verdict::Caught(Check::Verify) => 1,
        Verdict::Caught(Check::Test) => 2,
        Verdict::Survives(Effect::Failure(_)) => MISSED,
        Verdict::Survives(Effect::SameCode) => 4,
        Verdict::Survives(Effect::SameBehaviour) => 5,
        Verdict::Survives(Effect::Refusal) => 6,
        Verdict::Malformed => 7,
    }
}
