//! The assembler's dialect.

use dag_core::description::{Assembler, Directives, LargeSections, Param, ParamKind, UnwindTable};
use dag_core::id::ClassId;

use super::Describer;
use crate::evaluate::one_line;
use crate::evaluate::{Class, Record, Site, Value};
use crate::failure::Outcome;

impl<'a> Describer<'_, 'a> {
    pub(super) fn assembler(&mut self) -> Outcome<Assembler> {
        let constraints = self.table(Class::Constraint, Describer::constraint);
        let modifiers = self.table(Class::Modifier, Describer::modifier);
        let directives = self.table(Class::Directives, Describer::directives);
        let unwind_table = self.evaluator.single(Class::UnwindTable)?;
        let unwind_table = unwind_table.map(|record| self.unwind_table(&record)).transpose()?;
        let record =
            &self.evaluator.single(Class::Assembler)?.unwrap_or_else(|| Record::empty(self.target.span));
        Ok(Assembler {
            comment: record.text_or("comment", "#")?,
            private_prefix: record.text_or("private_prefix", ".L")?,
            type_prefix: record.text_or("type_prefix", "@")?,
            longest_register_name: record.count("longest_register_name")?.unwrap_or(8),
            file_start: self.optional_template(record, "file_start", &[])?,
            function_start: self.optional_template(record, "function_start", &["name"])?,
            function_entry: self.optional_template(record, "function_entry", &["name"])?,
            function_end: self.optional_template(record, "function_end", &["name"])?,
            inline_start: self.optional_template(record, "inline_start", &[])?,
            inline_end: self.optional_template(record, "inline_end", &[])?,
            intel_start: self.optional_template(record, "intel_start", &[])?,
            intel_end: self.optional_template(record, "intel_end", &[])?,
            plt_entry: self.optional_template(record, "plt_entry", &["s"])?,
            code_pointer: self.optional_template(record, "code_pointer", &["s"])?,
            constructor_entry: self.optional_template(record, "constructor_entry", &["s"])?,
            destructor_entry: self.optional_template(record, "destructor_entry", &["s"])?,
            large_sections: large_sections(record)?,
            directives: directives.complete()?,
            unwind_table,
            absolute_cfi: record.flag("absolute_cfi")?,
            immediate_prefix: record.text_or("immediate_prefix", "")?,
            function_align: record.power_of_two("function_align")?.unwrap_or(1),
            loop_align: record.power_of_two("loop_align")?.unwrap_or(1),
            constraints: constraints.complete()?.into(),
            modifiers: modifiers.complete()?,
        })
    }

    fn directives(&mut self, record: &Record<'a>) -> Outcome<Directives> {
        Ok(Directives {
            guard: self.evaluator.guard(record, Site::InstGuard)?,
            file_start: self.optional_template(record, "file_start", &[])?,
            function_start: self.optional_template(record, "function_start", &[])?,
            function_entry: self.optional_template(record, "function_entry", &[])?,
            object_flags: record.optional("object_flags", Value::number)?,
            object_start: record.optional("object_start", lines)?,
            function_end: self.optional_template(record, "function_end", &["name"])?,
        })
    }

    fn unwind_table(&mut self, record: &Record<'a>) -> Outcome<UnwindTable> {
        let mut saves = vec![None; self.catalog.banks.len()];
        for pair in record.required("saves")?.list()? {
            let [class, lines] = pair.elements() else {
                return pair.is_not("a `RegClass` and a template over `$r`").into();
            };
            let class: ClassId = self.evaluator.index(class)?;
            let register = Param::plain("r", ParamKind::Symbol, self.catalog.pointer);
            saves[usize::from(self.catalog.classes[class.index()].bank)] =
                Some(self.template(lines, &[&register])?);
        }
        record.required("pad")?;
        record.required("frame_pointer")?;
        Ok(UnwindTable {
            saves,
            pad: self.optional_template(record, "pad", &["bytes"])?,
            frame_pointer: self.optional_template(record, "frame_pointer", &["r", "bytes"])?,
            none: self.optional_template(record, "none", &[])?,
        })
    }
}

/// A string or a list of them, as one text.
pub(super) fn lines(value: &Value) -> Outcome<String> {
    Ok(value.elements().iter().map(Value::string).collect::<Outcome<Vec<_>>>()?.join("\n"))
}

fn large_sections(record: &Record) -> Outcome<Option<LargeSections>> {
    let Some(prefix) = record.optional("large_prefix", one_line)? else { return Ok(None) };
    Ok(Some(LargeSections { prefix, flag: record.text_or("large_flag", "")? }))
}

pub fn runtime_name(record: &Record) -> Outcome<(String, String)> {
    Ok((record.required("name")?.string()?, one_line(record.required("symbol")?)?))
}
