//! Blanks comments and bounds nesting, so that the parser, which recurses, sees neither.

use std::ops::Range;

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::sources::{FileId, Span};

/// The text with a space for each byte of a comment, tab or line end, so that offsets stay as they were.
pub fn blank(text: &str, file: FileId) -> Result<String, Diagnostic> {
    blank_and_visit(text, file, |_| {})
}

/// Where the comments are, as far as the text can be scanned.
pub fn comments(text: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let _ = blank_and_visit(text, FileId::new(0), |comment| comments.push(comment));
    comments
}

fn blank_and_visit(
    text: &str,
    file: FileId,
    mut visit_comment: impl FnMut(Range<usize>),
) -> Result<String, Diagnostic> {
    let bytes = text.as_bytes();
    let mut out = bytes.to_vec();
    let mut open: Vec<u8> = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        at += 1;
        let next = if at < bytes.len() { bytes[at] } else { 0 };
        match bytes[start] {
            b'\n' | b'\r' | b'\t' => out[start] = b' ',
            b'/' if next == b'/' => {
                at = text[at..].find('\n').map_or(bytes.len(), |length| at + length);
                out[start..at].fill(b' ');
                visit_comment(start..at);
            }
            b'/' if next == b'*' => {
                let length = text[at + 1..].find("*/").ok_or_else(|| {
                    Diagnostic::error(Code::Syntax, "this comment never ends")
                        .at(Span::new(file, start..at + 1), "no `*/` follows")
                })?;
                at += length + 3;
                out[start..at].fill(b' ');
                visit_comment(start..at);
            }
            b'"' => {
                at = string_end(bytes, at).ok_or_else(|| {
                    Diagnostic::error(Code::Syntax, "this string doesn't end on its line")
                        .at(Span::new(file, start..at), "no closing `\"` follows")
                        .help("for several lines of assembly, write a list of strings")
                })?;
            }
            b'<' if next == b'<' || next == b'=' => at += 1,
            bracket @ (b'(' | b'[' | b'{' | b'<') => open.push(bracket),
            b'>' | b';' if open.last() == Some(&b'<') => {
                open.pop();
                while bytes[start] == b';' && open.pop_if(|last| *last == b'<').is_some() {}
            }
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            _ => {}
        }
        if open.len() > limits::NESTING {
            let message = format!("brackets are nested more than {} deep", limits::NESTING);
            return Err(Diagnostic::error(Code::Limit, message)
                .at(Span::new(file, start..at), "the limit is passed here")
                .help("name the inner parts with `let`"));
        }
    }
    Ok(String::from_utf8_lossy(&out).into_owned())
}

fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match *bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            _ => at += 1,
        }
    }
}
