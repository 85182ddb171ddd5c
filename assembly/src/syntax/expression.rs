//! Expressions, with the operators and the precedence of GNU as.

use super::Context;
use super::token::{Token, TokenKind};
use super::vocabulary::{NamedRegister, Pattern};
use crate::set::{Dialect, ModifierId};
use crate::value::only;
use crate::{Error, Span};

const MAX_DEPTH: usize = 100;
const TOO_MANY_SYMBOLS: &str = "an expression can add one symbol, and subtract one";
pub const NO_EXPRESSION: &str = "expected a number or a symbol";

/// A symbol as it is written. A span lies in the statement's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Word(Span),
    Quoted(Span),
    Numeric {
        number: u32,
        is_ahead: bool,
    },
    /// The current place, which is written as a dot.
    Here,
    Hole(u8),
    /// The position of an [`Operation`] among those of its statement.
    Deferred(u32),
}

/// Arithmetic on numbers that aren't known yet, such as the distance to a later label.
#[derive(Clone, Copy)]
pub struct Operation<T> {
    pub operator: &'static str,
    pub operands: [T; 2],
}

/// `modifier(plus - minus + addend)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expression {
    pub modifier: Option<ModifierId>,
    pub plus: Option<Name>,
    pub minus: Option<Name>,
    pub addend: i64,
}

impl Expression {
    pub fn number(addend: i64) -> Expression {
        Expression { addend, ..Expression::default() }
    }

    pub fn constant(self) -> Option<i64> {
        (self == Expression::number(self.addend)).then_some(self.addend)
    }
}

impl From<Name> for Expression {
    fn from(name: Name) -> Expression {
        Expression { plus: Some(name), ..Expression::default() }
    }
}

/// Those of two characters come first. Each has its precedence.
const OPERATORS: [(&str, u8); 19] = [
    ("<<", 5),
    (">>", 5),
    ("==", 2),
    ("!=", 2),
    ("<>", 2),
    ("<=", 2),
    (">=", 2),
    ("&&", 1),
    ("||", 0),
    ("*", 5),
    ("/", 5),
    ("%", 5),
    ("|", 4),
    ("&", 4),
    ("^", 4),
    ("+", 3),
    ("-", 3),
    ("<", 2),
    (">", 2),
];

/// A position among the tokens of a statement.
#[derive(Clone, Copy)]
pub struct Cursor<'c> {
    pub context: &'c Context<'c>,
    pub text: &'c str,
    pub tokens: &'c [Token],
    pub at: usize,
    /// Earlier elements of a list come first, so the current place isn't known yet.
    pub is_past_start: bool,
    depth: usize,
}

impl<'c> Cursor<'c> {
    pub fn new(context: &'c Context<'c>, text: &'c str, tokens: &'c [Token]) -> Self {
        Cursor { context, text, tokens, at: 0, is_past_start: false, depth: 0 }
    }

    /// The same statement, at another token.
    #[inline]
    pub fn at(self, at: usize) -> Self {
        Cursor { at, ..self }
    }

    /// The register whose name starts here, and how many tokens that takes.
    #[inline]
    pub fn register(&self) -> Option<(NamedRegister, usize)> {
        self.tokens.get(self.at)?.register.map(|(register, length)| (register, length.into()))
    }

    #[inline]
    pub fn kind(&self) -> Option<TokenKind> {
        self.tokens.get(self.at).map(|token| token.kind)
    }

    /// The span of the next token, or else the end of the text.
    pub fn span(&self) -> Span {
        self.tokens.get(self.at).map_or(Span::new(self.text.len()..self.text.len()), |token| token.span)
    }

