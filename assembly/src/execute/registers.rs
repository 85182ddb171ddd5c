//! How wide each register is, and where its bits are kept.

use dag_core::description::Description;
use dag_core::id::{RegId, StateId};

use crate::Codec;

/// The least that is read or written as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Register(RegId),
    /// A field of a state, by position.
    Field(StateId, u8),
}

impl Cell {
    pub fn name(self, description: &Description) -> String {
        match self {
            Cell::Register(register) => description[register].name.clone(),
            Cell::Field(state, field) => {
                format!("{}.{}", description[state].name, description[state].fields[usize::from(field)].0)
            }
        }
    }
}

pub struct RegisterFile {
    widths: Vec<u32>,
    /// For each register, those that keep its bits, the lowest first. For a part of a register whose parts don't fill
    /// it, nothing says where it lies, and this is that register.
    pieces: Vec<Result<Vec<RegId>, RegId>>,
}

impl RegisterFile {
    pub fn new(codec: &Codec) -> RegisterFile {
        let description = codec.description;
        let mut stated: Vec<Option<u32>> = vec![None; description.registers.len()];
        let mut state = |register: RegId, bits| stated[register.index()] = stated[register.index()].max(bits);
        for class in &description.classes {
            let bits = class.types.iter().map(|ty| ty.bits()).max();
            class.order.iter().chain(&class.constants).for_each(|&register| state(register, bits));
        }
        for numbering in codec.set.numberings.iter().filter(|it| it.bits != u16::MAX) {
            numbering.registers.iter().flatten().for_each(|&it| state(it, Some(numbering.bits.into())));
        }
        let all = || (0..stated.len()).map(RegId::new);
        let own = |register: RegId| stated[register.index()].unwrap_or(description.pointer.bits());
        let sum = |register| description.units(register).into_iter().map(own).sum::<u32>();
        let widths = Vec::from_iter(all().map(|it| stated[it.index()].unwrap_or_else(|| sum(it)).min(128)));
        let mut pieces = Vec::from_iter(all().map(|register| Ok(description.units(register).to_vec())));
        let partly_named = Vec::from_iter(all().filter(|&it| sum(it) != widths[it.index()]));
        for &whole in &partly_named {
            pieces[whole.index()] = Ok(vec![whole]);
        }
        for &whole in &partly_named {
            let is_rival = |other: RegId| other != whole && widths[other.index()] <= widths[whole.index()];
            for other in description.overlapping(whole).filter(|&other| is_rival(other)) {
                pieces[other.index()] = Err(whole);
            }
        }
        RegisterFile { widths, pieces }
    }

    pub fn width(&self, register: RegId) -> u32 {
        self.widths[register.index()]
    }

    /// The registers that keep its bits, the lowest first, or else the one in which it has no known place.
    pub fn pieces(&self, register: RegId) -> Result<&[RegId], RegId> {
        self.pieces[register.index()].as_deref().map_err(|&whole| whole)
    }
}
