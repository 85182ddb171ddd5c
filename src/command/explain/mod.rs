//! `isel explain`

mod probe;
mod reason;
mod transcript;

use std::path::{Path, PathBuf};

use clap::Args;
use dag_core::id::RuleId;
use dag_core::tables::Tables;
use isel::__private::tables;
use isel_dsl::Code;

use self::transcript::Transcript;
use crate::input::Input;
use crate::observe::Focus;
use crate::output;
use crate::report::{Failure, Outcome, Reporter};
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    /// An error code, such as E0301; or LLVM IR text, or - for standard input
    #[arg(value_name = "CODE|IN.ll")]
    subject: PathBuf,
    /// Say why this rule or instruction was not chosen, wherever it was tried
    #[arg(long, value_name = "RULE")]
    why_not: Option<String>,
    #[command(flatten)]
    focus: Focus,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let subject = &arguments.subject;
    let is_word =
        subject != Path::new("-") && subject.extension().is_none() && subject.components().count() == 1;
    match subject.to_str().and_then(Code::parse) {
        Some(code) => output::print(code.explanation()),
        None if is_word && !subject.exists() => Err(Failure::usage(
            format!("there is no error code `{}`", subject.display()),
            "a code stands in brackets after `error` or `warning`, as in `error[E0301]`",
        )),
        None => explain_module(arguments, reporter),
    }
}

fn explain_module(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let input = Input::read(&arguments.subject)?;
    let (target, options) =
        (arguments.settings.target(&input, reporter)?, arguments.settings.options(&input));
    let asked =
        arguments.why_not.as_deref().map(|name| rules_named(&tables(&target).tables, name)).transpose()?;
    let mut transcript = Transcript::new(tables(&target), &input, asked);
    let outcome = arguments.focus.watch(&input, &target, &options, |title, graph, progress| {
        transcript.observe(title, graph, progress)
    });
    let text = transcript.finish();
    match &arguments.why_not {
        Some(name) if text.is_empty() && outcome.is_ok() => output::print(format!(
            "`{name}` was never tried: no node with the operation at the root of its pattern reached its phase.\n\
             `isel graph --after PHASE` shows the nodes that did.\n"
        )),
        _ => output::print(text).and(outcome),
    }
}

fn rules_named(tables: &Tables, name: &str) -> Outcome<Vec<RuleId>> {
    let named = tables.rules.iter().enumerate().filter(|(_, rule)| rule.name == name);
    let rules: Vec<RuleId> = named.map(|(index, _)| RuleId::new(index)).collect();
    if !rules.is_empty() {
        return Ok(rules);
    }
    let help = match tables.rules.iter().find(|rule| rule.name.eq_ignore_ascii_case(name)) {
        Some(rule) => format!("did you mean `{}`?", rule.name),
        None => "an instruction is a rule only if its `sem` is a pattern, and a rule whose result can't be selected is \
                 left out; `isel coverage` lists the rest"
            .to_owned(),
    };
    Err(Failure::usage(format!("the target has no rule `{}`", name.escape_debug()), help))
}
