//! What is wrong with a statement.

use std::borrow::Cow;
use std::ops::Range;

/// Bytes of a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(bytes: Range<usize>) -> Span {
        Span { start: bytes.start as u32, end: bytes.end as u32 }
    }

    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Debug)]
pub struct Error {
    /// It is absent where the whole statement is at fault.
    pub span: Option<Span>,
    pub message: Cow<'static, str>,
    pub help: Option<String>,
}

impl Error {
    pub fn at(span: Span, message: impl Into<Cow<'static, str>>) -> Error {
        Error { span: Some(span), message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Error {
        Error { help: Some(help.into()), ..self }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error { span: None, message: message.into(), help: None }
    }
}

impl From<&'static str> for Error {
    fn from(message: &'static str) -> Error {
        Error { span: None, message: message.into(), help: None }
    }
}

/// "a, b or c".
pub fn either(choices: &[String]) -> String {
    match choices.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => choices.concat(),
    }
}

/// As much of a text from the input as a message can show.
pub fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 80;
    let shown = text.chars().take(MOST_CHARACTERS).map(|it| if it.is_control() { ' ' } else { it });
    shown.chain(text.chars().nth(MOST_CHARACTERS).map(|_| '…')).collect()
}
