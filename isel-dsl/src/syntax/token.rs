//! Reads the parser's pairs: their places, names, strings and numbers.

use std::num::IntErrorKind;

use super::Rule;
use super::ast::Name;
use crate::diagnostic::{Code, Diagnostic};
use crate::sources::{FileId, Span};

pub type Pair<'t> = pest::iterators::Pair<'t, Rule>;
pub type Built<T> = Result<T, Diagnostic>;

pub fn carries_something(pair: &Pair) -> bool {
    (pair.as_rule() as usize) < Rule::comma as usize
}

/// The parts of a pair, without its punctuation.
pub struct Parts<'t> {
    rest: pest::iterators::Pairs<'t, Rule>,
    ahead: Option<Pair<'t>>,
}

impl<'t> Parts<'t> {
    pub fn of(pair: Pair<'t>) -> Parts<'t> {
        let mut parts = Parts { rest: pair.into_inner(), ahead: None };
        parts.next();
        parts
    }

    pub fn required(&mut self) -> Pair<'t> {
        self.next().expect("the grammar requires this part")
    }

    pub fn optional(&mut self, rule: Rule) -> Option<Pair<'t>> {
        self.next_if(|pair| pair.as_rule() == rule)
    }

    pub fn next_if(&mut self, wanted: impl FnOnce(&Pair) -> bool) -> Option<Pair<'t>> {
        match &self.ahead {
            Some(pair) if wanted(pair) => self.next(),
            _ => None,
        }
    }

    /// Builds each part of an optional part.
    pub fn each<T>(&mut self, rule: Rule, build: impl FnMut(Pair<'t>) -> Built<T>) -> Built<Vec<T>> {
        self.optional(rule).map_or(Ok(Vec::new()), |pair| Parts::of(pair).map(build).collect())
    }
}

impl<'t> Iterator for Parts<'t> {
    type Item = Pair<'t>;

    fn next(&mut self) -> Option<Pair<'t>> {
        let following = loop {
            match self.rest.next() {
                Some(pair) if !carries_something(&pair) => {}
                other => break other,
            }
        };
        std::mem::replace(&mut self.ahead, following)
    }
}

/// Turns pairs into the syntax tree.
pub struct Builder {
    file: FileId,
    /// Where in the file the parser's input starts.
    offset: usize,
    /// The span to give everything, when the text is part of a string and has no offsets of its own.
    whole: Option<Span>,
}

impl Builder {
    pub fn new(file: FileId, offset: usize) -> Builder {
        Builder { file, offset, whole: None }
    }

    pub fn inside(span: Span) -> Builder {
        Builder { file: span.file, offset: 0, whole: Some(span) }
    }

    pub fn span(&self, pair: &Pair) -> Span {
        if let Some(whole) = self.whole {
            return whole;
        }
        let span = pair.as_span();
        // A rule that ends in an absent part has taken the spaces before it.
        let text = span.as_str().as_bytes();
        let mut length = text.len();
        while length > 0 && text[length - 1] == b' ' {
            length -= 1;
        }
        let start = (self.offset + span.start()) as u32;
        Span { file: self.file, start, end: start + length as u32, expansion: None }
    }

    pub fn name(&self, pair: Pair) -> Name {
        name(pair.as_str(), self.span(&pair))
    }

    /// A variable that has no field.
    pub fn variable(&self, pair: Pair) -> Built<Name> {
        let (text, span) = (&pair.as_str()[1..], self.span(&pair));
        if text.contains('.') {
            return Err(misplaced("a field of a state can't be named here", span));
        }
        Ok(name(text, span))
    }

    pub fn string(&self, pair: Pair) -> Built<Name> {
        let (quoted, span) = (pair.as_str(), self.span(&pair));
        let mut text = String::new();
        let mut rest = &quoted[1..quoted.len() - 1];
        while let Some((plain, escaped)) = rest.split_once('\\') {
            text.push_str(plain);
            let mut characters = escaped.chars();
            text.push(match characters.next().unwrap_or('\\') {
                'n' => '\n',
                't' => '\t',
                same @ ('\\' | '"') => same,
                other => {
                    return Err(Diagnostic::error(Code::Syntax, format!("`\\{other}` isn't an escape"))
                        .at(span, "in this string")
                        .note("the escapes are `\\n`, `\\t`, `\\\\` and `\\\"`"));
                }
            });
            rest = characters.as_str();
        }
        text.push_str(rest);
        Ok(Name { interpolates: text.contains(['{', '}']), text, span })
    }

    /// Hexadecimal and binary numbers may fill all 128 bits.
    pub fn integer(&self, pair: &Pair) -> Built<i128> {
        let text = pair.as_str();
        let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
        let (radix, digits) = match digits.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, digits),
        };
        let magnitude = u128::from_str_radix(&digits.replace('_', ""), radix);
        let (value, label) = match magnitude {
            Ok(magnitude) if negative => (0i128.checked_sub_unsigned(magnitude), "needs more than 128 bits"),
            Ok(magnitude) if radix == 10 => (i128::try_from(magnitude).ok(), "needs more than 128 bits"),
            Ok(magnitude) => (Some(magnitude as i128), ""),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => (None, "needs more than 128 bits"),
            Err(_) => (None, "expected digits such as `12`, `0x7f` or `0b101`"),
        };
        value.ok_or_else(|| {
            Diagnostic::error(Code::Syntax, "this isn't a valid integer").at(self.span(pair), label)
        })
    }
}

pub fn name(text: &str, span: Span) -> Name {
    Name { text: text.to_owned(), interpolates: text.as_bytes().contains(&b'{'), span }
}

pub fn misplaced(message: &str, span: Span) -> Diagnostic {
    Diagnostic::error(Code::Syntax, message).at(span, "")
}
