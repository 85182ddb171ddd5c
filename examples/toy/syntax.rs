//! Reads a program into a tree. Nothing here knows of `isel`.

use std::iter::Peekable;
use std::vec;

pub enum Item {
    /// `var name[words];`, or one word without the brackets.
    Global {
        name: String,
        words: u32,
    },
    Function {
        name: String,
        params: Vec<String>,
        body: Vec<Statement>,
    },
}

pub struct Statement {
    pub line: u32,
    pub action: Action,
}

pub enum Action {
    Let(String, Expression),
    Assign(Place, Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
    Return(Expression),
    Print(Vec<Printed>),
    Evaluate(Expression),
}

pub enum Printed {
    Text(String),
    Number(Expression),
}

/// A variable, or an element of a global.
pub struct Place {
    pub name: String,
    pub index: Option<Box<Expression>>,
}

pub enum Expression {
    Number(i64),
    Read(Place),
    Call(String, Vec<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["==", "!=", "<", "<=", ">", ">="], &["&", "|", "^"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn parse(source: &str) -> Result<Vec<Item>> {
    let mut parser = Parser { tokens: tokens(source)?.into_iter().peekable(), line: 1 };
    let mut items = Vec::new();
    while parser.tokens.peek().is_some() {
        items.push(parser.item().map_err(|error| format!("line {}: {error}", parser.line))?);
    }
    Ok(items)
}

/// Each token with its line. A string keeps its quotes.
fn tokens(source: &str) -> Result<Vec<(&str, u32)>> {
    let (mut tokens, is_in_word) = (Vec::new(), |letter: char| letter.is_alphanumeric() || letter == '_');
    for (mut rest, line) in source.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let operators =
                OPERATORS.iter().copied().flatten().filter(|operator| rest.starts_with(**operator));
            let length = match first {
                '"' => 2 + rest[1..].find('"').ok_or(format!("line {line}: this string never ends"))?,
                _ if is_in_word(first) => rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()),
                _ => operators.map(|operator| operator.len()).max().unwrap_or(first.len_utf8()),
            };
            tokens.push((&rest[..length], line));
            rest = rest[length..].trim_start();
        }
    }
    Ok(tokens)
}

struct Parser<'s> {
    tokens: Peekable<vec::IntoIter<(&'s str, u32)>>,
    /// That of the last token.
    line: u32,
}

impl<'s> Parser<'s> {
    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'s str> {
        let (token, line) = self.tokens.next_if(|(token, _)| is_wanted(token))?;
        self.line = line;
        Some(token)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.take_if(|token| token == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(format!("expected `{wanted}`").into()) }
    }

    fn name(&mut self) -> Result<String> {
        Ok(self.take_if(|token| token.starts_with(char::is_alphabetic)).ok_or("expected a name")?.into())
    }

    /// Reads up to `end`, with commas between the parts.
    fn list<T>(&mut self, end: &str, part: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut parts = Vec::new();
        while !self.eat(end) {
            if !parts.is_empty() {
                self.expect(",")?;
            }
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn item(&mut self) -> Result<Item> {
        if self.eat("var") {
            let Place { name, index } = self.place()?;
            let words = match index.as_deref() {
                None => 1,
                Some(&Expression::Number(words)) => words.try_into()?,
                Some(_) => return Err("the size of a global must be a number".into()),
            };
            return self.expect(";").map(|()| Item::Global { name, words });
        }
        self.expect("fn")?;
        let name = self.name()?;
        self.expect("(")?;
        Ok(Item::Function { name, params: self.list(")", Self::name)?, body: self.block()? })
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            let line = self.tokens.peek().map_or(self.line, |&(_, line)| line);
            statements.push(Statement { line, action: self.action()? });
        }
        Ok(statements)
    }

    fn action(&mut self) -> Result<Action> {
        let action = match self.take_if(|token| ["if", "while", "print", "let", "return"].contains(&token)) {
            Some("if") => {
                let (condition, then) = (self.expression()?, self.block()?);
                return Ok(Action::If(
                    condition,
                    then,
                    if self.eat("else") { self.block()? } else { Vec::new() },
                ));
            }
            Some("while") => return Ok(Action::While(self.expression()?, self.block()?)),
            Some("print") => return Ok(Action::Print(self.list(";", Self::printed)?)),
            Some("let") => Action::Let(self.name()?, self.expect("=").and_then(|()| self.expression())?),
            Some(_) => Action::Return(self.expression()?),
            None => match self.expression()? {
                Expression::Read(place) if self.eat("=") => Action::Assign(place, self.expression()?),
                expression => Action::Evaluate(expression),
            },
        };
        self.expect(";").map(|()| action)
    }

    fn printed(&mut self) -> Result<Printed> {
        match self.take_if(|token| token.starts_with('"')) {
            Some(quoted) => Ok(Printed::Text(quoted.trim_matches('"').into())),
            None => self.expression().map(Printed::Number),
        }
    }

    fn expression(&mut self) -> Result<Expression> {
        self.operation(0)
    }

    fn operation(&mut self, level: usize) -> Result<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.operation(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = Expression::Binary(operator, left.into(), self.operation(level + 1)?.into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        if let Some(digits) = self.take_if(|token| token.starts_with(|first: char| first.is_ascii_digit())) {
            return Ok(Expression::Number(digits.parse()?));
        }
        if self.eat("-") {
            return Ok(Expression::Binary("-", Expression::Number(0).into(), self.operand()?.into()));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        match self.place()? {
            Place { name, index: None } if self.eat("(") => {
                Ok(Expression::Call(name, self.list(")", Self::expression)?))
            }
            place => Ok(Expression::Read(place)),
        }
    }

    fn place(&mut self) -> Result<Place> {
        let (name, mut index) = (self.name()?, None);
        if self.eat("[") {
            index = Some(self.expression()?.into());
            self.expect("]")?;
        }
        Ok(Place { name, index })
    }
}
