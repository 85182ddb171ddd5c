//! The letters of inline assembly: constraints and modifiers.

use dag_core::description::{Constraint, Modifier, Param, ParamKind, Staging, Template};
use dag_core::id::ClassId;
use dag_core::ty::Ty;

use super::Describer;
use crate::evaluate::invalid;
use crate::evaluate::{Record, Site, Value};
use crate::failure::Outcome;

impl<'a> Describer<'_, 'a> {
    pub(super) fn constraint(&mut self, record: &Record<'a>) -> Outcome<(String, Constraint)> {
        let letter = record.required("letter")?.string()?;
        if ["before", "after", "discard"].iter().any(|field| record.field(field).is_some()) {
            return Ok((letter, Constraint::Staged(Box::new(self.staging(record)?))));
        }
        let meanings = [
            self.evaluator.optional_index(record, "class")?.map(Constraint::Class),
            self.evaluator.optional_index(record, "register")?.map(Constraint::Register),
            self.evaluator.optional_index(record, "imm")?.map(Constraint::Imm),
            self.evaluator.optional_index(record, "operand")?.map(Constraint::Operand),
        ];
        only(meanings).map(|meaning| (letter, meaning)).ok_or_else(|| {
            invalid("a `Constraint` sets one of `class`, `register`, `imm` and `operand`", record.span).into()
        })
    }

    fn staging(&mut self, record: &Record<'a>) -> Outcome<Staging> {
        if let Some(field) = ["imm", "operand"].into_iter().find(|field| record.field(field).is_some()) {
            let message = format!("`{field}` can't go with `before`, `after` or `discard`");
            return invalid(message, record.span_of(field)).into();
        }
        if record.field("discard").is_some() {
            record.required("register")?;
        }
        let class: ClassId = self.evaluator.required_index(record, "class")?;
        let carrier =
            Param::plain("r", ParamKind::Register(class), self.catalog.classes[class.index()].types[0]);
        let mut lines = |field| -> Outcome<Template> {
            Ok(record.optional(field, |lines| self.template(lines, &[&carrier]))?.unwrap_or_default())
        };
        Ok(Staging {
            class,
            before: lines("before")?,
            after: lines("after")?,
            discard: self.optional_template(record, "discard", &[])?,
            register: self.evaluator.optional_index(record, "register")?,
        })
    }

    pub(super) fn modifier(&mut self, record: &Record<'a>) -> Outcome<(String, Modifier)> {
        let letter = record.required("letter")?.string()?;
        let meanings = [
            record.optional("bits", Value::number)?.map(Modifier::Bits),
            record.optional("part", Value::number)?.map(Modifier::Part),
            self.evaluator.function_field(record, "print", &["c"], Site::Imm(Ty::I64))?.map(Modifier::Number),
        ];
        only(meanings)
            .map(|meaning| (letter, meaning))
            .ok_or_else(|| invalid("a `Modifier` sets one of `bits`, `part` and `print`", record.span).into())
    }
}

/// The only choice that is present, or `None` if none or several are.
fn only<T>(choices: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut given = choices.into_iter().flatten();
    given.next().filter(|_| given.next().is_none())
}
