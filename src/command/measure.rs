//! `--time-passes`, `--stats` and `--print-after`

use std::io::Write;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use codegen::{Event, Observer, Pass};
use dag_core::{Progress, Stage};
use serde_json::{Map, Value, json};

use crate::observe;
use crate::report::{Outcome, Reporter};

/// Those that are printed even when they are 0, in this order.
const COUNTERS: [&str; 10] = [
    "functions",
    "blocks",
    "nodes built",
    "nodes selected",
    "rule searches",
    "rules fired",
    "instructions",
    "spills",
    "reloads",
    "moves",
];

#[derive(Args)]
pub struct Measures {
    /// Print the time that each pass takes to standard error; compiles on one thread
    #[arg(long)]
    time_passes: bool,
    /// Print counts of nodes, rules, spills and the like to standard error; compiles on one thread
    #[arg(long)]
    stats: bool,
    /// Print each function's machine IR after this pass to standard error; compiles on one thread
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_parser())]
    print_after: Vec<Pass>,
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.map(|(_, name)| name))
        .map(|name| Pass::named(&name).expect("only the names of passes are accepted"))
}

/// Sums by name, in the order in which the names first came.
struct Totals<T>(Vec<(&'static str, T)>);

impl<T: AddAssign> Totals<T> {
    fn add(&mut self, name: &'static str, amount: T) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += amount,
            None => self.0.push((name, amount)),
        }
    }
}

impl Measures {
    /// Runs a compilation, with an observer if there is anything to measure.
    pub fn watch<T>(
        &self,
        reporter: &Reporter,
        compile: impl FnOnce(Option<Observer>) -> Outcome<T>,
    ) -> Outcome<T> {
        if !self.time_passes && !self.stats && self.print_after.is_empty() {
            return compile(None);
        }
        let mut times: Totals<Duration> = Totals(Vec::new());
        let mut counts: Totals<usize> = Totals(COUNTERS.map(|name| (name, 0)).to_vec());
        let mut last = Instant::now();
        let mut function = String::new();
        let observer = |event: Event| {
            match event {
                Event::Function(name) => function = name.escape_debug().to_string(),
                Event::Machine(pass, code) if self.print_after.contains(&pass) => {
                    report(&listing_text(&function, pass, &code.to_string(), reporter));
                }
                _ => {}
            }
            if self.stats {
                count(&mut counts, event);
            }
            if let Some(pass) = ended_pass(event) {
                let now = Instant::now();
                times.add(pass, now - std::mem::replace(&mut last, now));
            }
        };
        let compiled = observe::shared(observer, |observer| compile(Some(observer)))?;

        let mut text = String::new();
        if self.time_passes {
            text += &times_text(&times, reporter);
        }
        if self.stats {
            text += &counts_text(&counts, reporter);
        }
        report(&text);
        Ok(compiled)
    }
}

fn report(text: &str) {
    // There is nowhere left to say that standard error is closed.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn listing_text(function: &str, pass: Pass, code: &str, reporter: &Reporter) -> String {
    match reporter.is_json() {
        true => format!("{}\n", json!({ "function": function, "after": pass.name(), "code": code })),
        false => format!("; {function}, after {}\n{code}\n", pass.name()),
    }
}

fn ended_pass(event: Event) -> Option<&'static str> {
    match event {
        Event::PassEnded(name) => Some(name),
        Event::Graph(_, Progress::Ended(stage, _)) => Some(match stage {
            Stage::Build => "build",
            Stage::Combine | Stage::CombineLate => "combine",
            Stage::Lower => "lower",
            Stage::Select => "select",
            Stage::Schedule => "schedule",
        }),
        _ => None,
    }
}

fn count(counts: &mut Totals<usize>, event: Event) {
    match event {
        Event::Function(_) => counts.add("functions", 1),
        Event::Counted(name, amount) => counts.add(name, amount),
        Event::Graph(_, Progress::Searching { .. }) => counts.add("rule searches", 1),
        Event::Graph(_, Progress::Fired { .. }) => counts.add("rules fired", 1),
        Event::Graph(graph, Progress::Ended(Stage::Build, _)) => {
            counts.add("blocks", 1);
            counts.add("nodes built", graph.dag.nodes().count());
        }
        Event::Graph(graph, Progress::Ended(Stage::Select, _)) => {
            counts.add("nodes selected", graph.dag.nodes().count());
        }
        _ => {}
    }
}

fn json_line(key: &str, entries: impl Iterator<Item = (&'static str, Value)>) -> String {
    let object: Map<String, Value> = entries.map(|(name, value)| (name.to_owned(), value)).collect();
    format!("{}\n", json!({ key: object }))
}

fn times_text(times: &Totals<Duration>, reporter: &Reporter) -> String {
    let seconds = times.0.iter().map(|&(name, time)| (name, time.as_secs_f64()));
    if reporter.is_json() {
        return json_line("seconds", seconds.map(|(name, time)| (name, json!(time))));
    }
    let total: f64 = seconds.clone().map(|(_, time)| time).sum();
    let row =
        |(name, time): (&str, f64)| format!("{:10.3} ms {:5.1}%  {name}\n", time * 1e3, time / total * 1e2);
    seconds.chain([("total", total)]).map(row).collect()
}

fn counts_text(counts: &Totals<usize>, reporter: &Reporter) -> String {
    if reporter.is_json() {
        return json_line("counts", counts.0.iter().map(|&(name, count)| (name, json!(count))));
    }
    counts.0.iter().map(|(name, count)| format!("{count:10}  {name}\n")).collect()
}
