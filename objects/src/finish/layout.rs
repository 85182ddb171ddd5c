//! Gives each gap its size.
//!
//! A branch starts at its first encoding and only moves to later ones, and a number of variable length only grows. So
//! the rounds end, and after a few of them each branch that is left takes its last encoding.

use assembly::{Choice, Value};

use super::locate::{Base, Location, Locator};
use crate::draft::{Draft, Gap, GapKind, Place, Section, SectionId, leb128, over_limit};
use crate::{Error, MAX_OBJECT_BYTES};

const PATIENT_ROUNDS: usize = 24;
const MAX_ROUNDS: usize = 48;

#[derive(Default)]
pub struct Layout {
    sections: Vec<GapSizes>,
}

#[derive(Default)]
struct GapSizes {
    /// For each gap, the position of a branch's encoding, or else a size or an offset that was worked out.
    states: Vec<u64>,
    /// The total size of the gaps before each, and lastly of all.
    before: Vec<u64>,
    is_stale: bool,
}

impl Layout {
    #[inline]
    pub fn address(&self, section: SectionId, place: Place) -> u64 {
        self.sections[section.index()].before[place.gaps as usize].saturating_add(place.bytes.into())
    }

    /// The address and the size of a gap, and the position of its encoding if it is a branch.
    #[inline]
    pub fn gap(&self, section: SectionId, index: usize, gap: &Gap) -> (u64, u64, usize) {
        let GapSizes { states, before, .. } = &self.sections[section.index()];
        (
            before[index].saturating_add(gap.offset.into()),
            before[index + 1] - before[index],
            states[index] as usize,
        )
    }

    /// It may be called again once the draft has grown.
    pub fn settle(&mut self, draft: &Draft) -> Result<(), Error> {
        self.sections.resize_with(draft.sections.len(), GapSizes::default);
        for (sizes, section) in self.sections.iter_mut().zip(&draft.sections) {
            sizes.is_stale = sizes.before.len() != section.gaps.len() + 1;
            sizes.states.resize(section.gaps.len(), 0);
        }
        let mut changes = Vec::new();
        for round in 0..MAX_ROUNDS {
            let moved = Vec::from_iter(self.sections.iter().map(|sizes| sizes.is_stale));
            self.sections.iter_mut().zip(&draft.sections).for_each(|(sizes, section)| sizes.add_up(section));
            let locator = Locator::new(draft, self);
            changes.clear();
            for (index, section) in draft.sections.iter().enumerate() {
                // A branch depends only on its own section.
                let gaps = section.gaps.iter().enumerate();
                for (at, gap) in
                    gaps.filter(|(_, gap)| moved[index] || !matches!(gap.kind, GapKind::Branch(_)))
                {
                    let wanted = locator.wanted_state(SectionId::new(index), at, round >= PATIENT_ROUNDS);
                    let wanted = wanted.map_err(|message| Error::new(gap.site, message))?;
                    changes
                        .extend((wanted != self.sections[index].states[at]).then_some((index, at, wanted)));
                }
            }
            if changes.is_empty() {
                return self.check_sizes(draft);
            }
            for &(index, at, state) in &changes {
                (self.sections[index].states[at], self.sections[index].is_stale) = (state, true);
            }
        }
        let (index, at, _) = changes[0];
        Err(Error::new(
            draft.sections[index].gaps[at].site,
            "the size of this depends on itself, and never settles",
        ))
    }

    fn check_sizes(&self, draft: &Draft) -> Result<(), Error> {
        let (mut stored, most) =
            (0_u64, u64::MAX >> (64 - draft.isa.description.pointer.bits().clamp(32, 63)));
        for (index, section) in draft.sections.iter().enumerate() {
            let (id, size) = (SectionId::new(index), self.address(SectionId::new(index), section.end()));
            stored = stored.saturating_add(if section.is_stored() { size } else { 0 });
            if size > most || stored > MAX_OBJECT_BYTES {
                let largest =
                    section.gaps.iter().enumerate().max_by_key(|&(at, gap)| self.gap(id, at, gap).1);
                let message = if size > most {
                    "the section doesn't fit in the address space".into()
                } else {
                    over_limit()
                };
                return Err(Error::new(largest.map_or(section.site, |(_, gap)| gap.site), message));
            }
        }
        Ok(())
    }
}