    /// The span of the tokens from `start` up to here, of which there must be one.
    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        self.tokens[start].span.to(self.tokens[self.at - 1].span)
    }

    /// Moves to the first token that starts at or after a byte.
    pub fn skip_to(&mut self, offset: usize) {
        self.at = self.tokens.partition_point(|token| (token.span.start as usize) < offset);
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let is_next = self.kind() == Some(TokenKind::Punctuation(punctuation));
        self.at += usize::from(is_next);
        is_next
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_next =
            self.kind() == Some(TokenKind::Word) && self.span().of(self.text).eq_ignore_ascii_case(word);
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, punctuation: u8) -> Result<(), Error> {
        match self.eat(punctuation) {
            true => Ok(()),
            false => Err(Error::at(self.span(), format!("expected `{}`", char::from(punctuation)))),
        }
    }

    pub fn end(&self) -> Result<(), Error> {
        self.kind().map_or(Ok(()), |_| Err(Error::at(self.span(), "expected the end of the statement")))
    }

    /// Whether the next token is the same as one of a pattern, whose text is `text`.
    #[inline]
    pub fn is_like(&self, wanted: &Token, text: &str) -> bool {
        self.kind() == Some(wanted.kind)
            && (!matches!(wanted.kind, TokenKind::Word | TokenKind::Quoted)
                || self.span().of(self.text).eq_ignore_ascii_case(wanted.span.of(text)))
    }

    /// Moves past all of a pattern without holes, or not at all.
    #[inline]
    pub fn eat_pattern(&mut self, pattern: &Pattern) -> bool {
        let is_at = |(nth, wanted)| self.at(self.at + nth).is_like(wanted, &pattern.text);
        let is_next = pattern.tokens.iter().enumerate().all(is_at);
        self.at += if is_next { pattern.tokens.len() } else { 0 };
        is_next
    }

    /// The name that a label or a directive defines.
    pub fn name(&mut self) -> Result<Name, Error> {
        let span = self.span();
        let name = match self.kind() {
            Some(TokenKind::Word) if span.of(self.text) == "." => Name::Here,
            Some(TokenKind::Word) => Name::Word(span),
            Some(TokenKind::Quoted) => Name::Quoted(span),
            Some(TokenKind::Hole(hole)) => Name::Hole(hole),
            _ => return Err(Error::at(span, "expected the name of a symbol")),
        };
        self.at += 1;
        Ok(name)
    }

    pub fn label(&mut self) -> Result<Name, Error> {
        let digits = self.span().of(self.text);
        let name = match digits.parse() {
            Ok(number) => {
                self.at += 1;
                Name::Numeric { number, is_ahead: false }
            }
            Err(_) => self.name()?,
        };
        self.expect(b':').map(|()| name)
    }

    pub fn expression(&mut self) -> Result<Expression, Error> {
        let expression = self.binary(0)?;
        Ok(self.folded(expression))
    }

    pub fn constant(&mut self) -> Result<i64, Error> {
        let start = self.at;
        let value = self.expression()?.constant();
        value.ok_or_else(|| {
            Error::at(self.span_from(start), "this must be a number that is known at this point")
        })
    }

    #[inline]
    fn folded(&self, expression: Expression) -> Expression {
        let Expression { modifier, plus: Some(to), minus: Some(from), addend } = expression else {
            return expression;
        };
        if self.is_past_start && [to, from].contains(&Name::Here) {
            return expression;
        }
        let known =
            |distance: i64| Expression { modifier, ..Expression::number(distance.wrapping_add(addend)) };
        self.context.scope.distance(self.text, to, from).map_or(expression, known)
    }

    /// Whether a register that can't be a symbol starts at a token.
    fn is_register(&self, at: usize) -> bool {
        let is_reserved = |it: &&Token| it.kind != TokenKind::Word || self.context.dialect == Dialect::Intel;
        match self.tokens.get(at) {
            Some(&Token { kind: TokenKind::Hole(hole), .. }) => {
                self.context.holes[usize::from(hole)] != super::Hole::Value
            }
            token => token.filter(is_reserved).is_some_and(|token| token.register.is_some()),
        }
    }

    /// An operator before a register, or before the scale of one, belongs to the syntax of an address.
    fn operator(&self) -> Option<(&'static str, u8)> {
        let token = self.tokens.get(self.at).filter(|token| token.register.is_none())?;
        if !matches!(token.kind, TokenKind::Punctuation(byte) if !matches!(byte, b',' | b'(' | b')')) {
            return None;
        }
        let rest = &self.text[token.span.start as usize..];
        let (operator, precedence) =
            OPERATORS.into_iter().find(|(operator, _)| rest.starts_with(operator))?;
        let operand = self.at + operator.len();
        let is_scale = self.tokens.get(operand + 1).is_some_and(|it| it.kind == TokenKind::Punctuation(b'*'))
            && self.is_register(operand + 2);
        (!self.is_register(operand) && !is_scale).then_some((operator, precedence))
    }

    fn binary(&mut self, least: u8) -> Result<Expression, Error> {
        let start = self.at;
        let mut left = self.unary()?;
        while let Some((operator, precedence)) =
            self.operator().filter(|&(_, precedence)| precedence >= least)
        {
            self.at += operator.len();
            let right = self.binary(precedence + 1)?;
            left = self.apply(operator, left, right).map_err(|why| Error::at(self.span_from(start), why))?;
        }
        Ok(left)
    }

    fn apply(
        &self,
        operator: &'static str,
        left: Expression,
        right: Expression,
    ) -> Result<Expression, &'static str> {
        let (left, right) = (self.folded(left), self.folded(right));
        let defer = |why| {
            let operation = Operation { operator, operands: [left, right] };
            let is_plain = left.modifier.is_none() && right.modifier.is_none();
            let position = is_plain.then(|| self.context.scope.defer(operation)).flatten();
            position.map(|position| Name::Deferred(position).into()).ok_or(why)
        };
        match operator {
            "+" => return self.sum(left, right).or_else(defer),
            "-" => return self.sum(left, negated(right)?).or_else(defer),
            _ => {}
        }
        let (Some(x), Some(y)) = (left.constant(), right.constant()) else {
            return defer("only numbers that are known at this point can be used with this operator");
        };
        calculate(operator, x, y).map(Expression::number)
    }

    /// A modifier that follows its symbol applies to the whole sum, but one that encloses it doesn't.
    fn sum(&self, left: Expression, right: Expression) -> Result<Expression, &'static str> {
        let modifier =
            only(left.modifier, right.modifier).ok_or("an expression can have only one modifier")?;
        if modifier.is_some_and(|id| !self.context.codec.set[id].before.is_empty()) {
            return Err("a modifier must enclose the whole expression");
        }
        Ok(Expression {
            modifier,
            plus: only(left.plus, right.plus).ok_or(TOO_MANY_SYMBOLS)?,
            minus: only(left.minus, right.minus).ok_or(TOO_MANY_SYMBOLS)?,
            addend: left.addend.wrapping_add(right.addend),
        })
    }

    pub fn unary(&mut self) -> Result<Expression, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::at(
                self.span(),
                format!("an expression may be {MAX_DEPTH} levels deep at most"),
            ));
        }
        let start = self.at;
        self.depth += 1;
        let value = match self.kind() {
            Some(TokenKind::Punctuation(sign @ (b'-' | b'+' | b'~' | b'!'))) => {
                self.at += 1;
                let operand = self.unary()?;
                match sign {
                    b'-' => negated(operand),
                    b'+' => Ok(operand),
                    b'~' => self.apply("^", operand, Expression::number(-1)),
                    _ => self.apply("==", operand, Expression::number(0)).and_then(negated),
                }
            }
            _ => {
                let primary = self.primary()?;
                match self.modifier(|[before, after]| before.tokens.is_empty().then_some(after)) {
                    Some(modifier) => modified(primary, modifier),
                    None => Ok(primary),
                }
            }
        };
        self.depth -= 1;
        value.map_err(|why| Error::at(self.span_from(start), why))
    }

    /// Moves past the part of a modifier that `part` chooses, if one comes next.
    #[inline]
    fn modifier(&mut self, part: fn(&[Pattern; 2]) -> Option<&Pattern>) -> Option<ModifierId> {
        if matches!(self.kind()?, TokenKind::Number(_) | TokenKind::Punctuation(b',' | b'(' | b')')) {
            return None;
        }
        let mut modifiers = self.context.vocabulary.modifiers.iter();
        modifiers
            .position(|patterns| part(patterns).is_some_and(|it| self.eat_pattern(it)))
            .map(ModifierId::new)
    }

    fn primary(&mut self) -> Result<Expression, Error> {
        let (start, span) = (self.at, self.span());
        if self.is_register(start) {
            return Err(Error::at(span, NO_EXPRESSION));
        }
        if let Some(modifier) = self.modifier(|[before, _]| (!before.tokens.is_empty()).then_some(before)) {
            let inner = self.expression()?;
            if !self.eat_pattern(&self.context.vocabulary.modifiers[modifier.index()][1]) {
                return Err(Error::at(
                    self.span(),
                    format!("expected `{}`", self.context.codec.set[modifier].after),
                ));
            }
            return modified(inner, modifier).map_err(|why| Error::at(self.span_from(start), why));
        }
        let primary = match self.kind() {
            Some(TokenKind::Number(number)) => Expression::number(number),
            Some(TokenKind::Numeric { number, is_ahead }) => Name::Numeric { number, is_ahead }.into(),
            Some(TokenKind::Word) if let Some(number) = self.context.scope.constant(span.of(self.text)) => {
                Expression::number(number)
            }
            Some(TokenKind::Word | TokenKind::Quoted | TokenKind::Hole(_)) => {
                return self.name().map(Expression::from);
            }
            Some(TokenKind::Punctuation(b'(')) => {
                self.at += 1;
                let inner = self.binary(0)?;
                return self.expect(b')').map(|()| inner);
            }
            Some(TokenKind::Malformed) if span.of(self.text).starts_with(['"', '\'']) => {
                return Err(Error::at(span, "this quote isn't closed"));
            }
            Some(TokenKind::Malformed) => return Err(Error::at(span, "this is no integer of up to 64 bits")),
            _ => return Err(Error::at(span, NO_EXPRESSION)),
        };
        self.at += 1;
        Ok(primary)
    }
}

