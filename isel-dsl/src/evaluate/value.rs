//! The values of fields, arguments and names.

use std::rc::Rc;

use dag_core::ty::Ty;

use super::{Class, Evaluator, Owner, RecordId, ScopeId};
use crate::diagnostic::{Code, Diagnostic};
use crate::failure::{Outcome, over_limit};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast::{self, ExprKind, TermKind};

pub(super) const COMMON_TYPES: &[&str] = &[
    "i8", "i16", "i32", "i64", "i128", "f32", "f64", "v16i8", "v8i16", "v4i32", "v2i64", "v4f32", "v2f64",
    "ptr", "bool",
];

#[derive(Clone)]
pub struct Value<'a> {
    pub kind: ValueKind<'a>,
    /// Where it was written, which may be far from where it is used.
    pub span: Span,
}

#[derive(Clone)]
pub enum ValueKind<'a> {
    Int(i128),
    Bool(bool),
    /// A template may hold expressions, which are read in the scope.
    Text(Rc<str>, ScopeId),
    /// A record, type, operation or keyword: the place where it is used decides.
    Name(Rc<str>, Owner),
    Type(Ty),
    List(Rc<[Value<'a>]>),
    /// A term that is still syntax. Its `$` variables are those of the rule or meaning that uses it.
    Term(&'a ast::Term, ScopeId),
    Operands(&'a [ast::Operand], ScopeId),
    /// A record that is written in place, without a name.
    Record(RecordId),
}

impl<'a> Value<'a> {
    pub fn describe(&self) -> String {
        match &self.kind {
            ValueKind::Int(value) => format!("the integer `{value}`"),
            ValueKind::Bool(value) => format!("`{value}`"),
            ValueKind::Text(..) => "a string".to_owned(),
            ValueKind::Name(name, _) => format!("`{name}`"),
            ValueKind::Type(ty) => format!("the type `{ty}`"),
            ValueKind::List(_) => "a list".to_owned(),
            ValueKind::Term(..) => "a term".to_owned(),
            ValueKind::Operands(..) => "a list of operands".to_owned(),
            ValueKind::Record(_) => "a record".to_owned(),
        }
    }

    pub fn is_not(&self, expected: &str) -> Diagnostic {
        Diagnostic::error(Code::WrongKind, format!("expected {expected}, found {}", self.describe()))
            .at(self.span, format!("expected {expected}"))
    }

    pub fn int(&self) -> Outcome<i128> {
        match self.kind {
            ValueKind::Int(value) => Ok(value),
            _ => self.is_not("an integer").into(),
        }
    }

    pub fn number<T: TryFrom<i128>>(&self) -> Outcome<T> {
        let value = self.int()?;
        T::try_from(value).map_err(|_| {
            let label = if value < 0 { "too small" } else { "too large" };
            Diagnostic::error(Code::InvalidField, format!("`{value}` is out of range here"))
                .at(self.span, label)
                .into()
        })
    }

    pub fn bool(&self) -> Outcome<bool> {
        match self.kind {
            ValueKind::Bool(value) => Ok(value),
            ValueKind::Int(value @ (0 | 1)) => Ok(value == 1),
            _ => self.is_not("`true` or `false`").into(),
        }
    }

    pub fn string(&self) -> Outcome<String> {
        match &self.kind {
            ValueKind::Text(text, _) => Ok(String::from(&**text)),
            ValueKind::Name(name, _) => self.is_not("a string").help(format!("write `\"{name}\"`")).into(),
            _ => self.is_not("a string").into(),
        }
    }

    pub fn list(&self) -> Outcome<&[Value<'a>]> {
        match &self.kind {
            ValueKind::List(elements) => Ok(elements),
            _ => {
                self.is_not("a list").help("a list is written in brackets, even if it has one element").into()
            }
        }
    }

    /// The elements of a list, or else the value alone.
    pub fn elements(&self) -> &[Value<'a>] {
        match &self.kind {
            ValueKind::List(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            ValueKind::Name(name, _) => Some(name),
            _ => None,
        }
    }

    /// What one of several keywords stands for.
    pub fn keyword<T: Copy>(&self, choices: &[(&str, T)]) -> Outcome<T> {
        match choices.iter().find(|(word, _)| self.name() == Some(word)) {
            Some(&(_, meaning)) => Ok(meaning),
            None => {
                self.is_not(&crate::diagnostic::either_quoted(choices.iter().map(|choice| choice.0))).into()
            }
        }
    }
}

impl<'a> Evaluator<'a> {
    pub fn evaluate(&mut self, value: &'a ast::Value, scope: ScopeId) -> Outcome<Value<'a>> {
        let span = self.place(value.span, scope);
        self.spend(1, span)?;
        let kind = match &value.kind {
            ast::ValueKind::Term(term) => return self.evaluate_term(term, scope),
            ast::ValueKind::Splice(list) => return self.evaluate(list, scope),
            ast::ValueKind::List(elements) => ValueKind::List(self.list(elements, scope)?.into()),
            ast::ValueKind::Range(ends) => ValueKind::List(self.range(ends, span, scope)?.into()),
            ast::ValueKind::Operands(operands) => ValueKind::Operands(operands, scope),
            ast::ValueKind::Record(record) => {
                let class = &record.bases[0].name;
                let name = self.name_text(class, scope)?;
                ValueKind::Record(self.add_record(name, self.place(class.span, scope), record, scope)?)
            }
        };
        Ok(Value { kind, span })
    }

    fn evaluate_term(&mut self, term: &'a ast::Term, scope: ScopeId) -> Outcome<Value<'a>> {
        let kind = match &term.kind {
            TermKind::Name(name) => return self.evaluate_name(name, scope),
            TermKind::Int(value) => ValueKind::Int(*value),
            TermKind::String(text) => ValueKind::Text(self.string_text(text, scope)?, scope),
            TermKind::Computed(expr) if !mentions_variable(expr) => {
                ValueKind::Int(self.constant(expr, scope)?)
            }
            _ => ValueKind::Term(term, scope),
        };
        Ok(Value { kind, span: self.place(term.span, scope) })
    }

    pub fn evaluate_name(&mut self, name: &ast::Name, scope: ScopeId) -> Outcome<Value<'a>> {
        let (span, owner) = (self.place(name.span, scope), self.owner(scope));
        // A name that was put together could be any word, so local names mustn't catch it.
        let (text, slot) = if name.interpolates {
            let text = self.name_text(name, scope)?;
            let slot = self.definitions.names.top_level_binding(&text, owner);
            (Some(text), slot)
        } else {
            (None, self.definitions.names.binding(&name.text, scope))
        };
        let kind = match (slot, &*name.text) {
            (Some(slot), _) => return self.force(slot, span),
            (None, "true") => ValueKind::Bool(true),
            (None, "false") => ValueKind::Bool(false),
            (None, plain) => ValueKind::Name(text.map_or_else(|| self.copy_text(plain, span), Ok)?, owner),
        };
        Ok(Value { kind, span })
    }

    fn list(&mut self, elements: &'a [ast::Value], scope: ScopeId) -> Outcome<Vec<Value<'a>>> {
        let mut list = Vec::new();
        for element in elements {
            let (value, span) = (self.evaluate(element, scope)?, self.place(element.span, scope));
            if matches!(element.kind, ast::ValueKind::Range(_) | ast::ValueKind::Splice(_)) {
                let spliced = self.list_of(&value, scope)?;
                self.spend(spliced.len(), span)?;
                list.extend_from_slice(spliced);
            } else {
                list.push(value);
            }
            if list.len() > limits::LIST_LENGTH {
                return over_limit("elements in this list", limits::LIST_LENGTH, span).into();
            }
        }
        Ok(list)
    }

    /// Like `Value::list`, but reports a name as a misspelt list.
    pub fn list_of<'v>(&self, value: &'v Value<'a>, scope: ScopeId) -> Outcome<&'v [Value<'a>]> {
        match value.name() {
            Some(name) => {
                unknown("list", name, value.span).did_you_mean(name, self.bound_names(scope)).into()
            }
            None => value.list(),
        }
    }

    fn range(
        &mut self,
        [first, last]: &'a [ast::Term; 2],
        span: Span,
        scope: ScopeId,
    ) -> Outcome<Vec<Value<'a>>> {
        let (first, last) = (self.evaluate_term(first, scope)?, self.evaluate_term(last, scope)?);
        let (prefix, from, to) = match (first.name().and_then(numbered), last.name().and_then(numbered)) {
            (Some((prefix, from)), Some((same, to))) if prefix == same => (Some(prefix), from, to),
            _ if first.name().is_some() && last.name().is_some() => {
                return Diagnostic::error(
                    Code::WrongKind,
                    "the ends of this range don't differ in a number alone",
                )
                .at(span, "expected a range such as `r0..r7`")
                .into();
            }
            _ => (None, first.int()?, last.int()?),
        };
        if from.abs_diff(to) >= limits::LIST_LENGTH as u128 {
            return over_limit("elements in this range", limits::LIST_LENGTH, span).into();
        }
        let length = from.abs_diff(to) as i128 + 1;
        self.spend(length as usize * (1 + prefix.map_or(0, str::len) / limits::BYTES_PER_STEP), span)?;
        let owner = self.owner(scope);
        let element = |step| {
            let number = if from <= to { from + step } else { from - step };
            let name = |prefix| ValueKind::Name(format!("{prefix}{number}").into(), owner);
            Value { kind: prefix.map_or(ValueKind::Int(number), name), span }
        };
        Ok((0..length).map(element).collect())
    }

    pub fn string_text(&mut self, text: &ast::Name, scope: ScopeId) -> Outcome<Rc<str>> {
        if text.interpolates {
            self.interpolate(text, scope)
        } else {
            self.copy_text(&text.text, self.place(text.span, scope))
        }
    }

    /// Long text counts as several steps, so that the limit on those bounds memory too.
    pub(super) fn copy_text(&mut self, text: &str, span: Span) -> Outcome<Rc<str>> {
        if text.len() >= limits::BYTES_PER_STEP {
            self.spend(text.len() / limits::BYTES_PER_STEP, span)?;
        }
        Ok(text.into())
    }

    /// Replaces each `{x}`. The braces of `${x}` belong to a template, and stay.
    pub(super) fn interpolate(&mut self, name: &ast::Name, scope: ScopeId) -> Outcome<Rc<str>> {
        let span = self.place(name.span, scope);
        let (text, bytes) = (&*name.text, name.text.as_bytes());
        let mut out = String::new();
        let (mut copied, mut at) = (0, 0);
        while at < bytes.len() {
            let next = if at + 1 < bytes.len() { bytes[at + 1] } else { 0 };
            match bytes[at] {
                b'$' if next == b'$' || next == b'{' => at += 2,
                brace @ (b'{' | b'}') if next == brace => {
                    out.push_str(&text[copied..=at]);
                    at += 2;
                    copied = at;
                }
                b'{' => {
                    let inner = text[at + 1..].split_once('}').map_or("", |(inner, _)| inner);
                    let value =
                        self.bound(inner, span, scope)?.ok_or_else(|| self.not_bound(inner, span, scope))?;
                    out.push_str(&text[copied..at]);
                    out.push_str(&self.text_of(&value).map_err(|_| no_text(inner, &value, span))?);
                    at += inner.len() + 2;
                    copied = at;
                    if out.len() > limits::TEXT_BYTES {
                        return over_limit("bytes in this text", limits::TEXT_BYTES, span).into();
                    }
                }
                _ => at += 1,
            }
        }
        out.push_str(&text[copied..]);
        self.copy_text(&out, span)
    }

    fn not_bound(&self, name: &str, span: Span, scope: ScopeId) -> Diagnostic {
        unknown("parameter, `let` or loop variable", name, span)
            .note("`{x}` stands for the text of `x`; in a string, `{{` is a plain brace")
            .did_you_mean(name, self.bound_names(scope))
    }

    pub fn text_of(&self, value: &Value<'a>) -> Outcome<Rc<str>> {
        Ok(match &value.kind {
            ValueKind::Text(text, _) | ValueKind::Name(text, _) => text.clone(),
            ValueKind::Int(value) => value.to_string().into(),
            ValueKind::Bool(value) => value.to_string().into(),
            ValueKind::Type(ty) => ty.to_string().into(),
            _ => return value.is_not("a name, a string or a number").into(),
        })
    }

    /// Returns `None` if the value isn't a type, or is `ptr` or `bool` before those are known.
    pub fn as_type(&self, value: &Value<'a>) -> Option<Ty> {
        match &value.kind {
            ValueKind::Type(ty) => Some(*ty),
            ValueKind::Name(name, _) => match &**name {
                "ptr" => self.definitions.pointer,
                "bool" => self.boolean,
                name => Ty::from_name(name),
            },
            _ => None,
        }
    }

    pub fn ty(&self, value: &Value<'a>) -> Outcome<Ty> {
        self.as_type(value).ok_or_else(|| match value.name() {
            Some(name @ ("ptr" | "bool")) => {
                Diagnostic::error(Code::NoValue, format!("`{name}` isn't known yet"))
                    .at(value.span, "it depends on records that are still being worked out")
                    .into()
            }
            Some(name) => unknown("type", name, value.span)
                .note("the types are `i1` to `i128`, `f16` to `f128`, and vectors of up to 128 bits such as `v4i32`")
                .did_you_mean(name, COMMON_TYPES.iter().copied())
                .into(),
            None => value.is_not("a type").into(),
        })
    }

    /// The error for what stands before `:` in `KIND:$x`.
    pub fn unknown_kind(&self, name: &str, span: Span) -> Diagnostic {
        let records = self.record_names(|class| {
            matches!(class, Class::RegClass | Class::Imm | Class::Operand | Class::State)
        });
        let built_in = COMMON_TYPES.iter().copied().chain(["Symbol", "Label", "Condition"]);
        unknown("type, register class or operand", name, span).did_you_mean(name, records.chain(built_in))
    }

    pub fn named_type(&mut self, name: &ast::Name, scope: ScopeId) -> Outcome<Ty> {
        let value = self.evaluate_name(name, scope)?;
        self.ty(&value)
    }
}

pub fn unknown(what: &str, name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(Code::UnknownName, format!("there is no {what} named `{name}`")).at(span, "not found")
}

fn no_text(name: &str, value: &Value, span: Span) -> Diagnostic {
    Diagnostic::error(Code::WrongKind, format!("`{name}` is {}, which has no text", value.describe()))
        .at(span, "used as text here")
        .also(value.span, "")
}

/// Splits `r12` into `r` and 12.
fn numbered(name: &str) -> Option<(&str, i128)> {
    let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((prefix, name[prefix.len()..].parse().ok()?))
}

fn mentions_variable(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ExprKind::Variable(_)) || expr.kind.operands().iter().any(mentions_variable)
}
