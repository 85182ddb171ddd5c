//! Gives each gap its size.
//!
//! A branch starts at its first encoding and only moves to later ones, and a number of variable length only grows. So
//! the rounds end, and after a few of them each branch that is left takes its last encoding.

use std::num::NonZeroU32;

use assembly::{Choice, Slot, Value};

use super::locate::{Base, Location, Locator};
use crate::draft::{Alignment, Draft, Gap, GapForms, GapKind, Place, Section, SectionId, leb128, over_limit};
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
    /// The size of each branch, and 0 for any other gap.
    lengths: Vec<u8>,
    /// The total size of the gaps before each, and lastly of all.
    before: Vec<u64>,
    /// The gaps whose states may still change, in order.
    open: Vec<Open>,
    is_stale: bool,
}

#[derive(Clone, Copy)]
struct Open {
    at: u32,
    reach: Option<Reach>,
}

/// A branch to a label of its own section, reduced to the test of whether its present encoding reaches that.
#[derive(Clone, Copy)]
struct Reach {
    /// The number of gaps before the label.
    target: u32,
    /// What the field would hold if all gaps were empty, counted from the least that it can hold.
    biased_distance: i32,
    /// The bits that the field stores.
    stored: NonZeroU32,
}

impl Layout {
    #[inline]
    pub fn address(&self, section: SectionId, place: Place) -> u64 {
        self.sections[section.index()].before[place.gaps as usize].saturating_add(place.bytes.into())
    }

    pub fn size(&self, draft: &Draft, section: SectionId) -> u64 {
        self.address(section, draft.sections[section.index()].end())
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
        for (index, sizes) in self.sections.iter_mut().enumerate() {
            sizes.add_gaps(draft, SectionId::new(index));
        }
        let (mut changes, mut moved) = (Vec::new(), Vec::new());
        for round in 0..MAX_ROUNDS {
            moved.clear();
            moved.extend(
                self.sections
                    .iter_mut()
                    .zip(&draft.sections)
                    .map(|(sizes, it)| sizes.add_up(it, &draft.gap_forms)),
            );
            let (locator, is_hasty) = (Locator::new(draft, self), round >= PATIENT_ROUNDS);
            changes.clear();
            for (index, GapSizes { states, before, open, .. }) in self.sections.iter().enumerate() {
                for (nth, &Open { at, reach }) in open.iter().enumerate() {
                    let (at, gap) = (at as usize, &draft.sections[index].gaps[at as usize]);
                    let stays = match moved[index] {
                        true => !is_hasty && reach.is_some_and(|reach| reach.holds(before, at)),
                        // A branch depends only on its own section.
                        false => reach.is_some() || matches!(draft.gap_forms[gap], GapKind::Branch(_)),
                    };
                    if stays {
                        continue;
                    }
                    let wanted = locator.wanted_state(SectionId::new(index), at, is_hasty);
                    let wanted = wanted.map_err(|message| Error::new(gap.site, message))?;
                    changes.extend((wanted != states[at]).then_some((index, at, nth, wanted)));
                }
            }
            if changes.is_empty() {
                return self.check_sizes(draft);
            }
            for changes in changes.chunk_by(|one, other| one.0 == other.0) {
                let (id, sizes) = (SectionId::new(changes[0].0), &mut self.sections[changes[0].0]);
                for &(_, at, nth, state) in changes {
                    sizes.open[nth] = sizes.set_state(draft, id, at, state).unwrap_or(Open::CLOSED);
                }
                sizes.open.retain(|open| open.at != Open::CLOSED.at);
            }
        }
        let (index, at, ..) = changes[0];
        Err(Error::new(
            draft.sections[index].gaps[at].site,
            "the size of this depends on itself, and never settles",
        ))
    }

