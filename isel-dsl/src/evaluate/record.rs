//! Records, and how a value that names one is looked up.

use std::rc::Rc;

use super::{Class, Entity, Evaluator, ScopeId, Scoped, Space, Value, ValueKind, unknown};
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::failure::{Failure, Outcome, over_limit};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast;

dag_core::id! {
    RecordId(u32);
}

#[derive(Clone)]
pub struct Record<'a> {
    pub name: Rc<str>,
    pub span: Span,
    /// Its built-in class. This is absent until the record is resolved, and stays so if resolving fails.
    pub class: Option<Class>,
    /// Its position among the records of its class.
    pub index: usize,
    pub argument: Option<Value<'a>>,
    pub fields: Vec<(&'a str, Content<'a>)>,
    /// The guards of its classes and of its own body, all of which must hold.
    pub guards: Vec<Scoped<'a, ast::Expr>>,
    /// The classes that it derives from, other than the built-in one.
    pub ancestors: Vec<&'a ast::Class>,
    /// What it was written as. The target record is gathered from several items, and has none.
    pub syntax: Option<Scoped<'a, ast::Record>>,
}

#[derive(Clone)]
pub enum Content<'a> {
    Value(Value<'a>),
    Function(&'a [ast::Name], Scoped<'a, ast::Expr>),
}

impl<'a> Record<'a> {
    pub fn new(name: Rc<str>, span: Span, syntax: Option<Scoped<'a, ast::Record>>) -> Record<'a> {
        let (fields, guards, ancestors) = Default::default();
        Record { name, span, class: None, index: 0, argument: None, fields, guards, ancestors, syntax }
    }

    /// A record that leaves every field at its default.
    pub fn empty(span: Span) -> Record<'a> {
        Record::new("".into(), span, None)
    }

    pub fn field(&self, name: &str) -> Option<&Content<'a>> {
        for (field, content) in &self.fields {
            if field.len() == name.len() && *field == name {
                return Some(content);
            }
        }
        None
    }
}

impl<'a> Evaluator<'a> {
    pub fn records(&self) -> &[Record<'a>] {
        &self.definitions.records
    }

    /// The records, for expansion to fill in. A later stage that adds one gets a copy of its own.
    pub fn records_mut(&mut self) -> &mut Vec<Record<'a>> {
        Rc::make_mut(&mut self.definitions.records)
    }

    /// Adds a record whose fields haven't been gathered yet.
    pub fn add_record(
        &mut self,
        name: Rc<str>,
        span: Span,
        syntax: &'a ast::Record,
        scope: ScopeId,
    ) -> Outcome<RecordId> {
        self.records_mut().push(Record::new(name, span, Some((syntax, scope))));
        if self.records().len() > limits::ITEMS {
            self.abandon();
            return over_limit("records", limits::ITEMS, span).into();
        }
        Ok(RecordId::new(self.records().len() - 1))
    }

    /// The record that a value names, if it names one. It fails for one that couldn't be resolved.
    pub fn as_record(&self, value: &Value<'a>) -> Outcome<Option<(RecordId, Class)>> {
        let id = match &value.kind {
            ValueKind::Record(id) => *id,
            ValueKind::Name(name, owner) => match self.global(Space::Heads, name, *owner) {
                Some(Entity::Record(id)) => id,
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some((id, self.records()[id.index()].class.ok_or(Failure::Reported)?)))
    }

    pub fn any_record(
        &self,
        value: &Value<'a>,
        what: &str,
        suits: impl Fn(Class) -> bool,
    ) -> Outcome<RecordId> {
        match (self.as_record(value)?, value.name()) {
            (Some((id, _)), _) => Ok(id),
            (None, Some(name)) => unknown(&format!("`{what}`"), name, value.span)
                .did_you_mean(name, self.record_names(suits))
                .into(),
            (None, None) => value.is_not(&format!("a record of class `{what}`")).into(),
        }
    }

    pub fn record_names(&self, suits: impl Fn(Class) -> bool) -> impl Iterator<Item = &str> {
        self.records()
            .iter()
            .filter(move |record| record.class.is_some_and(&suits))
            .map(|record| &*record.name)
    }

    /// The position, among those of `class`, of the record that a value names.
    pub fn record(&self, value: &Value<'a>, class: Class) -> Outcome<usize> {
        let record = &self.records()[self.any_record(value, class.name(), |other| other == class)?.index()];
        if record.class == Some(class) {
            Ok(record.index)
        } else {
            record.is_not(&class.with_article(), value.span).into()
        }
    }
}

impl Record<'_> {
    /// The error for a field that isn't set. It also names every other that the class requires and the record lacks.
    pub fn lacks(&self, field: &str) -> Diagnostic {
        let required = self.class.into_iter().flat_map(Class::required_fields);
        let mut missing: Vec<&str> = required.filter(|field| self.field(field).is_none()).collect();
        if !missing.iter().any(|other| field.split('(').next() == Some(other)) {
            missing.push(field);
        }
        self.lacks_all(if missing.len() == 1 { std::slice::from_ref(&field) } else { &missing })
    }

    pub fn lacks_all(&self, fields: &[&str]) -> Diagnostic {
        let class = self.class.map_or(String::new(), Class::with_article);
        let wanted = if let [field] = fields { format!("`{field}`") } else { "each of them".to_owned() };
        Diagnostic::error(
            Code::MissingField,
            format!("`{}` doesn't set {}", self.name, either_quoted(fields)),
        )
        .at(self.span, format!("{class} must set {wanted}"))
    }

    /// The error for using the record at `span`, where something else is expected.
    pub fn is_not(&self, expected: &str, span: Span) -> Diagnostic {
        let class = self.class.map_or(String::new(), Class::with_article);
        Diagnostic::error(Code::WrongKind, format!("expected {expected}, but `{}` is {class}", self.name))
            .at(span, format!("expected {expected}"))
            .also(self.span, "defined here")
    }
}
