//! How the command ends: its messages and its exit status.

use std::io::Write;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use isel::Diagnostics;
use isel_dsl::{Diagnostic, Sources};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    Input(Diagnostics),
    Usage(Diagnostics),
    /// Bad input, about which all has been said.
    Reported,
    /// A simulated program has ended with this status.
    Status(u8),
}

impl Failure {
    pub fn input(message: impl Into<String>) -> Failure {
        Failure::Input(unlocated(message.into(), None))
    }

    /// Each error has a message, notes and perhaps a help.
    pub fn explained(errors: impl IntoIterator<Item = (String, Vec<String>, Option<String>)>) -> Failure {
        let diagnostic = |(message, notes, help): (String, Vec<String>, Option<String>)| {
            let noted = notes.into_iter().fold(Diagnostic::new(None, message), Diagnostic::note);
            help.into_iter().fold(noted, Diagnostic::help)
        };
        Failure::Input(isel::__private::diagnostics(
            Sources::default(),
            errors.into_iter().map(diagnostic).collect(),
        ))
    }

    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Failure {
        Failure::Usage(unlocated(message.into(), Some(help.into())))
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Failure {
        Failure::Input(diagnostics)
    }
}

fn unlocated(message: String, help: Option<String>) -> Diagnostics {
    let error = help.into_iter().fold(Diagnostic::new(None, message), Diagnostic::help);
    isel::__private::diagnostics(Sources::default(), vec![error])
}

#[derive(Args)]
pub struct Reporter {
    /// How errors and reports are printed
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", display_order = 100)]
    message_format: Format,
    /// Fail if there is a warning about a description or a module
    #[arg(long, global = true, display_order = 101)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
}

impl Reporter {
    pub fn is_json(&self) -> bool {
        self.message_format == Format::Json
    }

    pub fn show(&self, diagnostics: &Diagnostics) {
        let text = if self.is_json() { diagnostics.to_json() } else { diagnostics.to_ansi() };
        // There is nowhere left to say that standard error is closed.
        let _ = writeln!(anstream::stderr(), "{text}");
    }

    /// Shows the warnings, and fails if they are denied.
    pub fn warn(&self, warnings: Option<&Diagnostics>) -> Outcome {
        let Some(warnings) = warnings else { return Ok(()) };
        self.show(warnings);
        if self.deny_warnings { Err(Failure::input("`--deny-warnings` allows no warning")) } else { Ok(()) }
    }

    pub fn show_failure(&self, failure: &Failure) {
        if let Failure::Input(diagnostics) | Failure::Usage(diagnostics) = failure {
            self.show(diagnostics);
        }
    }

    pub fn finish(&self, outcome: Outcome) -> ExitCode {
        let Err(failure) = outcome else { return ExitCode::SUCCESS };
        self.show_failure(&failure);
        ExitCode::from(match failure {
            Failure::Input(_) | Failure::Reported => 1,
            Failure::Usage(_) => 2,
            Failure::Status(status) => status,
        })
    }
}