impl GapSizes {
    fn add_up(&mut self, section: &Section) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        self.before.clear();
        self.before.reserve(section.gaps.len() + 1);
        let mut total = 0_u64;
        for (gap, &state) in section.gaps.iter().zip(&self.states) {
            self.before.push(total);
            let address = total.saturating_add(gap.offset.into());
            total = total.saturating_add(match gap.kind {
                GapKind::Branch(ref choices) => {
                    section.choices[choices.start as usize + state as usize].slot.layout.length.into()
                }
                GapKind::Align { log2, most, .. } => Some(address.wrapping_neg() & ((1 << log2) - 1))
                    .filter(|&it| most.is_none_or(|most| it <= most.into()))
                    .unwrap_or(0),
                GapKind::Origin { .. } => state.saturating_sub(address),
                GapKind::Leb128 { .. } | GapKind::Fill(..) => state,
            });
        }
        self.before.push(total);
    }
}

impl Locator<'_, '_> {
    fn wanted_state(&self, id: SectionId, at: usize, is_hasty: bool) -> Result<u64, String> {
        let section = &self.draft.sections[id.index()];
        let gap = &section.gaps[at];
        let (address, size, state) = self.layout.gap(id, at, gap);
        Ok(match gap.kind {
            GapKind::Align { .. } => 0,
            GapKind::Branch(ref choices) => {
                let choices = &section.choices[choices.start as usize..choices.end as usize];
                let first = if is_hasty { choices.len() - 1 } else { state };
                self.choose(
                    choices,
                    first,
                    Location { base: Base::Section(id), offset: address as i64 },
                    gap.value,
                )? as u64
            }
            GapKind::Leb128 { is_signed } => {
                size.max(leb128(self.number(gap.value)?, is_signed).len() as u64)
            }
            // A count may be negative while the sizes that it depends on are still too small.
            GapKind::Fill(_, length) => {
                self.number(gap.value)?.max(0).unsigned_abs().saturating_mul(length.into())
            }
            GapKind::Origin { .. } => match self.terms(gap.value)? {
                (Location { base, offset }, None) if base == Base::Absolute || base == Base::Section(id) => {
                    offset.max(0) as u64
                }
                _ => return Err("this must be a place in the current section".into()),
            },
        })
    }

    /// The first encoding from `first` on that reaches the target of a branch, or else the last.
    #[inline]
    fn choose(
        &self,
        choices: &[Choice],
        first: usize,
        branch: Location,
        target: Value,
    ) -> Result<usize, String> {
        let (isa, last) = (self.draft.isa, choices.len() - 1);
        if first == last {
            return Ok(last);
        }
        let fixup = |choice: &Choice| choice.slot.fixup.map(|fixup| &isa.set[fixup]);
        let (place, rest) = self.terms(target)?;
        let is_near = place.base == branch.base && rest.is_none();
        if !is_near || !target.plus.is_some_and(|symbol| self.is_bound_here(symbol)) {
            match choices.iter().rposition(|choice| fixup(choice).is_some_and(|it| it.elf.is_some())) {
                None if is_near => {}
                relocated => return Ok(relocated.unwrap_or(last)),
            }
        }
        let reaches = |choice: &Choice| {
            let (field, fixup) = (choice.slot.field(), fixup(choice).filter(|it| !it.by_linker)?);
            let distance = place
                .offset
                .wrapping_sub(branch.offset)
                .wrapping_sub(choice.slot.layout.origin(field, fixup)?);
            field.store_resolved(isa, isa.call(&fixup.value, distance)?, true)
        };
        Ok((first..last).find(|&position| reaches(&choices[position]).is_some()).unwrap_or(last))
    }
}
