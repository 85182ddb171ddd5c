//! Fixups, and the `Object` record.

use assembly::set::{Fixup, FixupId, Modifier, ModifierId, ObjectFormat, Origin, Segment};
use dag_core::id::FeatureId;

use super::operands::Operands;
use super::{SetBuilder, malformed};
use crate::describe::assembler::lines;
use crate::evaluate::{Class, Record, Site, Value, invalid, one_line};
use crate::failure::Outcome;

impl<'a> SetBuilder<'_, 'a> {
    pub(super) fn fixup(&mut self, record: &Record<'a>) -> Outcome<Fixup> {
        let written =
            record.optional("asm", |asm| asm.elements().iter().map(|it| self.modifier(it)).collect())?;
        let origins = [("start", Origin::Start), ("unit", Origin::Unit), ("end", Origin::End)];
        let thread_local = record.flag("thread_local")?;
        let uses_got = record.flag("got")?;
        let is_hint = record.flag("hint")?;
        let distance_of = record.optional("distance_of", |other| self.fixup_id(other))?;
        let fixup = Fixup {
            name: record.text_or("name", &record.name)?,
            modifiers: written.unwrap_or_else(|| vec![None]),
            elf: record.optional("elf", relocation_type)?,
            origin: record.optional("from", |from| from.keyword(&origins))?,
            ahead: record.optional("ahead", Value::number::<i16>)?.unwrap_or(0).into(),
            value: self.evaluator.function_field(
                record,
                "value",
                &["x"],
                Site::Imm(self.description.pointer),
            )?,
            size: record.optional("size", data_size)?,
            by_linker: record.flag("by_linker")?
                || thread_local
                || uses_got
                || is_hint
                || distance_of.is_some(),
            thread_local,
            uses_got,
            paired_with: record.optional("paired_with", |other| self.fixup_id(other))?,
            distance_of,
            is_hint,
        };
        if fixup.elf.is_some_and(|number| number > 0xff) && self.description.pointer.bits() <= 32 {
            return invalid(
                "the number of a relocation has 8 bits in a 32-bit ELF file",
                record.span_of("elf"),
            )
            .into();
        }
        if fixup.by_linker && fixup.elf.is_none() {
            return record.lacks("elf").into();
        }
        Ok(fixup)
    }

    pub(super) fn fixup_id(&self, value: &Value<'a>) -> Outcome<FixupId> {
        self.evaluator.record(value, Class::Fixup).map(FixupId::new)
    }

    fn modifier(&mut self, value: &Value<'a>) -> Outcome<Option<ModifierId>> {
        let text = one_line(value)?;
        let Some((before, after)) = text.split_once("${s}").or_else(|| text.split_once("$s")) else {
            return invalid("this must say where the symbol goes, with `$s`", value.span).into();
        };
        let modifier = Modifier { before: before.trim().into(), after: after.trim().into() };
        if modifier.before.is_empty() && modifier.after.is_empty() {
            return Ok(None);
        }
        let modifiers = &mut self.set.modifiers;
        let index = modifiers.iter().position(|known| *known == modifier).unwrap_or_else(|| {
            modifiers.push(modifier);
            modifiers.len() - 1
        });
        Ok(Some(ModifierId::new(index)))
    }

    pub(super) fn object(&mut self, record: &Record<'a>) -> Outcome<ObjectFormat> {
        let mut padding = record.list("padding", |bits| self.constant_bytes(bits))?;
        padding.sort_by_key(Vec::len);
        let word = |pair: &Value| match pair.elements() {
            [name, size] => Ok((one_line(name)?, data_size(size)?)),
            _ => pair.is_not("a directive and a size, such as `[\".word\", 4]`").into(),
        };
        let in_place =
            record.optional("addends", |it| it.keyword(&[("explicit", false), ("in_place", true)]))?;
        if self.description.assembler.large_sections.as_ref().is_some_and(|large| !large.flag.is_empty()) {
            record.required("large_flag")?;
        }
        if record.field("fills_delay_slots").is_some() {
            record.required("padding")?;
        }
        Ok(ObjectFormat {
            machine: record.required("machine")?.number()?,
            flags: record.optional("flags", Value::number)?.unwrap_or(0),
            addends_in_place: in_place == Some(true),
            padding,
            start: record.optional("start", lines)?.unwrap_or_default(),
            words: record.list("words", word)?,
            ignored: record.list("ignored", one_line)?,
            register_prefix: record.text_or("register_prefix", "")?,
            fills_delay_slots: record
                .optional("fills_delay_slots", |it| self.mode_bit(it))?
                .map(FeatureId::new),
            large_section_flag: record.optional("large_flag", Value::number)?.unwrap_or(0),
            aligns_in_bytes: record.flag("align_in_bytes")?,
            aligns_data: record.flag("align_data")?,
        })
    }

    /// The bytes of a template without operands.
    fn constant_bytes(&mut self, value: &Value<'a>) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        let alternative = self.bits(value, &Operands::default(), false)?.pop().unwrap_or_default();
        for unit in alternative.segments.split(|&segment| segment == Segment::UnitEnd) {
            let image = unit.iter().fold(0, |high: u128, segment| match *segment {
                Segment::Constant { value, width } => high << width | u128::from(value),
                _ => high,
            });
            let (start, length) = (bytes.len(), unit.iter().map(|it| it.width() as usize).sum::<usize>() / 8);
            bytes.extend(&image.to_le_bytes()[..length]);
            if self.description.big_endian {
                bytes[start..].reverse();
            }
        }
        if bytes.is_empty() { malformed("padding must have some bytes", value).into() } else { Ok(bytes) }
    }
}

/// A number, or a list of relocations that the linker applies in turn. Those take a byte each, from the lowest up.
fn relocation_type(value: &Value) -> Outcome<u32> {
    match value.elements() {
        [only] => only.number(),
        steps @ ([_, _] | [_, _, _]) => {
            steps.iter().try_rfold(0, |later, step| Ok(later << 8 | u32::from(step.number::<u8>()?)))
        }
        _ => invalid("a record holds from one to three relocations", value.span).into(),
    }
}

fn data_size(value: &Value) -> Outcome<u8> {
    match value.number()? {
        size @ 1..=8 => Ok(size),
        _ => invalid("a datum has from 1 to 8 bytes", value.span).into(),
    }
}
