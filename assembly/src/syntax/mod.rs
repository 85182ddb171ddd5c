//! Reads assembly in the syntax of GNU as. The text of a template may have holes, which stand for operands.

mod directive;
mod expression;
mod instruction;
mod parse_directive;
mod split;
mod token;
mod vocabulary;

use dag_core::id::RegId;
use smallvec::SmallVec;

pub use self::directive::*;
use self::expression::Cursor;
pub use self::expression::{Expression, Name, Operation, calculate};
pub use self::instruction::{Argument, Line, Operand};
pub use self::split::{is_label, statements};
pub use self::token::unquoted_name;
use self::token::{Token, TokenKind};
pub(crate) use self::vocabulary::Vocabulary;
use crate::set::Dialect;
pub use crate::set::mnemonic;
use crate::{Codec, Error, Span};

#[expect(clippy::large_enum_variant, reason = "nearly every statement is an instruction")]
pub enum Statement {
    Label(Name),
    /// The name is a word, or is in quotes.
    Equate(Name, Expression),
    Instruction(Line),
    Directive(Directive, SmallVec<[Expression; 2]>),
}

/// What a hole of a template may hold.
#[derive(Clone, PartialEq)]
pub enum Hole {
    /// One of these registers, named at this width.
    Register { registers: Vec<RegId>, bits: u32 },
    /// A number or a symbol.
    Value,
}

/// What earlier statements have made known. The names lie in `text`.
pub trait Scope {
    fn constant(&self, name: &str) -> Option<i64>;

    /// `to - from`, if nothing whose size is still open lies between them.
    fn distance(&self, text: &str, to: Name, from: Name) -> Option<i64>;

    /// Keeps an operation until its statement is carried out, and gives its position.
    fn defer(&self, operation: Operation<Expression>) -> Option<u32>;
}

/// The scope of a template, which can be used anywhere.
impl Scope for () {
    fn constant(&self, _: &str) -> Option<i64> {
        None
    }

    fn distance(&self, _: &str, _: Name, _: Name) -> Option<i64> {
        None
    }

    fn defer(&self, _: Operation<Expression>) -> Option<u32> {
        None
    }
}

pub struct Context<'c> {
    pub codec: &'c Codec<'c>,
    pub(crate) vocabulary: &'c Vocabulary,
    pub dialect: Dialect,
    pub holes: &'c [Hole],
    pub scope: &'c dyn Scope,
}

/// It keeps its buffer from one statement to the next.
#[derive(Default)]
pub struct Parser {
    tokens: Vec<Token>,
}

impl Parser {
    /// Reads one of the pieces that [`statements`] gives. A list of data, or a line with a prefix, makes several.
    pub fn parse(&mut self, context: &Context, text: &str, into: &mut Vec<Statement>) -> Result<(), Error> {
        self.lex(context, text, 0);
        if is_label(text) {
            into.push(Statement::Label(self.cursor(context, text).label()?));
            return Ok(());
        }
        if let [_, Token { kind: TokenKind::Punctuation(b'='), .. }, ..] = self.tokens[..] {
            return self.cursor(context, text).equate(b'=', into);
        }
        let outcome = instruction::parse(context, text, &mut self.tokens, into);
        match outcome {
            // A target's own directive may have the name of a usual one, as `.set` does.
            Err(error) if text.starts_with('.') => {
                let name = mnemonic(text);
                let mut cursor = self.cursor(context, text);
                cursor.skip_to(name.len());
                let is_own = !context.codec.set.candidates(name).is_empty();
                match cursor.directive(name, into) {
                    Some(Err(_)) | None if is_own => Err(error),
                    Some(outcome) => outcome,
                    None => Err(Error::at(
                        Span::new(0..name.len()),
                        format!("the directive `{}` isn't known", crate::excerpt(name)),
                    )),
                }
            }
            outcome => outcome,
        }
    }

    /// Reads all of `text` from `start` on as an expression whose value is known.
    pub fn constant(&mut self, context: &Context, text: &str, start: usize) -> Result<i64, Error> {
        self.lex(context, text, start);
        let mut cursor = self.cursor(context, text);
        let value = cursor.constant()?;
        cursor.end().map(|()| value)
    }

    fn lex(&mut self, context: &Context, text: &str, start: usize) {
        self.tokens.clear();
        context.vocabulary.lex(text, start, context.dialect, context.holes.len(), &mut self.tokens);
    }

    fn cursor<'c>(&'c self, context: &'c Context, text: &'c str) -> Cursor<'c> {
        Cursor::new(context, text, &self.tokens)
    }
}
