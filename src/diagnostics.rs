//! Errors, with the text that they point into.

use std::fmt;
use std::sync::Arc;

use isel_dsl::{Diagnostic, Severity, SourceFile, Sources, Span};

const MOST_IR_ERRORS: usize = 100;

/// What is wrong with a `.isel` file or a module. It displays as snippets of the source, without colour.
#[derive(Clone)]
pub struct Diagnostics {
    sources: Arc<Sources>,
    list: Vec<Diagnostic>,
}

impl Diagnostics {
    /// The snippets, with the escape codes that colour them on a terminal.
    pub fn to_ansi(&self) -> String {
        self.draw(true)
    }

    /// One JSON object on a line for each error, as `--message-format json` prints them.
    pub fn to_json(&self) -> String {
        let objects = self.list.iter().flat_map(|item| serde_json::to_string(&item.to_json(&self.sources)));
        objects.collect::<Vec<String>>().join("\n")
    }

    fn draw(&self, colour: bool) -> String {
        let snippets = self.list.iter().map(|item| item.draw(&self.sources, colour).trim_end().to_owned());
        snippets.collect::<Vec<String>>().join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.draw(false))
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that fails show the snippets.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

/// Messages that point into `sources`.
pub fn diagnostics(sources: Sources, list: Vec<Diagnostic>) -> Diagnostics {
    Diagnostics { sources: Arc::new(sources), list }
}

/// An error that points into no text.
pub(crate) fn unlocated(message: String) -> Diagnostics {
    diagnostics(Sources::default(), vec![Diagnostic::new(None, message)])
}

/// Errors in the text of a module.
pub fn ir_errors(
    name: &str,
    text: &str,
    errors: impl IntoIterator<Item = llvm_reader::Error>,
) -> Diagnostics {
    in_module(Severity::Error, name, text, errors)
}

/// Warnings about the text of a module.
pub fn ir_warnings(name: &str, text: &str, warnings: Vec<llvm_reader::Error>) -> Diagnostics {
    in_module(Severity::Warning, name, text, warnings)
}

fn in_module(
    severity: Severity,
    name: &str,
    text: &str,
    errors: impl IntoIterator<Item = llvm_reader::Error>,
) -> Diagnostics {
    let mut sources = Sources::default();
    // Lines that end with a lone carriage return are counted too, and no offset changes.
    let text = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
    let file = sources.add(SourceFile::new(name, text));
    let locate = |error: llvm_reader::Error| {
        let span = Span::new(file, error.span.start as usize..error.span.end as usize);
        let located = Diagnostic::new(None, error.message).at(span, "");
        error.help.into_iter().fold(located, Diagnostic::help)
    };
    let mut errors = errors.into_iter();
    let mut list: Vec<Diagnostic> = errors.by_ref().take(MOST_IR_ERRORS).map(locate).collect();
    if let more @ 1.. = errors.count() {
        list.push(Diagnostic::new(None, format!("and {more} more")));
    }
    diagnostics(sources, list.into_iter().map(|item| item.with_severity(severity)).collect())
}
