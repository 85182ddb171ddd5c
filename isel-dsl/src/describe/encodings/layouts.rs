//! The bits of a target that has a finisher. Its templates name fields that the finisher fills in, and not operands.

use assembly::set::{Alternative, Kind, Segment, Source};
use dag_core::description::{FieldRun, FinisherObject, Layout};
use dag_core::expr::Expr;

use super::operands::Operands;
use super::spellings::references;
use super::{COMPANIONS, SetBuilder, board, malformed};
use crate::evaluate::{Class, Record, Value, invalid};
use crate::failure::Outcome;

/// What only the shared assembler can use.
const ASSEMBLERS_CLASSES: [Class; 6] =
    [Class::AsmInst, Class::AsmForm, Class::AsmOperand, Class::AsmDirective, Class::AsmOption, Class::Fixup];

impl<'b, 'a> SetBuilder<'b, 'a> {
    pub(super) fn finisher_object(&mut self, object: &Record<'a>) -> Outcome<FinisherObject> {
        let unused =
            |name: &str, span| invalid(format!("a target with a finisher has no use for `{name}`"), span);
        if let Some(record) =
            self.of(&ASSEMBLERS_CLASSES).chain(self.records.iter().filter(|it| board::is_part(it))).next()
        {
            return unused(&record.name, record.span).into();
        }
        let mut others = Class::Object.fields().filter(|&field| field != "machine" && field != "flags");
        if let Some(field) = others.find(|field| object.field(field).is_some()) {
            return unused(field, object.span_of(field)).into();
        }
        let layouts = self.all(&[Class::Layout, Class::Inst, Class::Form], |this, record| {
            if let Some(field) = COMPANIONS.into_iter().find(|field| record.field(field).is_some()) {
                return unused(field, record.span_of(field)).into();
            }
            let template = match record.class {
                Some(Class::Layout) => Some(record.required("bits")?),
                _ => record.value("encoding")?,
            };
            template.map(|template| this.layout(record, template)).transpose()
        })?;
        let format = self.object(object)?;
        let layouts = layouts.into_iter().flatten().collect();
        Ok(FinisherObject { machine: format.machine, flags: format.flags, layouts })
    }

    fn layout(&mut self, record: &Record<'a>, template: &Value<'a>) -> Outcome<Layout> {
        let (text, mut fields) = (template.string()?, Operands::default());
        let is_name = |name: &&str| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        for name in references(&text).filter(is_name).take(u8::MAX.into()) {
            if fields.params.iter().all(|known| known.name != name) {
                fields.add(name.into(), Kind::Symbol);
            }
        }
        let [Alternative { segments, computed, .. }] = &self.bits(template, &fields, false)?[..] else {
            return malformed("a finisher leaves out no unit", template).into();
        };
        let bits_of = |segments: &[Segment]| segments.iter().map(|segment| segment.width()).sum::<u32>();
        let (total, mut start) = (bits_of(segments), 0);
        let mut layout = Layout { name: record.owned_name(), bytes: (total / 8) as u8, ..Layout::default() };
        for unit in segments.split(|&segment| segment == Segment::UnitEnd) {
            let mut to = if self.description.big_endian { total - start } else { start + bits_of(unit) };
            start += bits_of(unit);
            for &segment in unit {
                to -= segment.width();
                let value = match segment {
                    Segment::Constant { value, .. } => value.into(),
                    Segment::Bits { source: Source::Param(param), low: from, width, inverted } => {
                        let field = fields.params[usize::from(param)].name.clone();
                        layout.runs.push(FieldRun { field, from, to: to as u8, width, inverted });
                        continue;
                    }
                    Segment::Bits { source: Source::Computed(index), low, width, inverted }
                        if let Expr::Int(number) = computed[usize::from(index)] =>
                    {
                        if number >> (low + width) != 0 {
                            return malformed(
                                format!("{number} doesn't fit in {} bits", low + width),
                                template,
                            )
                            .into();
                        }
                        (if inverted { !number } else { number } >> low).cast_unsigned()
                    }
                    _ => {
                        return malformed("a finisher stores only its fields, and constants", template)
                            .into();
                    }
                };
                let mask = (1 << segment.width()) - 1;
                layout.constant |= (value & mask) << to;
                layout.fixed |= mask << to;
            }
        }
        Ok(layout)
    }
}
