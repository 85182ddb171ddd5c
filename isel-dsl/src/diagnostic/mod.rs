//! What is wrong with an input, where, and what to do about it.

mod codes;
mod draw;
mod json;
mod suggest;

pub use self::codes::Code;
pub use self::suggest::closest;
use crate::sources::Span;

/// "a, b or c".
pub fn either<T: AsRef<str>>(choices: &[T]) -> String {
    let choices: Vec<&str> = choices.iter().map(AsRef::as_ref).collect();
    match choices.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => choices.concat(),
    }
}

/// "`a`, `b` or `c`".
pub fn either_quoted(choices: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    either(&choices.into_iter().map(|choice| format!("`{choice}`")).collect::<Vec<_>>())
}

/// "1 operand", "2 operands".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub message: String,
    /// Text to put in place of a span.
    pub replacement: Option<(Span, String)>,
    /// A misspelt word in the primary span, and the word that was likely meant.
    pub correction: Option<[String; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Boxed, so that a `Result` that holds one stays small.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub severity: Severity,
    pub code: Option<Code>,
    pub message: String,
    /// The expansions that led to its span are shown too.
    pub primary: Option<Label>,
    pub secondary: Vec<Label>,
    pub notes: Vec<String>,
    pub suggestion: Option<Suggestion>,
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Diagnostic {
    /// A diagnostic about anything other than a description has no code.
    pub fn new(code: Option<Code>, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Details {
            severity: Severity::Error,
            code,
            message: message.into(),
            primary: None,
            secondary: Vec::new(),
            notes: Vec::new(),
            suggestion: None,
        }))
    }

    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Some(code), message)
    }

    /// For what can only waste or refuse, and for a rule that no check could decide. The target still builds.
    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Some(code), message).with_severity(Severity::Warning)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn with_severity(mut self, severity: Severity) -> Diagnostic {
        self.0.severity = severity;
        self
    }

    /// The place at fault. For a rule or record, see `Sources::span` and `Sources::spans`.
    pub fn at(mut self, span: Span, label: impl Into<String>) -> Diagnostic {
        self.0.primary = Some(Label { span, message: label.into() });
        self
    }

    /// Another place that explains it.
    pub fn also(mut self, span: Span, label: impl Into<String>) -> Diagnostic {
        self.0.secondary.push(Label { span, message: label.into() });
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.0.notes.push(note.into());
        self
    }

    pub fn help(mut self, message: impl Into<String>) -> Diagnostic {
        self.0.suggestion = Some(Suggestion { message: message.into(), replacement: None, correction: None });
        self
    }

    pub fn replace(mut self, message: impl Into<String>, span: Span, text: impl Into<String>) -> Diagnostic {
        self.0.suggestion = Some(Suggestion {
            message: message.into(),
            replacement: Some((span, text.into())),
            correction: None,
        });
        self
    }

    /// Suggests the candidate that `name` is most likely a misspelling of, if there is one.
    pub fn did_you_mean<'a>(
        mut self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        if let Some(candidate) = closest(name, candidates) {
            let (message, correction) =
                (format!("did you mean `{candidate}`?"), [name, candidate].map(String::from));
            self.0.suggestion = Some(Suggestion { message, replacement: None, correction: Some(correction) });
        }
        self
    }
}
