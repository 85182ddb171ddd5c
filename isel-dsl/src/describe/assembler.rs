//! The assembler's dialect, and the letters of inline assembly.

use dag_core::description::{Assembler, Constraint};

use super::Describer;
use super::fields::{invalid, one_line};
use crate::expand::{Class, Record};
use crate::failure::Outcome;

impl<'a> Describer<'_, 'a> {
    pub(super) fn assembler(&mut self) -> Outcome<Assembler> {
        let constraints = self.table(Class::Constraint, Describer::constraint);
        let modifiers = self.table(Class::Modifier, |_, record| {
            Ok((record.required("letter")?.string()?, record.required("bits")?.number()?))
        });
        let record =
            &self.expander.single(Class::Assembler)?.unwrap_or_else(|| Record::empty(self.target.span));
        Ok(Assembler {
            comment: record.text_or("comment", "#")?,
            private_prefix: record.text_or("private_prefix", ".L")?,
            type_prefix: record.text_or("type_prefix", "@")?,
            file_start: self.optional_template(record, "file_start", &[])?,
            function_start: self.optional_template(record, "function_start", &["name"])?,
            function_entry: self.optional_template(record, "function_entry", &["name"])?,
            function_end: self.optional_template(record, "function_end", &["name"])?,
            inline_start: self.optional_template(record, "inline_start", &[])?,
            inline_end: self.optional_template(record, "inline_end", &[])?,
            intel_start: self.optional_template(record, "intel_start", &[])?,
            intel_end: self.optional_template(record, "intel_end", &[])?,
            absolute_cfi: record.flag("absolute_cfi")?,
            immediate_prefix: record.text_or("immediate_prefix", "")?,
            function_align: record.power_of_two("function_align")?.unwrap_or(1),
            loop_align: record.power_of_two("loop_align")?.unwrap_or(1),
            constraints: constraints.complete()?,
            modifiers: modifiers.complete()?,
        })
    }

    fn constraint(&mut self, record: &Record<'a>) -> Outcome<(String, Constraint)> {
        let meanings = [
            self.expander.optional_index(record, "class")?.map(Constraint::Class),
            self.expander.optional_index(record, "register")?.map(Constraint::Register),
            self.expander.optional_index(record, "imm")?.map(Constraint::Imm),
            self.expander.optional_index(record, "operand")?.map(Constraint::Operand),
        ];
        match meanings.into_iter().flatten().collect::<Vec<_>>()[..] {
            [meaning] => Ok((record.required("letter")?.string()?, meaning)),
            _ => invalid("a `Constraint` sets one of `class`, `register`, `imm` and `operand`", record.span)
                .into(),
        }
    }
}

pub fn runtime_name(record: &Record) -> Outcome<(String, String)> {
    Ok((record.required("name")?.string()?, one_line(record.required("symbol")?)?))
}
