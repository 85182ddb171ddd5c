//! Cuts a text into statements.

use crate::set::marked_hole;
use crate::syntax::token::{is_word_byte, string_end};
use crate::{Codec, Span};

/// Whether a piece that [`statements`] gave is a label.
pub fn is_label(text: &str) -> bool {
    label_length(text) == Some(text.len())
}

/// Each label with its colon, and each other statement from `at` on, without the blanks and the comments around it.
pub fn statements<'t>(codec: &'t Codec, text: &'t str, mut at: usize) -> impl Iterator<Item = Span> + 't {
    let comment = codec.description.assembler.comment.as_bytes();
    let bytes = text.as_bytes();
    let starts_comment = move |rest: &[u8]| {
        rest.starts_with(b"//") || !comment.is_empty() && rest[0] == comment[0] && rest.starts_with(comment)
    };
    std::iter::from_fn(move || {
        loop {
            let rest = &bytes[at..];
            match *rest.first()? {
                byte if byte == b'#' || starts_comment(rest) => at += line_length(rest),
                byte if byte.is_ascii_whitespace() || byte == b';' => at += 1,
                b'/' if let Some(length) = block_comment_length(rest) => at += length,
                _ => break,
            }
        }
        let start = at;
        if let Some(length) = label_length(&text[start..]) {
            at += length;
            return Some(Span::new(start..at));
        }
        let mut end = start;
        while let Some(&byte) = bytes.get(at) {
            let rest = &bytes[at..];
            match byte {
                b'\n' | b'\r' | b';' => break,
                b'a'..=b'z' | b'0'..=b'9' if comment.first() != Some(&byte) => at += 1,
                b' ' | b'\t' => {
                    at += 1;
                    continue;
                }
                _ if starts_comment(rest) => break,
                b'/' if let Some(length) = block_comment_length(rest) => {
                    at += length;
                    continue;
                }
                b'"' => at += string_end(rest).unwrap_or_else(|| line_length(rest)),
                b'\'' => at += character_length(rest),
                _ => at += 1,
            }
            end = at;
        }
        Some(Span::new(start..end))
    })
}

fn line_length(rest: &[u8]) -> usize {
    rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len())
}

/// A comment that never ends takes the rest of the text.
pub(super) fn block_comment_length(rest: &[u8]) -> Option<usize> {
    let inside = rest.strip_prefix(b"/*")?;
    Some(inside.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |at| at + 4))
}

/// The length of `'c'` or `'\c'`, whose closing quote may be left out.
pub(super) fn character_length(rest: &[u8]) -> usize {
    let length = match *rest {
        [_, b'\\', b' '..=b'~', ..] => 3,
        [_, b' '..=b'~', ..] => 2,
        _ => return 1,
    };
    length + usize::from(rest.get(length) == Some(&b'\''))
}

fn label_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let name = match bytes.first()? {
        b'"' => string_end(bytes)?,
        _ if text.chars().next().and_then(marked_hole).is_some() => text.ceil_char_boundary(1),
        _ => bytes.iter().position(|&byte| !is_word_byte(byte))?,
    };
    let blanks = bytes[name..].iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
    (name > 0 && bytes[name + blanks] == b':').then_some(name + blanks + 1)
}
