//! A diagnostic in the form that tools read.

use serde::Serialize;

use super::{Diagnostic, Severity, draw};
use crate::sources::{Sources, Span};

#[derive(Serialize)]
struct Json<'a> {
    code: Option<&'static str>,
    severity: &'static str,
    message: &'a str,
    primary: Option<Located<'a>>,
    expansions: Vec<Located<'a>>,
    secondary: Vec<Located<'a>>,
    notes: &'a [String],
    help: Option<&'a str>,
    replacement: Option<Located<'a>>,
    rendered: String,
}

/// Lines and columns count from 1, columns in characters; the end is exclusive.
#[derive(Serialize)]
struct Located<'a> {
    file: &'a str,
    line: u32,
    column: usize,
    end_line: u32,
    end_column: usize,
    text: &'a str,
}

impl Diagnostic {
    pub fn to_json<'a>(&'a self, sources: &'a Sources) -> impl Serialize + 'a {
        let locate = |span: Span, text: &'a str| {
            let file = sources.file(span.file);
            let position = |offset: usize| {
                let (line, start) = file.line_of(offset);
                (line, file.text[start..offset].chars().count() + 1)
            };
            let bytes = draw::bytes(file, span);
            let ((line, column), (end_line, end_column)) = (position(bytes.start), position(bytes.end));
            Located { file: &file.name, line, column, end_line, end_column, text }
        };
        let suggestion = self.suggestion.as_ref();
        let expansions = self.primary.iter().flat_map(|label| sources.expansions(label.span));
        Json {
            code: self.code.map(|code| code.as_str()),
            severity: match self.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
            },
            message: &self.message,
            primary: self.primary.as_ref().map(|label| locate(label.span, &label.message)),
            expansions: expansions.map(|link| locate(link.span, &link.label)).collect(),
            secondary: self.secondary.iter().map(|label| locate(label.span, &label.message)).collect(),
            notes: &self.notes,
            help: suggestion.map(|suggestion| &*suggestion.message),
            replacement: suggestion
                .and_then(|s| s.replacement.as_ref())
                .map(|(span, text)| locate(*span, text)),
            rendered: self.draw(sources, false),
        }
    }
}
