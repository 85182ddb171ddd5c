//! `isel coverage`

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use codegen::Event;
use dag_core::id::RuleId;
use dag_core::op::Op;
use dag_core::tables::{Action, RuleName};
use dag_core::{Key, Progress};
use isel::__private::tables;
use serde_json::json;

use crate::input::Input;
use crate::report::{Failure, Outcome, Reporter};
use crate::settings::Settings;
use crate::{observe, output, progress};

#[derive(Args)]
pub struct Arguments {
    /// Modules of LLVM IR, all for one target
    #[arg(value_name = "IN.ll", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let first = Input::read(&arguments.inputs[0])?;
    let target = arguments.settings.target(&first, reporter)?;
    let (mut counts, mut outcome) = (vec![0; tables(&target).tables.rules.len()], Ok(()));
    // The last rule fired, and those that made its operands.
    let mut latest: Vec<RuleId> = Vec::new();
    let progress = progress::bar(target.name(), arguments.inputs.len());
    for input in std::iter::once(Ok(first)).chain(arguments.inputs[1..].iter().map(|path| Input::read(path)))
    {
        let compiled = input.and_then(|input| {
            observe::compile(&input, &target, &arguments.settings.options(&input), |event| match event {
                Event::Graph(_, Progress::Fired { rule, .. }) => {
                    tally(&mut counts, &mut latest);
                    latest.push(rule);
                }
                Event::Graph(_, Progress::OperandMatched { rule, .. }) => latest.push(rule),
                Event::Graph(_, Progress::Abandoned) => latest.clear(),
                _ => {}
            })
        });
        if let Err(Failure::Input(diagnostics) | Failure::Usage(diagnostics)) = compiled {
            progress.suspend(|| reporter.show(&diagnostics));
            outcome = Err(Failure::Reported);
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    tally(&mut counts, &mut latest);
    let rows = rows(tables(&target), &counts);
    output::print(if reporter.is_json() { json_lines(&rows) } else { table(&rows) })?;
    outcome
}

fn tally(counts: &mut [u64], fired: &mut Vec<RuleId>) {
    fired.drain(..).for_each(|rule| counts[rule.index()] += 1);
}

struct Row<'t> {
    name: &'t str,
    file: &'t str,
    line: u32,
    fired: u64,
    /// It is the `sem` of an instruction or a form, which a rule that fired has in its result.
    is_made: bool,
}

/// The commonest first, and otherwise as they are written.
fn rows<'t>(target: &'t dag_core::Target, counts: &[u64]) -> Vec<Row<'t>> {
    let (description, tables) = (&target.description, &target.tables);
    let fired = tables.outcomes.iter().filter(|outcome| counts[outcome.rule.index()] > 0);
    let actions = fired.flat_map(|outcome| &outcome.actions);
    let made: HashSet<&str> = actions
        .filter_map(|action| match action {
            Action::Node { key: Key { op: op @ (Op::Machine(_) | Op::Form(_)), .. }, .. } => {
                Some(description.op_name(*op))
            }
            _ => None,
        })
        .collect();
    let row = |(rule, &fired): (&'t RuleName, &u64)| {
        let (name, file) = (rule.name.as_str(), &tables.files[usize::from(rule.file)]);
        Row { name, file, line: rule.line, fired, is_made: made.contains(name) }
    };
    let mut rows: Vec<_> = tables.rules.iter().zip(counts).map(row).collect();
    // Jumps are written when blocks are laid out, so no graph holds one.
    rows.retain(|row| row.name != description[description.branches.jump].name);
    rows.sort_by_key(|row| (Reverse(row.fired), row.file, row.line, row.name));
    rows
}

fn json_lines(rows: &[Row]) -> String {
    let line = |Row { name, file, line, fired, .. }: &Row| {
        format!("{}\n", json!({ "name": name, "file": file, "line": line, "fired": fired }))
    };
    rows.iter().map(line).collect()
}

/// Much of the prelude is for other targets, so those of its rules that never fired are only counted.
fn table(rows: &[Row]) -> String {
    let is_own = |row: &Row| !row.file.starts_with("<isel>/");
    let line = |&Row { name, file, line, fired, is_made }: &Row| {
        let remark = if fired == 0 && is_made { ", but other rules made it" } else { "" };
        format!("{fired:10}  {name} ({file}:{line}){remark}\n")
    };
    let lines: String = rows.iter().filter(|row| row.fired > 0 || is_own(row)).map(line).collect();
    let share = |own: bool| {
        let rows = rows.iter().filter(|row| is_own(row) == own);
        format!("{} of {}", rows.clone().filter(|row| row.fired > 0).count(), rows.count())
    };
    format!("{lines}fired: {} rules of the target, {} of the prelude\n", share(true), share(false))
}
