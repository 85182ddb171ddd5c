//! Finds the bits that a relocation stands for. An object says only which fixup it is, and the encodings say the rest.

use assembly::layout::{Field, Layout};
use assembly::set::{Fixup, FixupId};
use assembly::{Isa, wrap};

use super::input::{Kind, Section};
use crate::draft::too_large;

/// Some bytes of a section that take a value.
#[derive(Clone, Copy)]
pub struct Site<'i> {
    start: usize,
    length: u8,
    /// It is absent for a datum.
    field: Option<&'i Field>,
}

/// An instruction's field that takes some fixup.
struct Candidate<'i> {
    layout: &'i Layout,
    field: &'i Field,
    /// Candidates with the same number put each bit at the same distance from the relocation.
    shape: usize,
}

pub struct Fields<'i> {
    isa: &'i Isa<'i>,
    /// For each fixup.
    candidates: Vec<Vec<Candidate<'i>>>,
}

impl<'i> Fields<'i> {
    pub fn new(isa: &'i Isa<'i>) -> Self {
        let (mut candidates, mut shapes) =
            (Vec::from_iter(isa.set.fixups.iter().map(|_| Vec::new())), Vec::new());
        for layout in isa.all_variants().flat_map(|variant| &isa.variant(variant).layouts) {
            for field in layout.fields.iter().filter(|field| !field.fixups.is_empty()) {
                let bits = (0..64).map(|bit| 1_u64 << bit).filter(|bit| field.stored & bit != 0);
                let numbers = bits.map(|bit| if bit == field.sign { bit.wrapping_neg() } else { bit });
                let place = |number: u64| {
                    (
                        number & field.stored,
                        field
                            .store(number as i64)
                            .map(|it| isa.in_memory(it, layout.length) >> (8 * field.unit)),
                    )
                };
                let own = Vec::from_iter(numbers.map(place));
                let shape = shapes.iter().position(|known| *known == own).unwrap_or_else(|| {
                    shapes.push(own);
                    shapes.len() - 1
                });
                field
                    .fixups
                    .iter()
                    .for_each(|it| candidates[it.index()].push(Candidate { layout, field, shape }));
            }
        }
        Fields { isa, candidates }
    }

    pub fn find(&self, fixup: FixupId, section: &Section, offset: u64) -> Result<Site<'i>, String> {
        const OUTSIDE: &str = "it lies outside its section";
        let (isa, bytes, offset) = (self.isa, &section.bytes, usize::try_from(offset).map_err(|_| OUTSIDE)?);
        let datum = isa.set[fixup].size.map(|length| Site { start: offset, length, field: None });
        let is_inside =
            |site: &Site| site.start.checked_add(site.length.into()).is_some_and(|end| end <= bytes.len());
        let candidates =
            self.candidates[fixup.index()].iter().filter(|_| datum.is_none() || section.kind == Kind::Code);
        let sites = candidates.filter_map(|candidate| {
            let start = offset.checked_sub(candidate.field.unit.into())?;
            let site = Site { start, length: candidate.layout.length, field: Some(candidate.field) };
            is_inside(&site).then_some((candidate, site))
        });
        let matches =
            |&(it, site): &(&Candidate, Site)| site.image(isa, bytes) & it.layout.fixed == it.layout.constant;
        let mut found = Vec::from_iter(sites.clone().filter(matches));
        // Another assembler may have used the fixup in an instruction that the description doesn't have.
        if found.is_empty() && datum.is_none() {
            found.extend(sites);
        }
        match found[..] {
            [(first, site), ref others @ ..] if others.iter().all(|(it, _)| it.shape == first.shape) => {
                Ok(site)
            }
            [] if datum.is_none() => Err("no instruction there takes it".into()),
            [] => Ok(datum.filter(is_inside).ok_or(OUTSIDE)?),
            _ => Err(
                "it could stand for different bits there, so each kind of field needs a `Fixup` of its own"
                    .into(),
            ),
        }
    }
}

impl Site<'_> {
    fn image(&self, isa: &Isa, bytes: &[u8]) -> u128 {
        isa.image(&bytes[self.start..], self.length).expect("a site lies inside its section")
    }

    /// The part of an addend that the place holds.
    pub fn addend(&self, isa: &Isa, fixup: &Fixup, bytes: &[u8]) -> i64 {
        let image = self.image(isa, bytes);
        let number = match self.field {
            Some(field) => field.load(image),
            None => dag_core::ty::sign_extend(image, 8 * u32::from(self.length)) as i64,
        };
        // A fixup for the high half of an address has shifted it, and the low half keeps its sign.
        let shift = (0..63).rev().find(|shift| isa.call(&fixup.value, 1 << shift) == Some(1)).unwrap_or(0);
        let width = self.field.map_or(64, |field| field.stored.ilog2() + 1);
        let signed = wrap(number, width).filter(|&it| isa.call(&fixup.value, it << shift) == Some(it));
        signed.unwrap_or(number) << shift
    }

    /// `number` is what the fixup makes of `value`.
    pub fn store(
        &self,
        isa: &Isa,
        bytes: &mut [u8],
        value: i64,
        number: Option<i64>,
        is_distance: bool,
    ) -> Result<(), String> {
        let image = match self.field {
            Some(field) => {
                let bits = number.and_then(|number| field.store_resolved(isa, number, is_distance));
                self.image(isa, bytes) & !field.mask()
                    | bits.ok_or_else(|| field.misfit(value, is_distance))?
            }
            None => {
                let width = 8 * u32::from(self.length);
                let number = number.and_then(|number| wrap(number, width));
                number.ok_or_else(|| too_large(value, self.length))? as u128 & dag_core::ty::low_mask(width)
            }
        };
        let length = usize::from(self.length);
        bytes[self.start..][..length]
            .copy_from_slice(&isa.in_memory(image, self.length).to_le_bytes()[..length]);
        Ok(())
    }
}
