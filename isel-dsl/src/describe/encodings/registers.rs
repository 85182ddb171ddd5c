//! The numbers of registers, and their further names.

use std::rc::Rc;

use assembly::set::{MAX_NUMBERS, Numbering, NumberingId};
use dag_core::id::{ClassId, RegId};

use super::SetBuilder;
use crate::evaluate::{Class, EncodingNames, Record, invalid, one_line};
use crate::failure::{Outcome, over_limit};

impl<'a> SetBuilder<'_, 'a> {
    pub(super) fn registers(&mut self) -> Outcome<()> {
        self.set.numberings = self.all(&[Class::Numbering], |this, record| {
            this.numbering(record, "registers", record.count("bits")?)
        })?;
        let own_count = self.set.numberings.len();
        self.class_numberings = self.all(&[Class::RegClass], Self::class_numbering)?;
        for record in self.of(&[Class::RegClass]).filter(|record| record.field("numbered").is_none()) {
            let parent: Option<ClassId> = self.evaluator.optional_index(record, "subset_of")?;
            self.class_numberings[record.index] =
                parent.and_then(|parent| self.class_numberings[parent.index()]);
        }
        let (own, of_classes) = self.set.numberings.split_at(own_count);
        let number =
            |index| of_classes.iter().chain(own).find_map(|numbering| numbering.number(RegId::new(index)));
        self.names = Rc::new(EncodingNames {
            register_numbers: (0..self.description.registers.len()).map(number).collect(),
            first_option: self.description.features.len(),
        });
        let spellings = self.all(&[Class::Register], |_, record| {
            record.list("spellings", |name| Ok((one_line(name)?, RegId::new(record.index))))
        })?;
        self.set.register_spellings = spellings.concat();
        Ok(())
    }

    fn class_numbering(&mut self, record: &Record<'a>) -> Outcome<Option<NumberingId>> {
        let class = &self.description.classes[record.index];
        if record.field("numbered").is_none() {
            return Ok(None);
        }
        let numbering = self.numbering(record, "numbered", Some(class.bits))?;
        if let Some(&missing) =
            class.order.iter().chain(&class.constants).find(|&&it| numbering.number(it).is_none())
        {
            let message = format!(
                "`{}` can hold `{}`, which has no number",
                class.name, self.description[missing].name
            );
            return invalid(message, record.span_of("numbered")).into();
        }
        self.set.numberings.push(numbering);
        Ok(Some(NumberingId::new(self.set.numberings.len() - 1)))
    }

    fn numbering(&self, record: &Record<'a>, field: &str, bits: Option<u32>) -> Outcome<Numbering> {
        let span = record.required(field)?.span;
        let registers: Vec<Option<RegId>> = record.list(field, |value| {
            (value.name() != Some("_")).then(|| self.evaluator.index(value)).transpose()
        })?;
        if registers.len() > MAX_NUMBERS {
            return over_limit("registers in this numbering", MAX_NUMBERS, span).into();
        }
        let named: Vec<RegId> = registers.iter().flatten().copied().collect();
        if let Some(at) = (0..named.len()).find(|&at| named[..at].contains(&named[at])) {
            return invalid(format!("`{field}` lists `{}` twice", self.description[named[at]].name), span)
                .into();
        }
        // Without a width, each register has its widest name.
        Ok(Numbering::new(record.owned_name(), registers, bits.map_or(u16::MAX, |bits| bits as u16)))
    }
}
