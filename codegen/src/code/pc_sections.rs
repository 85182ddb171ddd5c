//! `!pcsections`: lists of the addresses of functions and instructions, each followed by constants.

use llvm_reader::{MetadataRef, Pool, TypeKind, ValueKind};
use output::{Encoding, Label, Sink, Value};

use super::FunctionWriter;
use crate::globals::{Contents, Data};

impl<S: Sink> FunctionWriter<'_, S> {
    fn pc_label(&self, nth: usize) -> Label {
        self.labels.named("pc").numbered(nth)
    }

    /// Labels the next machine instruction, if it comes from an IR instruction that has the metadata.
    #[inline]
    pub(super) fn note_pc(&mut self, location: u32) {
        if let Some(node) = self.listing.body.pc_sections_at(location) {
            self.sink.label(self.pc_label(self.buffers.pc_marks.len()).into());
            self.buffers.pc_marks.push(node);
        }
    }

    pub(super) fn pc_sections(&mut self) -> Result<(), String> {
        if let Some(node) = self.unit.module[self.listing.global].attachment("pcsections") {
            self.pc_entry(node, self.labels.start(), Some(self.labels.end()))?;
        }
        for nth in 0..self.buffers.pc_marks.len() {
            self.pc_entry(self.buffers.pc_marks[nth], self.pc_label(nth), None)?;
        }
        Ok(())
    }

    /// An entry has an address relative to itself, a length if there is an `end`, and then the constants.
    fn pc_entry(&mut self, node: MetadataRef, start: Label, end: Option<Label>) -> Result<(), String> {
        let (module, unit) = (self.module, self.unit);
        let mut pool = Pool::default();
        for section in
            unit.module.pc_sections(node, &mut pool).ok_or("the `!pcsections` node is malformed")?
        {
            let (name, options) = section.name.split_once('!').unwrap_or((&section.name, ""));
            let compressed = options.contains('C');
            module.enter_with(self.sink, module.named_section(name, Contents::Data)?, self.listing.global);
            self.sink.data(Encoding::Fixed(4), &[Value::Relative(start.into())]);
            if let Some(end) = end {
                let encoding = if compressed { Encoding::Uleb128 } else { Encoding::Fixed(4) };
                self.sink.data(encoding, &[Value::distance(start, end)]);
            }
            for value in section.data {
                match (value.ty.kind(), value.kind) {
                    (TypeKind::Int(bits @ 9..=64), ValueKind::Int(number)) if compressed => {
                        let number = number as u64 & u64::MAX >> (64 - bits);
                        self.sink.data(Encoding::Uleb128, &[Value::Unsigned(number)]);
                    }
                    _ => Data::from_pool(unit, &pool, value)?.write(unit, self.sink),
                }
            }
        }
        Ok(())
    }
}