pub fn calculate(operator: &str, x: i64, y: i64) -> Result<i64, &'static str> {
    let count = u32::try_from(y).unwrap_or(u32::MAX);
    Ok(match operator {
        "+" => x.wrapping_add(y),
        "-" => x.wrapping_sub(y),
        "*" => x.wrapping_mul(y),
        "/" | "%" if y == 0 => return Err("this divides by zero"),
        "/" => x.wrapping_div(y),
        "%" => x.wrapping_rem(y),
        "<<" => x.unbounded_shl(count),
        ">>" => x.cast_unsigned().unbounded_shr(count).cast_signed(),
        "|" => x | y,
        "&" => x & y,
        "^" => x ^ y,
        "&&" => (x != 0 && y != 0).into(),
        "||" => (x != 0 || y != 0).into(),
        // A comparison that holds has all bits set.
        "==" => -i64::from(x == y),
        "<" => -i64::from(x < y),
        ">" => -i64::from(x > y),
        "<=" => -i64::from(x <= y),
        ">=" => -i64::from(x >= y),
        _ => -i64::from(x != y),
    })
}

fn negated(expression: Expression) -> Result<Expression, &'static str> {
    let Expression { modifier: None, plus, minus, addend } = expression else {
        return Err("a value with a modifier can't be negated");
    };
    Ok(Expression { modifier: None, plus: minus, minus: plus, addend: addend.wrapping_neg() })
}

fn modified(expression: Expression, modifier: ModifierId) -> Result<Expression, &'static str> {
    match expression.modifier {
        Some(_) => Err("an expression can have only one modifier"),
        None => Ok(Expression { modifier: Some(modifier), ..expression }),
    }
}
