//! How a stage gives up on one item and carries on with the rest.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::sources::Span;

#[derive(Debug)]
pub enum Failure {
    Error(Diagnostic),
    /// The item depends on something whose own error has already been reported.
    Reported,
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Error(diagnostic)
    }
}

impl<T> From<Diagnostic> for Outcome<T> {
    fn from(diagnostic: Diagnostic) -> Outcome<T> {
        Err(Failure::Error(diagnostic))
    }
}

/// What a stage returns. A value may come with errors: it then has gaps, and the next stage still checks the rest.
pub struct StageOutput<T> {
    pub value: Option<T>,
    pub errors: Errors,
}

/// A list of errors without repeats, of a limited length.
#[derive(Default)]
pub struct Errors {
    list: Vec<Diagnostic>,
    /// A mistake in a template is reported for its first use alone.
    seen: FxHashSet<(Option<Code>, Span)>,
    /// Including those that were left out.
    count: usize,
    /// Set when some items couldn't be expanded, so that a name may be unknown through no fault of its own.
    pub items_are_missing: bool,
}

impl Errors {
    pub fn push(&mut self, error: Diagnostic) {
        self.count += 1;
        if self.items_are_missing && matches!(error.code, Some(Code::UnknownName | Code::MissingRecord)) {
            return;
        }
        let place = error.primary.as_ref().map(|label| label.span.within(None));
        let is_new = match place {
            Some(span) if !matches!(error.code, Some(Code::MissingField | Code::MissingRecord)) => {
                self.seen.insert((error.code, span))
            }
            _ => !self.list.iter().any(|old| {
                old.message == error.message && old.primary.as_ref().map(|l| l.span.within(None)) == place
            }),
        };
        if is_new && self.list.len() < limits::ERRORS {
            self.list.push(error);
        }
    }

    pub fn keep<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        match outcome {
            Ok(value) => return Some(value),
            Err(Failure::Error(error)) => self.push(error),
            Err(Failure::Reported) => {}
        }
        None
    }

    /// Reports the error now, and leaves failing for later.
    pub fn pass<T>(&mut self, outcome: Outcome<T>) -> Outcome<T> {
        self.keep(outcome).ok_or(Failure::Reported)
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.list.len() >= limits::ERRORS || self.count >= 10 * limits::ERRORS
    }

    /// Adds the errors of a stage, and returns its value. Where no further stage can run, it returns all the errors.
    pub fn gather<T>(&mut self, output: StageOutput<T>) -> Result<T, Vec<Diagnostic>> {
        let stage_is_full = output.errors.is_full();
        output.errors.list.into_iter().for_each(|error| self.push(error));
        output.value.filter(|_| !stage_is_full && !self.is_full()).ok_or_else(|| self.sorted())
    }

    /// The errors in the order of the text.
    pub fn sorted(&self) -> Vec<Diagnostic> {
        let mut list = self.list.clone();
        list.sort_by_key(|error| error.primary.as_ref().map(|label| label.span));
        list
    }
}

pub fn over_limit(what: &str, limit: usize, span: Span) -> Diagnostic {
    Diagnostic::error(Code::Limit, format!("there are more than {limit} {what}"))
        .at(span, "the limit is passed here")
}

pub fn duplicate(what: &str, name: &str, again: Span, first: Span) -> Diagnostic {
    let error = Diagnostic::error(Code::Duplicate, format!("the {what} `{name}` is defined twice"));
    if again.within(None) == first.within(None) {
        error.at(again, "each expansion defines it").help("put `{NAME}` or a loop variable in the name")
    } else {
        error.at(again, "defined again here").also(first, "first defined here")
    }
}

pub fn wrong_arity(name: &str, wanted: usize, found: usize, noun: &str, span: Span) -> Diagnostic {
    let wanted = crate::diagnostic::counted(wanted, noun);
    let verb = if found == 1 { "is" } else { "are" };
    Diagnostic::error(Code::Arity, format!("`{name}` takes {wanted}, but {found} {verb} given"))
        .at(span, format!("expected {wanted}"))
}
