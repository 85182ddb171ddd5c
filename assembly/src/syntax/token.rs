//! The tokens of one statement.

use std::borrow::Cow;

use super::split::{block_comment_length, character_length};
use super::vocabulary::NamedRegister;
use crate::Span;
use crate::set::marked_hole;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    /// The register whose name starts here, and how many tokens that takes.
    pub register: Option<(NamedRegister, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number(i64),
    /// A reference to a numeric label, such as `1f`.
    Numeric {
        number: u32,
        is_ahead: bool,
    },
    Quoted,
    Punctuation(u8),
    Hole(u8),
    /// What starts like a number or a string, and is none.
    Malformed,
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

/// Adds the tokens of `text` from `at` on. The marks of the first `holes` holes are tokens of their own.
pub fn lex(text: &str, mut at: usize, private_prefix: &str, holes: usize, tokens: &mut Vec<Token>) {
    let bytes = text.as_bytes();
    let hole_at = |at: usize| {
        let is_possible = holes > 0 && !bytes[at].is_ascii();
        is_possible
            .then(|| marked_hole(text.get(at..)?.chars().next()?))
            .flatten()
            .filter(|&hole| hole < holes)
    };
    let word_end = |from| (from..bytes.len()).find(|&at| !is_word_byte(bytes[at]) || hole_at(at).is_some());
    let word_end = |from| word_end(from).unwrap_or(bytes.len());
    while let Some(&byte) = bytes.get(at) {
        let rest = &bytes[at..];
        let (kind, end) = match byte {
            _ if byte.is_ascii_whitespace() => {
                at += 1;
                continue;
            }
            b'/' if let Some(length) = block_comment_length(rest) => {
                at += length;
                continue;
            }
            b'0'..=b'9' => (number(&text[at..word_end(at)]), word_end(at)),
            b'"' => string_end(rest)
                .map_or((TokenKind::Malformed, bytes.len()), |end| (TokenKind::Quoted, at + end)),
            b'\'' => (character(rest), at + character_length(rest)),
            _ if let Some(hole) = hole_at(at) => {
                (TokenKind::Hole(hole as u8), text.ceil_char_boundary(at + 1))
            }
            _ if is_word_byte(byte) && byte != b'$' => (TokenKind::Word, word_end(at)),
            _ if private_prefix.as_bytes().first() == Some(&byte)
                && rest.starts_with(private_prefix.as_bytes()) =>
            {
                (TokenKind::Word, word_end(at + private_prefix.len()))
            }
            _ => (TokenKind::Punctuation(byte), at + 1),
        };
        tokens.push(Token { kind, span: Span::new(at..end), register: None });
        at = end;
    }
}

fn number(text: &str) -> TokenKind {
    let (digits, radix) = match text.as_bytes() {
        [digits @ .., last @ (b'b' | b'f')] if digits.iter().all(u8::is_ascii_digit) => {
            let label = |number| TokenKind::Numeric { number, is_ahead: *last == b'f' };
            return text[..digits.len()].parse().map_or(TokenKind::Malformed, label);
        }
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).map_or(TokenKind::Malformed, |value| TokenKind::Number(value as i64))
}

fn character(rest: &[u8]) -> TokenKind {
    match *rest {
        [_, b'\\', letter @ b' '..=b'~', ..] => TokenKind::Number(escaped(letter).into()),
        [_, byte @ b' '..=b'~', ..] => TokenKind::Number(byte.into()),
        _ => TokenKind::Malformed,
    }
}

fn escaped(letter: u8) -> u8 {
    match letter {
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 11,
        b'f' => 12,
        b'r' => b'\r',
        other => other,
    }
}

/// The length of the string that starts `rest`, if it ends on its line.
pub fn string_end(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' | b'\r' => return None,
            b'\\' if !matches!(rest.get(at + 1), Some(b'\n' | b'\r')) => at += 2,
            _ => at += 1,
        }
    }
}

/// Adds the bytes of a string, which is given with its quotes.
pub fn unescape(quoted: &str, into: &mut Vec<u8>) {
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    while let [byte, after @ ..] = rest {
        let digits = |from: usize, most: usize, radix: u32| {
            let values =
                after[from..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            values.fold((0, 1 + from), |(high, length): (u8, usize), digit| {
                (high.wrapping_mul(radix as u8).wrapping_add(digit as u8), length + 1)
            })
        };
        let (value, length) = match (byte, after) {
            (b'\\', [b'0'..=b'7', ..]) => digits(0, 3, 8),
            (b'\\', [b'x' | b'X', ..]) => digits(1, usize::MAX, 16),
            (b'\\', [letter, ..]) => (escaped(*letter), 2),
            _ => (*byte, 1),
        };
        into.push(value);
        rest = &rest[length..];
    }
}

/// The name of a symbol, which is given with its quotes. Unlike a string, it has only two escapes.
pub fn unquoted_name(quoted: &str) -> Cow<'_, str> {
    let inside = &quoted[1..quoted.len() - 1];
    match inside.contains('\\') {
        true => Vec::from_iter(inside.split("\\\\").map(|part| part.replace("\\\"", "\""))).join("\\").into(),
        false => inside.into(),
    }
}
