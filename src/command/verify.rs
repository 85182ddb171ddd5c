//! `isel verify`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use isel_verify::prove::{self, Options, Solver, SolverError, Verified};
use serde_json::json;

use crate::report::{Failure, Outcome, Reporter};
use crate::{check, interrupt, output, progress};

#[derive(Args)]
pub struct Arguments {
    /// The main file of each description, or - for standard input
    #[arg(value_name = "FILE.isel", required = true)]
    files: Vec<PathBuf>,
    /// The solver's time for one attempt at a rule, counted in its own steps so that load doesn't matter
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=86_400))]
    time_limit: u32,
    /// Only the rules and records whose names contain this; it may be given several times
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// The z3 to run
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    solver: PathBuf,
    /// How many solvers to run at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let unusable = |error: SolverError| Failure::input(error.to_string());
    let programs: Vec<_> = arguments.files.iter().map(|path| check::read(path)).collect::<Outcome<_>>()?;
    interrupt::watch();
    let solver = Solver::new(&arguments.solver, arguments.time_limit).map_err(unusable)?;
    let (mut proved, mut tested, mut trusted, mut refuted) = (0, 0, 0, 0);
    let options = Options { only: &arguments.only, threads: arguments.jobs.map(usize::from) };
    let mut names = Vec::new();
    for program in &programs {
        let target = &program.description.name;
        let progress = progress::bar(target, 0);
        let results = prove::verify(program, &solver, options, |total| {
            progress.set_length(total as u64);
            progress.inc(1);
        });
        progress.finish_and_clear();

        let mut text = String::new();
        for result in results.map_err(unusable)? {
            let (count, remark) = match &result.outcome {
                prove::Outcome::Proved => (&mut proved, None),
                prove::Outcome::Tested { reason } => (&mut tested, Some(("only tested", reason.clone()))),
                prove::Outcome::Trusted { reason } => (&mut trusted, Some(("trusted", reason.clone()))),
                prove::Outcome::Refuted { counterexample } => {
                    (&mut refuted, Some(("refuted", counterexample.summary())))
                }
            };
            *count += 1;
            let Verified { name, file, line, .. } = &result;
            names.push(name.clone());
            if reporter.is_json() {
                let mut object = json!(result);
                object["target"] = json!(target);
                text += &format!("{object}\n");
            } else if let Some((verdict, reason)) = remark {
                text += &format!("{target}: {verdict}: `{name}` ({file}:{line}): {reason}\n");
            }
        }
        output::print(text)?;
    }
    if let Some(part) = arguments.only.iter().find(|&part| !names.iter().any(|name| name.contains(part))) {
        return Err(Failure::input(format!("no rule has `{part}` in its name")));
    }
    output::print(match reporter.is_json() {
        true => format!(
            "{}\n",
            json!({ "proved": proved, "tested": tested, "trusted": trusted, "refuted": refuted })
        ),
        false => format!("{proved} proved, {tested} only tested, {trusted} trusted, {refuted} refuted\n"),
    })?;
    if refuted == 0 { Ok(()) } else { Err(Failure::Reported) }
}
