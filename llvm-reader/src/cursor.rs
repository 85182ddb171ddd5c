//! Words, names, strings and punctuation.

use crate::eight_bytes::{decimal, leading_between};
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::limits::{MAX_ADDRESS_SPACE, MAX_ALIGNMENT, MAX_NESTING};
use crate::{Align, Error, Span};
use std::borrow::Cow;

/// A position in the source, always at the start of a token or at the end.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'src> {
    pub source: &'src str,
    pub at: usize,
    /// Where the last token that was read ends.
    pub last_end: usize,
}

static WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' | 0x80..);
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// Whether it is neither blank nor the start of a comment.
#[inline(always)]
pub(crate) fn starts_token(byte: u8) -> bool {
    static TOKEN_STARTS: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], b' ' as usize + 1);
        while byte < 256 {
            table[byte] = !matches!(byte as u8, b';' | b'/');
            byte += 1;
        }
        table
    };
    TOKEN_STARTS[usize::from(byte)]
}

impl<'src> Cursor<'src> {
    pub fn new(source: &'src str, at: usize) -> Self {
        let mut cursor = Self { source, at, last_end: at };
        cursor.advance_to(at);
        cursor
    }

    /// The byte at an offset, or zero past the end.
    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.source.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    /// Ends the current token at `end` and moves to the next.
    #[inline(always)]
    pub fn advance_to(&mut self, end: usize) {
        self.last_end = end;
        self.at = match self.bytes_at(end) {
            Some([first, _]) if starts_token(first) => end,
            Some([b' ', second]) if starts_token(second) => end + 1,
            _ => self.after_blanks(end),
        };
    }

