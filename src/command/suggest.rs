//! `isel suggest`

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Args;
use codegen::Event;
use isel::__private::{diagnostics, from_tables};
use isel::Options;
use isel_dsl::diagnostic::counted;
use isel_dsl::{Diagnostic, Prelude, Program, Severity, Sources, with_plain_lines};
use isel_verify::prove::Solver;
use isel_verify::suggest::{self, Observer, Request, Suggestion};
use serde_json::json;

use crate::input::Input;
use crate::report::{Failure, Outcome, Reporter};
use crate::{interrupt, observe, output, progress};

/// The solver's limit for one attempt at a rule.
const SOLVER_SECONDS: u32 = 1;
/// The checks walk terms by recursion, with frames that may be unoptimised.
const STACK_BYTES: usize = 256 << 20;

#[derive(Args)]
pub struct Arguments {
    /// The main file of the description
    #[arg(value_name = "FILE.isel")]
    file: PathBuf,
    /// Add the rules to the end of the file
    #[arg(long)]
    write: bool,
    /// Also seek cheaper rules for the commonest expressions in these modules of LLVM IR
    #[arg(long, value_name = "IN.ll", num_args = 1..)]
    from: Vec<PathBuf>,
    /// Stop after this long, with what has been found
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..=86_400))]
    time_limit: u32,
    /// The z3 that proves the rules [default: `z3`, without which they are only tested]
    #[arg(long, value_name = "PROGRAM")]
    solver: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let deadline = Instant::now() + Duration::from_secs(arguments.time_limit.into());
    let path = &arguments.file;
    if path == "-" || path.exists() && !path.is_file() {
        return Err(Failure::usage(
            format!("`{}` isn't a file", path.display()),
            "name the description's main file",
        ));
    }
    let input = isel_dsl::Input::file(path);
    let program = read(&input)?;
    let modules: Vec<Input> = arguments.from.iter().map(|path| Input::read(path)).collect::<Outcome<_>>()?;
    if !modules.is_empty() && !program.description.hooks.is_empty() {
        return Err(Failure::input("`--from` can't compile for a description that has hooks"));
    }
    let found = thread::scope(|scope| {
        let work = || search(arguments, &input, program, &modules, deadline);
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Failure::input(format!("can't start a thread: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    if Instant::now() > deadline {
        let warning = Diagnostic::new(None, "the time limit ended the search")
            .help("a longer `--time-limit` may find more");
        reporter.show(&diagnostics(Sources::default(), vec![warning.with_severity(Severity::Warning)]));
    }

    let rules = isel_edit::format(&found.iter().map(commented).collect::<String>())
        .map_err(|errors| Failure::input(errors[0].message.clone()))?;
    output::print(match reporter.is_json() {
        true => found.iter().map(|it| format!("{}\n", json!(it))).collect(),
        false => format!("{rules}// {}: {}\n", path.display(), summary(&found, arguments.write)),
    })?;
    // The file is read again, in case it was edited during the search.
    let unreadable = |error| Failure::input(format!("can't read `{}`: {error}", path.display()));
    let extended = appended(fs::read_to_string(path).map_err(unreadable)?, &rules);
    if arguments.write && !found.is_empty() {
        output::write(Some(path), &extended)?;
    }
    let texts = HashMap::from([(fs::canonicalize(path).map_err(unreadable)?, with_plain_lines(&extended))]);
    let loaded = isel_dsl::compile(&input.replacing(texts), None);
    if loaded.target.is_some() { Ok(()) } else { Err(diagnostics(loaded.sources, loaded.diagnostics).into()) }
}

fn read(input: &isel_dsl::Input) -> Outcome<Program> {
    isel_dsl::program(input, Prelude::Trust)
        .map_err(|failed| diagnostics(failed.sources, failed.diagnostics).into())
}

fn search(
    arguments: &Arguments,
    input: &isel_dsl::Input,
    program: Program,
    modules: &[Input],
    deadline: Instant,
) -> Outcome<Vec<Suggestion>> {
    interrupt::watch();
    let solver = match Solver::new(arguments.solver.as_deref().unwrap_or(Path::new("z3")), SOLVER_SECONDS) {
        Err(error) if arguments.solver.is_some() => return Err(Failure::input(error.to_string())),
        solver => solver.ok(),
    };
    let clock = progress::clock(&program.description.name);
    // Only a failure of the first compilation is the modules' fault. A later one tells against a new rule.
    let first = std::cell::OnceCell::new();
    let compile = |tables: &dag_core::Target, observer: Observer| {
        let target = from_tables(tables.clone());
        let compiled = modules.iter().try_for_each(|module| {
            let mut options = Options::default();
            options.file_name = Some(module.name.clone());
            let watch = |event: Event| {
                if let Event::Graph(graph, progress) = event {
                    observer(graph.dag, progress);
                }
            };
            observe::compile(module, &target, &options, watch).map(drop)
        });
        let is_compiled = compiled.is_ok();
        first.get_or_init(|| compiled);
        is_compiled
    };
    let request = Request {
        input,
        solver: solver.as_ref(),
        programs: (!modules.is_empty()).then_some(&compile),
        deadline,
        progress: &|pattern| clock.set_prefix(pattern.to_owned()),
    };
    let found = suggest::suggest(program, &request).map_err(|error| Failure::input(error.to_string()));
    first.into_inner().unwrap_or(Ok(())).and(found)
}

fn commented(Suggestion { rule, proved, cost, former_cost, saving, .. }: &Suggestion) -> String {
    let verdict = if *proved { "Proved with z3." } else { "Tested, but not proved." };
    let gain = match (former_cost.filter(|former| former > cost), saving) {
        (Some(former), Some(saving)) => {
            format!(" It costs {cost} in place of {former}, which saves {saving} in all.")
        }
        (Some(former), None) => format!(" It costs {cost} in place of {former}."),
        (None, Some(saving)) => format!(" Larger patterns need it, and save {saving} in all."),
        (None, None) if former_cost.is_some() => " Larger patterns need it.".to_owned(),
        (None, None) => String::new(),
    };
    format!("// {verdict}{gain}\n{rule}\n\n")
}

fn summary(found: &[Suggestion], is_written: bool) -> String {
    match (counted(found.len(), "rule"), is_written) {
        _ if found.is_empty() => "no rule was found".to_owned(),
        (rules, true) => format!("added {rules}"),
        (rules, false) => format!("found {rules}, which `--write` adds"),
    }
}

/// The text as it is, and after a blank line the rules, with its kind of line end.
fn appended(text: String, rules: &str) -> String {
    let added = format!("{}\n{rules}", if text.ends_with('\n') { "" } else { "\n" });
    let added = if text.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    text + &added
}
