//! Reads assembly, a statement at a time, into a draft.

mod blocks;
mod macros;

use std::cell::RefCell;

use assembly::syntax::{
    Context, Expression, Name, Operation, Parser, Scope, Statement, is_label, statements, unquoted_name,
};
use assembly::{Encoder, Isa, Span, excerpt};

use self::blocks::Blocks;
use crate::draft::{Definition, Draft, Place, SectionId};
use crate::{Error, MAX_ERRORS};

pub struct Assembler<'i> {
    pub encoder: Encoder<'i>,
    pub draft: Draft<'i>,
    parser: Parser,
    parsed: Vec<Statement>,
    blocks: Blocks,
}

/// What the statements so far have made known.
struct Known<'k, 'i> {
    encoder: &'k Encoder<'i>,
    draft: &'k Draft<'i>,
    /// Those of the current statement.
    deferred: RefCell<Vec<Operation<Expression>>>,
}

impl Known<'_, '_> {
    fn context(&self) -> Context<'_> {
        self.encoder.isa.context(self.draft.dialect, self)
    }

    fn position(&self, text: &str, name: Name) -> Option<(SectionId, Place)> {
        let Known { encoder, draft: Draft { symbols, .. }, .. } = self;
        let symbol = match name {
            Name::Here => return self.draft.position(),
            Name::Word(span) => symbols.names.get(span.of(text))?,
            Name::Quoted(span) => symbols.names.get(&unquoted_name(span.of(text)))?,
            Name::Numeric { number, is_ahead: false } => encoder.label_behind(number)?,
            Name::Numeric { .. } | Name::Hole(_) | Name::Deferred(_) => return None,
        };
        if let Definition::At(section, place) = symbols[symbol].definition {
            Some((section, place))
        } else {
            None
        }
    }
}

impl Scope for Known<'_, '_> {
    #[inline]
    fn constant(&self, name: &str) -> Option<i64> {
        self.draft.symbols.constants.get(name).copied()
    }

    fn distance(&self, text: &str, to: Name, from: Name) -> Option<i64> {
        let ((section, to), (other, from)) = (self.position(text, to)?, self.position(text, from)?);
        (section == other && to.gaps == from.gaps).then(|| i64::from(to.bytes) - i64::from(from.bytes))
    }

    fn defer(&self, operation: Operation<Expression>) -> Option<u32> {
        let mut deferred = self.deferred.borrow_mut();
        deferred.push(operation);
        Some(deferred.len() as u32 - 1)
    }
}

impl<'i> Assembler<'i> {
    /// Starts a file.
    pub fn new(isa: &'i Isa<'i>, features: u128) -> Self {
        let (encoder, draft) = (Encoder::new(isa, isa.mode(features)), Draft::new(isa));
        let mut assembler = Assembler {
            encoder,
            draft,
            parser: Parser::default(),
            parsed: Vec::new(),
            blocks: Blocks::default(),
        };
        assembler.inserted(&isa.set.object.start);
        assembler
    }

    /// One for a later part of the same file. It knows the options, the constants and the macros so far.
    pub fn fork(&self) -> Self {
        let mut draft = Draft::new(self.draft.isa);
        draft.symbols.constants = self.draft.symbols.constants.clone();
        draft.symbols.names = self.draft.symbols.names.fork();
        let encoder = Encoder::new(self.encoder.isa, self.encoder.mode);
        Assembler {
            encoder,
            draft,
            parser: Parser::default(),
            parsed: Vec::new(),
            blocks: self.blocks.fork(),
        }
    }

    pub fn into_draft(mut self) -> Draft<'i> {
        self.blocks.unclosed().into_iter().for_each(|error| self.draft.report(error));
        self.draft
    }

    /// Assembles the input itself, so that errors point into `text`.
    pub fn source(&mut self, text: &str) {
        let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        for span in statements(self.encoder.isa, text, start) {
            self.draft.site = span;
            if let Err(assembly::Error { span: part, message, help }) = self.statement(span.of(text)) {
                let span = part
                    .map_or(span, |part| Span { start: span.start + part.start, end: span.start + part.end });
                self.draft.report(Error { span, message: message.into(), help });
            }
            if self.draft.errors.len() == MAX_ERRORS {
                break;
            }
        }
    }

    /// Assembles text that the input holds only in another form, so that errors quote it and point at the current site.
    pub fn inserted(&mut self, text: &str) {
        if let Err(error) = self.expansion(text) {
            self.report(error);
        }
    }

    #[cold]
    pub fn report(&mut self, error: assembly::Error) {
        self.draft.report(Error { span: self.draft.site, message: error.message.into(), help: error.help });
    }

    /// Stops at the first error, and quotes the statement that has it.
    fn expansion(&mut self, text: &str) -> Result<(), assembly::Error> {
        statements(self.encoder.isa, text, 0).try_for_each(|span| {
            self.statement(span.of(text)).map_err(|error| match error.message.starts_with("in `") {
                true => error,
                false => {
                    let message = format!("in `{}`: {}", excerpt(span.of(text)), error.message);
                    assembly::Error { span: None, message: message.into(), help: error.help }
                }
            })
        })
    }

    fn statement(&mut self, text: &str) -> Result<(), assembly::Error> {
        if (text.starts_with('.') || self.blocks.is_in_use()) && self.block_statement(text, is_label(text))? {
            return Ok(());
        }
        let Assembler { encoder, draft, parser, parsed, .. } = self;
        let known = Known { encoder, draft, deferred: RefCell::default() };
        parsed.clear();
        parser.parse(&known.context(), text, parsed)?;
        let deferred = known.deferred.into_inner();
        parsed.iter().try_for_each(|statement| encoder.statement(statement, text, &deferred, draft))
    }

    /// The value of the expression that `text` ends with, from `start` on.
    fn constant(&mut self, text: &str, start: usize) -> Result<i64, assembly::Error> {
        let Assembler { encoder, draft, parser, .. } = self;
        parser.constant(&Known { encoder, draft, deferred: RefCell::default() }.context(), text, start)
    }
}
