//! Reads the fields of a record as the values that the description holds.

use dag_core::expr::Expr;
use dag_core::id::*;
use dag_core::rule::Origin;
use dag_core::ty::Ty;

use super::{Class, Content, Env, Evaluator, Record, Site, Value, Variables};
use crate::diagnostic::{Code, Diagnostic};
use crate::failure::{Outcome, duplicate};
use crate::fold::both;
use crate::sources::{ItemSpans, Span};

/// The index of a record of one class.
pub trait RecordIndex: Copy + PartialEq {
    const CLASS: Class;

    fn at(index: usize) -> Self;
}

macro_rules! record_indices {
    ($($id:ident: $class:ident,)*) => {$(
        impl RecordIndex for $id {
            const CLASS: Class = Class::$class;

            fn at(index: usize) -> Self {
                Self::new(index)
            }
        }
    )*};
}

record_indices! {
    RegId: Register, ClassId: RegClass, StateId: State, ConditionId: Condition, EntryValueId: EntryValue,
    FeatureId: Feature, ImmId: Imm, OperandId: Operand, FormId: Form, InstId: Inst, CursorId: Cursor,
}

pub fn invalid(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::InvalidField, message).at(span, "")
}

impl<'a> Record<'a> {
    pub fn value(&self, field: &str) -> Outcome<Option<&Value<'a>>> {
        match self.field(field) {
            None => Ok(None),
            Some(Content::Value(value)) => Ok(Some(value)),
            Some(Content::Function(_, (body, _))) => {
                let error = Diagnostic::error(Code::WrongKind, format!("`{field}` takes no parameters"));
                error.at(body.span, "").help(format!("write `{field} = VALUE;`")).into()
            }
        }
    }

    pub fn required(&self, field: &str) -> Outcome<&Value<'a>> {
        self.value(field)?.ok_or_else(|| self.lacks(field).into())
    }

    pub fn optional<T>(
        &self,
        field: &str,
        read: impl FnOnce(&Value<'a>) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        self.value(field)?.map(read).transpose()
    }

    /// Reads a list, which is empty if the field isn't set.
    pub fn list<T>(&self, field: &str, read: impl FnMut(&Value<'a>) -> Outcome<T>) -> Outcome<Vec<T>> {
        self.value(field)?.map_or(Ok(&[][..]), Value::list)?.iter().map(read).collect()
    }

    pub fn flag(&self, field: &str) -> Outcome<bool> {
        Ok(self.optional(field, Value::bool)? == Some(true))
    }

    /// Reads a number of at most 16 bits, so that sums and products of a few of them can't overflow.
    pub fn count(&self, field: &str) -> Outcome<Option<u32>> {
        Ok(self.optional(field, Value::number::<u16>)?.map(u32::from))
    }

    pub fn power_of_two(&self, field: &str) -> Outcome<Option<u32>> {
        match self.count(field)? {
            Some(value) if !value.is_power_of_two() => {
                invalid(format!("`{field}` must be a power of two, not {value}"), self.span_of(field)).into()
            }
            value => Ok(value),
        }
    }

    /// A string that goes into one line of assembly.
    pub fn text_or(&self, field: &str, default: &str) -> Outcome<String> {
        Ok(self.optional(field, one_line)?.unwrap_or_else(|| default.to_owned()))
    }

    /// The span of the field's value, or of the record's name if the field isn't set.
    pub fn span_of(&self, field: &str) -> Span {
        match self.field(field) {
            Some(Content::Value(value)) => value.span,
            Some(Content::Function(_, (body, _))) => body.span,
            None => self.span,
        }
    }

    pub fn both_or_neither(&self, first: &str, second: &str) -> Outcome<()> {
        let (set, unset) = match (self.field(first), self.field(second)) {
            (Some(_), None) => (first, second),
            (None, Some(_)) => (second, first),
            _ => return Ok(()),
        };
        let error =
            Diagnostic::error(Code::MissingField, format!("`{}` sets `{set}` but not `{unset}`", self.name));
        error.at(self.span_of(set), "the two go together").into()
    }

    pub fn owned_name(&self) -> String {
        String::from(&*self.name)
    }
}

pub fn one_line(value: &Value) -> Outcome<String> {
    let text = value.string()?;
    if text.contains('\n') { invalid("this string must be one line", value.span).into() } else { Ok(text) }
}

impl<'a> Evaluator<'a> {
    pub fn index<I: RecordIndex>(&self, value: &Value<'a>) -> Outcome<I> {
        self.record(value, I::CLASS).map(I::at)
    }

    pub fn required_index<I: RecordIndex>(&self, record: &Record<'a>, field: &str) -> Outcome<I> {
        self.index(record.required(field)?)
    }

    pub fn optional_index<I: RecordIndex>(&self, record: &Record<'a>, field: &str) -> Outcome<Option<I>> {
        record.optional(field, |value| self.index(value))
    }

    /// A list of records, none of them twice.
    pub fn indices<I: RecordIndex>(&self, record: &Record<'a>, field: &str) -> Outcome<Vec<I>> {
        let listed = record.list(field, |value| Ok((self.record(value, I::CLASS)?, value.clone())))?;
        let mut seen = rustc_hash::FxHashMap::default();
        for (index, value) in &listed {
            if let Some(first) = seen.insert(index, value.span) {
                let error = invalid(format!("`{field}` lists {} twice", value.describe()), value.span);
                return if first == value.span { error } else { error.also(first, "first here") }.into();
            }
        }
        Ok(listed.into_iter().map(|(index, _)| I::at(index)).collect())
    }

    /// The type of an integer field of memory, or of an immediate.
    pub fn integer_type(&self, value: &Value<'a>) -> Outcome<Ty> {
        let ty = self.ty(value)?;
        let is_plain = ty.is_int() && !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64);
        if is_plain { Ok(ty) } else { value.is_not("`i8`, `i16`, `i32` or `i64`").into() }
    }

    /// A field such as `accepts(c)`.
    pub fn function_field(
        &mut self,
        record: &Record<'a>,
        field: &str,
        names: &[&str],
        site: Site,
    ) -> Outcome<Option<Expr>> {
        match record.field(field) {
            None => Ok(None),
            Some(&Content::Function(parameters, body)) if parameters.len() == names.len() => {
                self.function_body(parameters, body, site).map(Some)
            }
            Some(_) => {
                let written = format!("{field}({})", names.join(", "));
                let error = Diagnostic::error(Code::WrongKind, format!("`{field}` is a function"));
                error.at(record.span_of(field), "").help(format!("write `{written} = EXPR;`")).into()
            }
        }
    }

    pub fn guard(&mut self, record: &Record<'a>, site: Site) -> Outcome<Option<Expr>> {
        let mut whole = None;
        for &(guard, scope) in &record.guards {
            let guard = self.expression(guard, Env::new(scope), site, &Variables::default())?;
            whole = Some(match whole {
                Some(before) => both(before, guard),
                None => guard,
            });
        }
        Ok(whole.filter(|guard| !matches!(guard, Expr::Int(value) if *value != 0)))
    }

    pub fn origin(&mut self, record: &Record<'a>) -> Origin {
        let guard =
            record.guards.first().map_or(record.span, |&(guard, scope)| self.place(guard.span, scope));
        let spans =
            ItemSpans { name: record.span, pattern: record.span_of("sem"), result: record.span, guard };
        self.sources.add_origin(spans)
    }

    pub fn records_of(&self, class: Class) -> Vec<Record<'a>> {
        self.records().iter().filter(|record| record.class == Some(class)).cloned().collect()
    }

    /// The only record of a class, if there is one.
    pub fn single(&self, class: Class) -> Outcome<Option<Record<'a>>> {
        match &self.records_of(class)[..] {
            [first, second, ..] => {
                let error = duplicate("record", class.name(), second.span, first.span);
                error.note(format!("a target has one `{}`", class.name())).into()
            }
            records => Ok(records.first().cloned()),
        }
    }
}