    #[inline(always)]
    pub fn bytes_at<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.source.as_bytes().get(at..)?.first_chunk().copied()
    }

    #[inline(never)]
    fn after_blanks(&self, mut at: usize) -> usize {
        if let Some([b'\n', b' ', b' ', next]) = self.bytes_at(at)
            && starts_token(next)
        {
            return at + 3;
        }
        loop {
            match self.byte(at) {
                // The comment after a label is padded to a column.
                b' ' => {
                    while self.bytes_at(at + 1) == Some([b' '; 8]) {
                        at += 8;
                    }
                    at += self.bytes_at(at).map_or(1, |bytes| leading_between(bytes, b' ', b' '));
                }
                b'\n' | b'\t' | b'\r' => at += 1,
                b';' => at = self.line_end(at),
                b'/' if self.byte(at + 1) == b'*' => match self.source[at + 2..].find("*/") {
                    Some(length) => at += length + 4,
                    None => break,
                },
                _ => break,
            }
        }
        at
    }

    pub fn line_end(&self, from: usize) -> usize {
        let rest = self.source.as_bytes().get(from..).unwrap_or_default();
        memchr::memchr2(b'\n', b'\r', rest).map_or(self.source.len(), |length| from + length)
    }

    pub fn find(&self, byte: u8, from: usize) -> Option<usize> {
        Some(from + memchr::memchr(byte, self.source.as_bytes().get(from..)?)?)
    }

    pub fn starts_line(&self) -> bool {
        self.source.as_bytes()[self.last_end..self.at].iter().any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    #[inline]
    pub fn bump(&mut self) {
        self.advance_to(self.at + 1);
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Fallible<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    /// Drives `while cursor.next_item(b')', &mut first)? { ... }` over a list with commas.
    #[inline]
    pub fn next_item(&mut self, close: u8, first: &mut bool) -> Fallible<bool> {
        if self.eat(close) {
            Ok(false)
        } else if std::mem::take(first) || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", char::from(close))))
        }
    }

    /// Eats a comma, unless it brings in a metadata attachment.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    #[inline]
    pub fn word_at(&self, at: usize) -> &'src [u8] {
        let rest = self.source.as_bytes().get(at..).unwrap_or_default();
        let mut length = rest.first_chunk().map_or(0, |&bytes| leading_between(bytes, b'a', b'z'));
        while rest.get(length).is_some_and(|&byte| is_word_byte(byte)) {
            length += 1;
        }
        &rest[..length]
    }

    /// The keyword or number here; empty at anything else.
    #[inline]
    pub fn word(&self) -> &'src [u8] {
        self.word_at(self.at)
    }

    /// Moves past what [`Self::word`] gave.
    #[inline]
    pub fn take(&mut self, word: &[u8]) {
        self.advance_to(self.at + word.len());
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let end = self.at + word.len();
        let found = self.source.as_bytes().get(self.at..end) == Some(word.as_bytes())
            && !is_word_byte(self.byte(end));
        if found {
            self.advance_to(end);
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Fallible<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Reads the next word if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        meaning(word).inspect(|_| self.take(word))
    }

    /// The value and end of a word of at most 19 digits.
    #[inline(always)]
    pub fn digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let Some(bytes) = self.bytes_at::<8>(start) else { return self.many_digits_at(start) };
        match leading_between(bytes, b'0', b'9') {
            0 => None,
            count @ 1..8 => (!is_word_byte(bytes[count])).then(|| (decimal(bytes, count), start + count)),
            _ => self.many_digits_at(start),
        }
    }

    #[cold]
    fn many_digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut at) = (0u64, start);
        while let digit @ b'0'..=b'9' = self.byte(at) {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            at += 1;
        }
        ((1..20).contains(&(at - start)) && !is_word_byte(self.byte(at))).then_some((value, at))
    }

    #[inline]
    pub fn unsigned(&mut self) -> Fallible<u64> {
        let (value, end) =
            self.digits_at(self.at).ok_or_else(|| self.expected("a number of at most 19 digits"))?;
        self.advance_to(end);
        Ok(value)
    }

    pub fn number_up_to(&mut self, limit: u32, what: &str) -> Fallible<u32> {
        let start = self.at;
        let number = u32::try_from(self.unsigned()?).ok().filter(|&number| number <= limit);
        number.ok_or_else(|| self.error_from(start, format!("{what} is over the limit of {limit}")))
    }

    /// The number after `align`, bare or written `(8)` or `=8`.
    #[inline]
    pub fn alignment(&mut self) -> Fallible<Align> {
        let bracketed = !self.eat(b'=') && self.eat(b'(');
        let start = self.at;
        let align = Align::from_bytes(self.unsigned()?).ok_or_else(|| {
            self.error_from(start, format!("an alignment must be a power of two, at most {MAX_ALIGNMENT}"))
        })?;
        if bracketed {
            self.expect(b')')?;
        }
        Ok(align)
    }

    /// An optional `addrspace(N)`.
    #[inline]
    pub fn address_space(&mut self) -> Fallible<Option<u32>> {
        if self.peek() == b'a' && self.eat_word("addrspace") {
            self.address_space_number().map(Some)
        } else {
            Ok(None)
        }
    }

    #[inline(never)]
    fn address_space_number(&mut self) -> Fallible<u32> {
        self.expect(b'(')?;
        let space = self.number_up_to(MAX_ADDRESS_SPACE, "this address space")?;
        self.expect(b')')?;
        Ok(space)
    }

    /// What lies between quotes, still escaped.
    pub fn raw_string(&mut self) -> Fallible<&'src str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.at + 1;
        let end = self.find(b'"', start).ok_or_else(|| self.unclosed(self.at, "string"))?;
        self.advance_to(end + 1);
        Ok(&self.source[start..end])
    }

    /// A string that has to be UTF-8, because it will reach the assembly as it is.
    pub fn string(&mut self) -> Fallible<Cow<'src, str>> {
        let start = self.at;
        unescape_text(self.raw_string()?)
            .map_err(|_| self.error_from(start, "this text is not UTF-8 once unescaped"))
    }

    /// A string that only describes something.
    pub fn lossy_string(&mut self) -> Fallible<Cow<'src, str>> {
        let text = unescape_text(self.raw_string()?);
        Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned().into()))
    }

    /// The name after the sigil here.
    #[inline(always)]
    pub fn name(&mut self) -> Fallible<Name<'src>> {
        self.name_at(self.at + 1)
    }

    #[inline(always)]
    pub fn name_at(&mut self, start: usize) -> Fallible<Name<'src>> {
        match self.digits_at(start) {
            Some((number, end)) if number < u32::MAX.into() => {
                self.advance_to(end);
                Ok(Name::Number(number as u32))
            }
            _ => self.text_name_at(start).map(Name::Text),
        }
    }

    #[inline(never)]
    fn text_name_at(&mut self, start: usize) -> Fallible<Cow<'src, str>> {
        let sigil = self.at;
        let name = if self.byte(start) == b'"' {
            self.at = start;
            Some(self.string()?).filter(|name| !name.contains('\0'))
        } else {
            let end = start + self.word_at(start).len();
            self.advance_to(end);
            Some(self.source[start..end].into())
        };
        name.filter(|name| !name.is_empty())
            .ok_or_else(|| self.error_from(sigil, "a name can't be empty or hold a zero byte"))
    }

    /// The name after `sigil`, which has to be next.
    #[inline(always)]
    pub fn name_after(&mut self, sigil: u8, what: &str) -> Fallible<Name<'src>> {
        if self.peek() == sigil { self.name() } else { Err(self.expected(what)) }
    }

    pub fn skip_token(&mut self) -> Fallible<()> {
        match self.peek() {
            b'"' => _ = self.raw_string()?,
            b'/' if self.byte(self.at + 1) == b'*' => return Err(self.unclosed(self.at, "comment")),
            _ if self.at_end() => return Err(self.expected("more")),
            _ => self.advance_to(self.at + self.word().len().max(1)),
        }
        Ok(())
    }

    /// Skips from the `(` or `{` here to just after its partner.
    pub fn skip_brackets(&mut self) -> Fallible<()> {
        let (start, mut depth) = (self.at, 0);
        loop {
            match self.peek() {
                b'(' | b'{' if depth >= MAX_NESTING => return Err(self.too_deep()),
                b'(' | b'{' => depth += 1,
                _ if depth == 0 => return Err(self.expected("`(` or `{`")),
                b')' | b'}' => depth -= 1,
                _ if self.at_end() => return Err(self.unclosed(start, "bracket")),
                _ => {}
            }
            self.skip_token()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }
}

