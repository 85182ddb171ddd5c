//! Splits a line of the text form into words, quoted strings and punctuation.

use std::fmt::{self, Display, Write};
use std::str::FromStr;

/// Bounds the numbers of blocks and registers, since tables are made that long.
const MAX_INDEX: usize = 1 << 24;

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-".contains(c)
}

/// Prints a name as one word. If it has to be quoted, its unusual bytes become `\XX`.
pub struct Word<'a>(pub &'a str);

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.0.is_empty() && self.0.chars().all(is_in_word) {
            return f.write_str(self.0);
        }
        f.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

/// What is left of a line. A `;` starts a comment.
#[derive(Clone, Copy)]
pub struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Tokens(line.trim())
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty() || self.0.starts_with(';')
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest.trim_start();
        taken
    }

    fn word_length(self) -> usize {
        self.0.find(|c| !is_in_word(c)).unwrap_or(self.0.len())
    }

    pub fn expected(self, what: &str) -> String {
        match self.is_empty() {
            true => format!("expected {what} at the end of the line"),
            false => format!("expected {what} at `{}`", self.0),
        }
    }

    /// Takes a keyword or a piece of punctuation, if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next =
            self.0.starts_with(token) && (!token.ends_with(is_in_word) || self.word_length() == token.len());
        self.take(if is_next { token.len() } else { 0 });
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn word(&mut self) -> Result<String, String> {
        let Some(quoted) = self.0.strip_prefix('"') else {
            let length = self.word_length();
            return if length == 0 { Err(self.expected("a name")) } else { Ok(self.take(length).into()) };
        };
        let (inside, _) = quoted.split_once('"').ok_or("a string has no closing quote")?;
        self.take(inside.len() + 2);
        let mut pieces = inside.split('\\');
        let mut bytes = Vec::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let byte = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.push(byte.ok_or("`\\` needs two hexadecimal digits")?);
            bytes.extend(piece[2..].bytes());
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T, String> {
        let number = self.0[..self.word_length()].parse().map_err(|_| self.expected("a number"))?;
        self.take(self.word_length());
        Ok(number)
    }

    /// Takes a prefix and a number, such as `bb3`, if they are next.
    pub fn index(&mut self, prefix: &str) -> Option<usize> {
        let mut rest = Tokens(self.0.strip_prefix(prefix)?);
        let index = rest.number().ok().filter(|&index| index < MAX_INDEX)?;
        *self = rest;
        Some(index)
    }

    /// Whether the line has an `=` outside strings and comments.
    pub fn has_equals(self) -> bool {
        let mut unquoted = self.0.split('"').step_by(2).flat_map(str::chars);
        unquoted.find(|c| "=;".contains(*c)) == Some('=')
    }
}
