//! Passing over function bodies and metadata without reading them.

use super::Cursor;
use super::top_level::TopParser;
use crate::cursor::is_word_byte;
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::{Span, Type};
use memchr::memmem;

/// Where some rare text next occurs. Each search goes on from the last, so all of them together
/// cross the source once.
#[derive(Default)]
pub(super) struct Landmarks {
    next: [usize; LANDMARKS.len()],
    finders: Vec<memmem::Finder<'static>>,
}

const LANDMARKS: [&str; 3] = ["/*", "@llvm.", "blockaddress"];

impl Landmarks {
    fn first_from(&mut self, source: &[u8], from: usize) -> usize {
        if self.finders.is_empty() {
            self.finders.extend(LANDMARKS.map(memmem::Finder::new));
        }
        for (next, finder) in self.next.iter_mut().zip(&self.finders) {
            if *next < from {
                *next = finder.find(&source[from..]).map_or(source.len(), |distance| from + distance);
            }
        }
        self.next.into_iter().min().unwrap_or(source.len())
    }
}

impl TopParser<'_, '_> {
    /// Finds the end of the body that opens here. On the way it notes the two things in a body that
    /// the whole module has to know: blocks whose address is taken, and undeclared intrinsics.
    pub(super) fn skim_body(&mut self) -> Fallible<Span> {
        let (open, source) = (self.at, self.source);
        self.expect(b'{')?;
        let (mut at, mut depth, mut landmark) = (open + 1, 1, 0);
        while depth > 0 {
            if landmark < at {
                landmark = self.scope.landmarks.first_from(source.as_bytes(), at);
            }
            let before = &source.as_bytes()[at..landmark];
            let before = &before[..memchr::memchr3(b'{', b'}', b'"', before).unwrap_or(before.len())];
            // Most labels have a comment, so those are looked for only on the lines that matter.
            let is_comment =
                memchr::memrchr3(b';', b'\n', b'\r', before).is_some_and(|it| before[it] == b';');
            at += before.len();
            match self.byte(at) {
                _ if is_comment => at = self.line_end(at) - 1,
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b'"' => at = self.find(b'"', at + 1).ok_or_else(|| self.unclosed(at, "string"))?,
                b'/' => at += source[at + 2..].find("*/").ok_or_else(|| self.unclosed(at, "comment"))? + 3,
                b'@' => self.note_intrinsic(at),
                b'b' => self.note_block_address(at)?,
                _ => return Err(self.unclosed(open, "function body")),
            }
            at += 1;
        }
        self.advance_to(at);
        Ok(Span::new(open + 1, at - 1))
    }

    fn note_intrinsic(&mut self, at: usize) {
        let name = &self.source[at + 1..][..self.word_at(at + 1).len()];
        self.scope.mention(Name::Text(name.into()), at);
    }

    fn note_block_address(&mut self, at: usize) -> Fallible<()> {
        let mut ahead = Cursor::new(self.source, at);
        let before = self.byte(at - 1);
        if is_word_byte(before)
            || matches!(before, b'%' | b'@' | b'!')
            || !ahead.eat_word("blockaddress")
            || ahead.peek() != b'('
        {
            return Ok(());
        }
        let (resume, uses) = (self.cursor, self.scope.global_uses.len());
        self.cursor = Cursor::new(resume.source, at);
        self.constant(Type::ptr(0))?;
        // The real type is checked when the body is read.
        self.scope.global_uses.truncate(uses);
        self.cursor = resume;
        Ok(())
    }
}

impl Cursor<'_> {
    /// Skips the text of a numbered node. Nearly all fill one line, and are followed by the next.
    pub(super) fn skim_metadata(&mut self) -> Fallible<()> {
        let end = self.line_end(self.at);
        let line = self.source.as_bytes()[self.at..end].trim_ascii_end();
        let next_is_definition = self.byte(end + 1) == b'!'
            && self
                .digits_at(end + 2)
                .is_some_and(|(_, after)| self.byte(after) == b' ' && self.byte(after + 1) == b'=');
        // Another definition on the same line would have an `=` or an `@`.
        if next_is_definition
            && matches!(line.last(), Some(b')' | b'}'))
            && memchr::memchr2(b'=', b'@', line).is_none()
        {
            self.advance_to(end);
            return Ok(());
        }
        self.skip_inline_metadata()
    }

    /// Skips `!"text"`, `!{...}` or `!DIKind(...)`.
    pub(super) fn skip_inline_metadata(&mut self) -> Fallible<()> {
        self.eat_word("distinct");
        if !self.eat(b'!') {
            return Err(self.expected("metadata"));
        }
        if self.peek() == b'"' {
            return self.skip_token();
        }
        self.take(self.word());
        self.skip_brackets()
    }

    /// Skips what follows `uselistorder`, which means nothing to a back end.
    pub(super) fn skip_use_list_order(&mut self) -> Fallible<()> {
        while !(self.eat(b',') && self.peek() == b'{') {
            if matches!(self.peek(), b'(' | b'{') { self.skip_brackets()? } else { self.skip_token()? }
        }
        self.skip_brackets()
    }
}