    fn check_sizes(&self, draft: &Draft) -> Result<(), Error> {
        let (mut stored, most) =
            (0_u64, u64::MAX >> (64 - draft.isa.description.pointer.bits().clamp(32, 63)));
        for (index, section) in draft.sections.iter().enumerate() {
            let (id, size) = (SectionId::new(index), self.size(draft, SectionId::new(index)));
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

impl Open {
    const CLOSED: Open = Open { at: u32::MAX, reach: None };
}

impl Reach {
    #[inline]
    fn new(draft: &Draft, id: SectionId, gap: &Gap, slot: Slot) -> Option<Reach> {
        let value = draft.gap_forms.value(gap);
        let target = draft.local_place(id, value)?;
        let origin = i64::from(gap.offset) + i64::from(slot.plain_origin?);
        let distance = value.addend.wrapping_add(i64::from(target.bytes) - origin);
        let biased_distance = distance.wrapping_add_unsigned(slot.field.sign).try_into().ok()?;
        let stored = NonZeroU32::new(slot.field.stored.try_into().ok()?)?;
        Some(Reach { target: target.gaps, biased_distance, stored })
    }

    /// Whether the label is too far even while the gaps on the way, which can only make it further, are empty.
    #[inline]
    fn never_holds(self, at: usize) -> bool {
        match self.target as usize > at {
            true => i64::from(self.biased_distance) > self.stored.get().into(),
            false => self.biased_distance < 0,
        }
    }

    /// The branch is the gap at position `at`.
    #[inline]
    fn holds(self, before: &[u64], at: usize) -> bool {
        let gaps_between = before[self.target as usize].wrapping_sub(before[at]);
        gaps_between.wrapping_add_signed(self.biased_distance.into()) & !u64::from(self.stored.get()) == 0
    }
}

impl GapSizes {
    /// Takes in the gaps that the section has got since the last time.
    fn add_gaps(&mut self, draft: &Draft, id: SectionId) {
        let (known, count) = (self.states.len(), draft.sections[id.index()].gaps.len());
        self.is_stale = self.before.len() != count + 1;
        self.states.resize(count, 0);
        self.lengths.resize(count, 0);
        self.open.reserve(count - known);
        for at in known..count {
            let mut open = self.set_state(draft, id, at, 0);
            while open.is_some_and(|open| open.reach.is_some_and(|reach| reach.never_holds(at))) {
                open = self.set_state(draft, id, at, self.states[at] + 1);
            }
            self.open.extend(open);
        }
    }

    /// It gives nothing if that is the gap's last state.
    #[inline(always)]
    fn set_state(&mut self, draft: &Draft, id: SectionId, at: usize, state: u64) -> Option<Open> {
        let gap = &draft.sections[id.index()].gaps[at];
        (self.states[at], self.is_stale) = (state, true);
        match draft.gap_forms[gap] {
            GapKind::Align(_) => None,
            GapKind::Branch(ref choices) => {
                let slot = choices[state as usize].slot;
                self.lengths[at] = slot.length;
                (state as usize + 1 < choices.len())
                    .then(|| Open { at: at as u32, reach: Reach::new(draft, id, gap, slot) })
            }
            _ => Some(Open { at: at as u32, reach: None }),
        }
    }

    /// Says whether anything may have moved.
    fn add_up(&mut self, section: &Section, forms: &GapForms) -> bool {
        if !std::mem::take(&mut self.is_stale) {
            return false;
        }
        self.before.resize(section.gaps.len() + 1, 0);
        let mut total = 0_u64;
        for (at, (before, &length)) in self.before[1..].iter_mut().zip(&self.lengths).enumerate() {
            let size = if length > 0 {
                length.into()
            } else {
                size_after(total, &section.gaps[at], forms, self.states[at])
            };
            total = total.saturating_add(size);
            *before = total;
        }
        true
    }
}

/// The size of a gap that is no branch, where those before it take `total` bytes.
fn size_after(total: u64, gap: &Gap, forms: &GapForms, state: u64) -> u64 {
    let address = total.saturating_add(gap.offset.into());
    match forms[gap] {
        GapKind::Align(Alignment { log2, most, .. }) => Some(address.wrapping_neg() & ((1 << log2) - 1))
            .filter(|&it| most.is_none_or(|most| it <= most.into()))
            .unwrap_or(0),
        GapKind::Origin { .. } => state.saturating_sub(address),
        GapKind::Leb128 { .. } | GapKind::Fill(..) => state,
        GapKind::Branch(_) => unreachable!("a branch has bits, and so a length"),
    }
}

impl Locator<'_, '_> {
    fn wanted_state(&self, id: SectionId, at: usize, is_hasty: bool) -> Result<u64, String> {
        let section = &self.draft.sections[id.index()];
        let gap = &section.gaps[at];
        let (address, size, state) = self.layout.gap(id, at, gap);
        let value = self.draft.gap_forms.value(gap);
        Ok(match self.draft.gap_forms[gap] {
            GapKind::Align(_) => 0,
            GapKind::Branch(ref choices) => {
                let first = if is_hasty { choices.len() - 1 } else { state };
                self.choose(
                    choices,
                    first,
                    Location { base: Base::Section(id), offset: address as i64 },
                    value,
                )? as u64
            }
            GapKind::Leb128 { is_signed } => size.max(leb128(self.number(value)?, is_signed).len() as u64),
            // A count may be negative while the sizes that it depends on are still too small.
            GapKind::Fill(_, length) => {
                self.number(value)?.max(0).unsigned_abs().saturating_mul(length.into())
            }
            GapKind::Origin { .. } => match self.terms(value)? {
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
            let (field, fixup) = (choice.slot.field, fixup(choice).filter(|it| !it.by_linker)?);
            let distance = place.offset.wrapping_sub(branch.offset).wrapping_sub(choice.slot.origin(fixup)?);
            field.store_resolved(isa, isa.call(&fixup.value, distance)?, true)
        };
        Ok((first..last).find(|&position| reaches(&choices[position]).is_some()).unwrap_or(last))
    }
}
