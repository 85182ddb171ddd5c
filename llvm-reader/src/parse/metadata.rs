//! Metadata syntax: references, and the text of one node at a time.

use super::{Cursor, Parser, Sealed, Symbols};
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::{Item, MetadataRef};

impl<'src> Cursor<'src> {
    pub(super) fn at_numbered_metadata(&self) -> bool {
        self.peek() == b'!' && self.byte(self.at + 1).is_ascii_digit()
    }

    /// `!7` or `!name`. Escapes in a name are left as they are.
    pub(super) fn metadata_name(&mut self) -> Fallible<Name<'src>> {
        let start = self.at + 1;
        let mut end = start;
        if self.at_numbered_metadata() {
            return self.name();
        }
        while crate::cursor::is_word_byte(self.byte(end)) || self.byte(end) == b'\\' {
            end += 1;
        }
        if end == start {
            return Err(self.expected("a metadata name or number"));
        }
        self.advance_to(end);
        Ok(Name::Text(self.source[start..end].into()))
    }

    /// `!7`, or a node or string written in place.
    #[inline]
    pub(super) fn metadata_ref(&mut self, symbols: &Symbols<'src>) -> Fallible<MetadataRef> {
        let start = self.at;
        if self.at_numbered_metadata() {
            symbols.metadata.get(&self.name()?).ok_or_else(|| self.undefined(start))
        } else {
            self.skip_inline_metadata().map(|()| MetadataRef::at(start))
        }
    }

    /// A number, or words joined by `|`.
    fn number_or_words(&mut self) -> Fallible<Item<'src>> {
        let start = self.at;
        loop {
            if self.word().is_empty() {
                return Err(self.expected("a value"));
            }
            self.skip_token()?;
            if !self.eat(b'|') {
                break;
            }
        }
        let text = &self.source[start..self.last_end];
        Ok(text
            .parse()
            .map(Item::Unsigned)
            .or_else(|_| text.parse().map(Item::Negative))
            .unwrap_or(Item::Word(text)))
    }
}

impl<'m, 'src> Parser<'m, 'src, Sealed<'m, 'src>> {
    #[inline]
    pub(super) fn metadata(&mut self) -> Fallible<MetadataRef> {
        self.cursor.metadata_ref(&self.scope.0.symbols)
    }

    /// Reads the node here, but none of the nodes in it, and gives its kind.
    pub(crate) fn node(&mut self, mut visit: impl FnMut(&'src str, Item<'src>)) -> Fallible<&'src str> {
        self.eat_word("distinct");
        // The operands of a generic node are a list with no `!`.
        if self.peek() != b'{' && !self.eat(b'!') {
            return Err(self.expected("a metadata node"));
        }
        let kind = self.text_of_word();
        self.take(kind.as_bytes());
        let (open, close) = if kind.is_empty() { (b'{', b'}') } else { (b'(', b')') };
        self.expect(open)?;
        let mut first = true;
        while self.next_item(close, &mut first)? {
            let mut field = self.text_of_word();
            let mut ahead = self.cursor;
            ahead.take(field.as_bytes());
            if ahead.eat(b':') {
                self.cursor = ahead
            } else {
                field = ""
            }
            visit(field, self.item()?);
        }
        Ok(kind)
    }

    fn text_of_word(&self) -> &'src str {
        &self.source[self.at..][..self.word().len()]
    }

    /// One operand or field.
    pub(crate) fn item(&mut self) -> Fallible<Item<'src>> {
        let start = self.at;
        match self.peek() {
            b'!' if self.byte(start + 1) == b'"' => {
                self.bump();
                self.lossy_string().map(Item::String)
            }
            b'!' => self.metadata().map(Item::Node),
            b'"' => self.lossy_string().map(Item::String),
            b'{' if self.source[..self.last_end].ends_with(':') => {
                self.skip_brackets().map(|()| Item::Node(MetadataRef::at(start)))
            }
            b'{' | b'[' | b'<' | b'%' => self.typed_constant().map(Item::Value),
            _ if self.eat_word("null") => Ok(Item::Null),
            _ if self.word() == b"distinct" => self.metadata().map(Item::Node),
            _ if super::keywords::starts_type(self.word()) => self.typed_constant().map(Item::Value),
            _ => self.number_or_words(),
        }
    }
}
