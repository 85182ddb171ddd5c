//! Gives each gap its size.
//!
//! A branch starts at its first encoding and only moves to later ones, and a number of variable length only grows. So
//! the rounds end, and after a few of them each branch that is left takes its last encoding.

use std::num::NonZeroU8;

use assembly::layout::{Content, Field};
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
    /// The size of each branch whose encoding hasn't changed since the sizes were last added up.
    sizes: Vec<Option<NonZeroU8>>,
    /// The total size of the gaps before each, and lastly of all.
    before: Vec<u64>,
    is_stale: bool,
}

/// A branch to a nearby label, reduced to the test of whether its present encoding reaches that.
#[derive(Clone, Copy)]
struct Reach<'i> {
    /// The number of gaps before the label.
    target: u32,
    /// What the field would hold if all gaps were empty.
    fixed_distance: i64,
    field: &'i Field,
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
            sizes.sizes.resize(section.gaps.len(), None);
        }
        let mut changes = Vec::new();
        let mut reaches: Vec<Vec<Option<Reach>>> = vec![Vec::new(); draft.sections.len()];
        for round in 0..MAX_ROUNDS {
            let moved = Vec::from_iter(self.sections.iter().map(|sizes| sizes.is_stale));
            self.sections.iter_mut().zip(&draft.sections).for_each(|(sizes, section)| sizes.add_up(section));
            let locator = Locator::new(draft, self);
            changes.clear();
            for (index, section) in draft.sections.iter().enumerate() {
                let (GapSizes { states, before, .. }, reaches) = (&self.sections[index], &mut reaches[index]);
                if moved[index] {
                    reaches.resize(section.gaps.len(), None);
                }
                for (at, gap) in section.gaps.iter().enumerate() {
                    // A branch depends only on its own section.
                    let stays = match reaches.get_mut(at).filter(|_| moved[index]) {
                        Some(reach) => {
                            *reach = reach.or_else(|| locator.reach(SectionId::new(index), gap, states[at]));
                            round < PATIENT_ROUNDS && reach.is_some_and(|reach| reach.holds(before, at))
                        }
                        None => matches!(gap.kind, GapKind::Branch(_)),
                    };
                    if stays {
                        continue;
                    }
                    let wanted = locator.wanted_state(SectionId::new(index), at, round >= PATIENT_ROUNDS);
                    let wanted = wanted.map_err(|message| Error::new(gap.site, message))?;
                    changes.extend((wanted != states[at]).then_some((index, at, wanted)));
                }
            }
            if changes.is_empty() {
                return self.check_sizes(draft);
            }
            for &(index, at, state) in &changes {
                let sizes = &mut self.sections[index];
                (sizes.states[at], sizes.sizes[at], sizes.is_stale) = (state, None, true);
                reaches[index].get_mut(at).map(Option::take);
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

impl Reach<'_> {
    /// The branch is the gap at position `at`.
    #[inline]
    fn holds(self, before: &[u64], at: usize) -> bool {
        let gaps_between = before[self.target as usize].wrapping_sub(before[at]) as i64;
        self.field.holds(self.fixed_distance.wrapping_add(gaps_between))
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
        for ((gap, &state), size) in section.gaps.iter().zip(&self.states).zip(&mut self.sizes) {
            self.before.push(total);
            if let Some(size) = size {
                total = total.saturating_add(size.get().into());
                continue;
            }
            let address = total.saturating_add(gap.offset.into());
            total = total.saturating_add(match gap.kind {
                GapKind::Branch(ref choices) => {
                    let length = choices[state as usize].slot.layout.length;
                    *size = NonZeroU8::new(length);
                    length.into()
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

impl<'i> Locator<'_, 'i> {
    #[inline]
    fn reach(&self, id: SectionId, gap: &Gap<'i>, state: u64) -> Option<Reach<'i>> {
        let GapKind::Branch(choices) = &gap.kind else { return None };
        let (slot, target) = (choices[state as usize].slot, self.plain_label(id, gap.value)?);
        let (field, fixup) = (slot.field(), &self.draft.isa.set[slot.fixup?]);
        let origin = i64::from(gap.offset) + slot.layout.origin(field, fixup)?;
        let fixed_distance = gap.value.addend.wrapping_add(i64::from(target.bytes) - origin);
        let is_direct =
            !fixup.by_linker && fixup.value.is_none() && matches!(field.content, Content::Slot(_));
        is_direct.then_some(Reach { target: target.gaps, fixed_distance, field })
    }

    fn wanted_state(&self, id: SectionId, at: usize, is_hasty: bool) -> Result<u64, String> {
        let section = &self.draft.sections[id.index()];
        let gap = &section.gaps[at];
        let (address, size, state) = self.layout.gap(id, at, gap);
        Ok(match gap.kind {
            GapKind::Align { .. } => 0,
            GapKind::Branch(ref choices) => {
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
