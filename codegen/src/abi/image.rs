//! Floats and vectors that go as the bytes which they have in memory, because their own registers can't take them all.

use dag_core::id::RegId;
use dag_core::ty::Ty;

use super::{Assigner, Kind, Location, Value, carrier, nowhere, register_type};

/// The place of all the bytes, and the float registers that take the first of them instead.
pub struct Image<'a> {
    pub whole: Location<'a>,
    pub leading: Vec<Location<'a>>,
}

impl<'a> Assigner<'a> {
    /// Places the run of floats that starts with `first` as the integer `bytes`, if that is how it goes.
    pub fn image(&mut self, first: &Value, bytes: &Value) -> Option<Image<'a>> {
        let description = self.description;
        let applies =
            |place: &&dag_core::description::Place| place.unsupported.is_none() && self.applies(place, first);
        let place = self.convention.arguments.iter().find(applies).filter(|place| place.together)?;
        let cursor = place.cursor.filter(|_| matches!(first.kind, Kind::Float | Kind::Vector))?;
        if register_type(description, cursor).is_some_and(|ty| ty.is_int() && !ty.is_vector()) {
            return (first.run > 1 && first.kind == Kind::Float)
                .then(|| Image { whole: self.argument(bytes), leading: Vec::new() });
        }
        let (carrier, pieces) = carrier::in_registers(description, cursor, first)?;
        let (free, wanted) =
            (&description[cursor].registers[self.taken(cursor)..], pieces * u64::from(first.run));
        if wanted == 1 || wanted <= free.len() as u64 {
            return None;
        }
        if place.straddles && place.shadows.is_some() {
            self.exhaust(cursor);
            let align = place.max_align.map_or(bytes.align, |most| bytes.align.min(most.into()));
            let whole = self.argument(&Value { align, member: true, ..*bytes });
            return Some(Image { whole, leading: each_of(free, carrier) });
        }
        // On the stack, a float without registers of its own would be widened to a word.
        if !place.exhausts
            || place.packs
            || first.kind != Kind::Float
            || first.size >= u64::from(carrier::in_memory(description, first).0.bytes())
        {
            return None;
        }
        self.exhaust(cursor);
        self.index += 1;
        Some(Image { whole: self.on_stack(bytes, 1), leading: Vec::new() })
    }
}

fn each_of(registers: &[RegId], carrier: Ty) -> Vec<Location<'_>> {
    registers.chunks(1).map(|registers| Location { registers, ..nowhere(carrier, 1) }).collect()
}