/// Errors.
impl<'src> Cursor<'src> {
    /// The token that starts at `at`, with its sigil.
    pub fn token_span(&self, at: usize) -> Span {
        let start = at + usize::from(matches!(self.byte(at), b'%' | b'@' | b'!' | b'#'));
        let end = match self.byte(start) {
            b'"' => self.find(b'"', start + 1).map_or(start + 1, |quote| quote + 1),
            _ => start + self.word_at(start).len(),
        };
        Span::new(at, end.max(at + 1).min(self.source.len()))
    }

    /// That token's text for a message: short, and on one line.
    pub fn token_text(&self, at: usize) -> String {
        let token = &self.source[at..self.token_span(at).end as usize];
        token.chars().take(80).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
    }

    /// An error about the token at `at`, whose text opens the message.
    #[cold]
    pub fn token_error(&self, at: usize, complaint: &str) -> Box<Error> {
        Error::new(self.token_span(at), format!("`{}` {complaint}", self.token_text(at)))
    }

    /// An error about everything read since `start`.
    #[cold]
    pub fn error_from(&self, start: usize, message: impl Into<String>) -> Box<Error> {
        Error::new(Span::new(start, self.last_end.max(start)), message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Error> {
        if self.at_end() {
            let end = Span::new(self.last_end, self.last_end);
            return Error::new(end, format!("expected {what}, but the file ends here")).help(CUT_SHORT);
        }
        let message = format!("expected {what}, found `{}`", self.token_text(self.at));
        self.typed_pointer_error().unwrap_or_else(|| Error::new(self.token_span(self.at), message))
    }

    /// The real cause of an error here, if the rest of a type such as `i8*` or `void (i8)*` is next.
    #[cold]
    pub fn typed_pointer_error(&self) -> Option<Box<Error>> {
        let line = || &self.source[self.at..self.line_end(self.at)];
        let found = self.peek() == b'*'
            || (self.peek() == b'(' || self.word() == b"addrspace") && line().contains(")*");
        let help = "write `ptr`, use a compiler built on LLVM 15 or later, or convert the file with `opt -S`";
        found.then(|| Error::new(self.token_span(self.at), "typed pointers are not supported").help(help))
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Box<Error> {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    #[cold]
    pub fn unclosed(&self, at: usize, what: &str) -> Box<Error> {
        Error::new(Span::new(at, at + 1), format!("this {what} is never closed")).help(CUT_SHORT)
    }

    #[cold]
    pub fn too_deep(&self) -> Box<Error> {
        Error::new(self.token_span(self.at), format!("this nests deeper than the limit of {MAX_NESTING}"))
    }
}

const CUT_SHORT: &str = "check whether the file was cut short";

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub(crate) fn unescape(raw: &str, out: &mut Vec<u8>) {
    let hex = |byte: u8| char::from(byte).to_digit(16);
    let mut rest = raw.as_bytes();
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (first, 2),
            [b'\\', high, low, ..] => {
                hex(high).zip(hex(low)).map_or((first, 1), |(high, low)| ((high * 16 + low) as u8, 3))
            }
            _ => (first, 1),
        };
        out.push(byte);
        rest = &rest[length..];
    }
}

fn unescape_text(raw: &str) -> Result<Cow<'_, str>, std::string::FromUtf8Error> {
    if !raw.contains('\\') {
        return Ok(raw.into());
    }
    let mut bytes = Vec::with_capacity(raw.len());
    unescape(raw, &mut bytes);
    String::from_utf8(bytes).map(Cow::Owned)
}
