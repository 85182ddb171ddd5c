//! The parts of an instruction that wait for the value of a symbol.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Codec;
use super::layout::{Content, Field, Layout};
use crate::Value;
use crate::set::{Fixup, FixupId, MAX_LENGTH};

/// A field that gets its value later.
#[derive(Clone, Copy)]
pub struct Slot<'i> {
    pub field: &'i Field,
    /// Without one, the value must turn out to be a number.
    pub fixup: Option<FixupId>,
    /// That of the instruction.
    pub length: u8,
    /// The fixup's origin, if the field takes the distance from there as it is, and needs no linker for that.
    pub plain_origin: Option<i8>,
}

/// One of the encodings of a branch.
#[derive(Clone, Copy)]
pub struct Choice<'i> {
    pub slot: Slot<'i>,
    /// The bytes of all but the slot.
    pub memory: [u8; MAX_LENGTH],
}

impl<'i> Slot<'i> {
    /// The field of a layout that holds an operand, if it can take a value with that modifier.
    pub(crate) fn of(codec: &Codec, layout: &'i Layout, operand: usize, value: Value) -> Option<Self> {
        let (field, length) = (&layout.fields[layout.field_of(operand)?], layout.length);
        let fixup =
            field.fixups.iter().copied().find(|&it| codec.set[it].modifiers.contains(&value.modifier));
        let is_plain =
            |it: &&Fixup| !it.by_linker && it.value.is_none() && matches!(field.content, Content::Slot(_));
        let plain = fixup.map(|id| &codec.set[id]).filter(is_plain);
        let plain_origin = plain.and_then(|fixup| field.origin(fixup, length)?.try_into().ok());
        (fixup.is_some() || value.modifier.is_none()).then_some(Slot { field, fixup, length, plain_origin })
    }

    /// The offset in the instruction from which a fixup counts a distance.
    #[inline]
    pub fn origin(self, fixup: &Fixup) -> Option<i64> {
        self.field.origin(fixup, self.length)
    }
}

impl<'i> Choice<'i> {
    #[inline]
    pub(crate) fn add_if_further(self, choices: &mut SmallVec<[Choice<'i>; 4]>) {
        if choices.last().is_none_or(|last| last.slot.field.stored < self.slot.field.stored) {
            choices.push(self);
        }
    }
}

/// A [`Slot`] that owns its field, as recipes keep it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredSlot {
    field: Field,
    fixup: Option<FixupId>,
    length: u8,
    plain_origin: Option<i8>,
}

impl StoredSlot {
    pub fn new(Slot { field, fixup, length, plain_origin }: Slot) -> StoredSlot {
        StoredSlot { field: field.clone(), fixup, length, plain_origin }
    }

    #[inline]
    pub fn slot(&self) -> Slot<'_> {
        let StoredSlot { ref field, fixup, length, plain_origin } = *self;
        Slot { field, fixup, length, plain_origin }
    }
}
