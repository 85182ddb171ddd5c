//! `isel coverage`

use std::cmp::Reverse;
use std::path::PathBuf;

use clap::Args;
use codegen::Event;
use dag_core::Progress;
use dag_core::id::RuleId;
use dag_core::tables::Tables;
use isel::__private::tables;
use serde_json::json;

use crate::input::{Input, Settings};
use crate::report::{Failure, Outcome, Reporter};
use crate::{observe, output};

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
    let target = arguments.settings.target(&first)?;
    let tables = &tables(&target).tables;
    let (mut counts, mut outcome) = (vec![0; tables.rules.len()], Ok(()));
    // The last rule fired, and those that made its operands.
    let mut latest: Vec<RuleId> = Vec::new();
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
            reporter.show(&diagnostics);
            outcome = Err(Failure::Reported);
        }
    }
    tally(&mut counts, &mut latest);
    output::print(if reporter.is_json() { json_lines(tables, &counts) } else { table(tables, &counts) })?;
    outcome
}

fn tally(counts: &mut [u64], fired: &mut Vec<RuleId>) {
    fired.drain(..).for_each(|rule| counts[rule.index()] += 1);
}

fn file_of(tables: &Tables, rule: usize) -> &str {
    &tables.files[usize::from(tables.rules[rule].file)]
}

/// The commonest first, and otherwise as they are written.
fn in_order(tables: &Tables, counts: &[u64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..counts.len()).collect();
    order.sort_by_key(|&at| {
        (Reverse(counts[at]), file_of(tables, at), tables.rules[at].line, &tables.rules[at].name)
    });
    order
}

fn json_lines(tables: &Tables, counts: &[u64]) -> String {
    let line = |at: usize| {
        let (rule, file) = (&tables.rules[at], file_of(tables, at));
        format!("{}\n", json!({ "name": rule.name, "file": file, "line": rule.line, "fired": counts[at] }))
    };
    in_order(tables, counts).into_iter().map(line).collect()
}

/// Much of the prelude is for other targets, so those of its rules that never fired are only counted.
fn table(tables: &Tables, counts: &[u64]) -> String {
    let is_own = |at: usize| !file_of(tables, at).starts_with("<isel>/");
    let listed = in_order(tables, counts).into_iter().filter(|&at| counts[at] > 0 || is_own(at));
    let rows: String = listed
        .map(|at| format!("{:10}  {}\n", counts[at], observe::rule_name(tables, RuleId::new(at))))
        .collect();
    let share = |own: bool| {
        let rules = (0..counts.len()).filter(|&at| is_own(at) == own);
        format!("{} of {}", rules.clone().filter(|&at| counts[at] > 0).count(), rules.count())
    };
    format!("{rows}fired: {} rules of the target, {} of the prelude\n", share(true), share(false))
}
