//! Lays out the spill slots. Webs whose lives don't overlap share one, and the busiest come first, where offsets
//! are shortest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::moves::Location;
use super::occupancy::Occupancy;
use super::webs::Webs;
use super::{Bank, Mask, first};
use crate::regalloc::problem::Width;
use crate::regalloc::solution::Point;

/// Accesses for each unit of a slot are compared in fixed point, with this many steps to one.
const DENSITY_SCALE: usize = 16;
/// So many spills make a small frame however they are laid out.
const FEW: usize = 8;
const NO_SLOT: usize = usize::MAX;

#[derive(Default)]
pub struct Slots {
    indices: FxHashMap<Location, usize>,
    ranges: Vec<SpillRange>,
    slots: Vec<Slot>,
    /// Each access, as an index into `ranges` and an instruction.
    accesses: Vec<(usize, u32)>,
    occupancy: Occupancy,
}

struct Slot {
    units: usize,
    accesses: usize,
    offset: usize,
}

/// The stretch of the function in which one web, or one temporary of a parallel move, needs a slot.
struct SpillRange {
    span: (u32, u32),
    web: Option<usize>,
    width: Width,
    accesses: usize,
    slot: usize,
}

impl Slots {
    /// Gives a slot to each location that is accessed, and adds them to the `used` units of the spill area.
    pub(super) fn pack(
        &mut self,
        bank: Bank,
        webs: &Webs,
        accesses: impl Iterator<Item = (Location, Point)>,
        used: &mut usize,
    ) {
        self.indices = FxHashMap::default();
        self.ranges.clear();
        self.accesses.clear();
        for (location, point) in accesses.filter(|(location, _)| location.as_register().is_none()) {
            let index = *self.indices.entry(location).or_insert_with(|| {
                let web = location.as_web().map(|web| (webs.list[web].hull(), webs.list[web].width));
                let (span, width) = web.unwrap_or(((0, u32::MAX), bank.problem.widest(bank.id)));
                self.ranges.push(SpillRange {
                    span,
                    web: location.as_web(),
                    width,
                    accesses: 0,
                    slot: NO_SLOT,
                });
                self.ranges.len() - 1
            });
            // An edge may fill a slot before or after all of its web's own ranges.
            let SpillRange { span, accesses, .. } = &mut self.ranges[index];
            *span = (span.0.min(2 * point.inst()), span.1.max(2 * point.inst() + 2));
            *accesses += 1;
            self.accesses.push((index, point.inst()));
        }
        self.slots.clear();
        if self.ranges.len() > FEW {
            self.interleave(bank, webs);
        }
        self.share();
        self.order(used);
    }

    /// The offset of a location's slot, in units, and the width of what it holds.
    pub fn place(&self, location: Location) -> (usize, Width) {
        let range = &self.ranges[self.indices[&location]];
        (self.slots[range.slot].offset, range.width)
    }

    /// Fills as many slots as a mask has bits, letting one web use the holes in another's life.
    fn interleave(&mut self, bank: Bank, webs: &Webs) {
        self.occupancy.reset(2 * bank.problem.insts.len());
        self.accesses.sort_unstable();
        for accesses in self.accesses.chunk_by(|a, b| a.0 == b.0) {
            let range = &mut self.ranges[accesses[0].0];
            let (Some(web), units) = (range.web, range.width.units()) else { continue };
            let touched = accesses.iter().map(|&(_, inst)| (2 * inst, 2 * inst + 2));
            let needed = webs.list[web].ranges.iter().copied().chain(touched);
            let alike = self.slots.iter().enumerate().filter(|(_, slot)| slot.units == units);
            let mut free: Mask = alike.fold(0, |mask, (index, _)| mask | 1 << index);
            free = needed
                .clone()
                .fold(free, |free, part| if free == 0 { 0 } else { self.occupancy.free_in(part, free) });
            range.slot = match first(free) {
                Some(slot) => slot.into(),
                None if self.slots.len() == Mask::BITS as usize => continue,
                None => {
                    self.slots.push(Slot { units, accesses: 0, offset: 0 });
                    self.slots.len() - 1
                }
            };
            needed.for_each(|part| self.occupancy.take(part, 1 << range.slot));
            self.slots[range.slot].accesses += range.accesses;
        }
    }

    /// The others share a slot only if one ends before the next starts.
    fn share(&mut self) {
        let mut waiting: Vec<&mut SpillRange> =
            self.ranges.iter_mut().filter(|it| it.slot == NO_SLOT).collect();
        waiting.sort_by_key(|range| (range.width.units(), range.span));
        for alike in waiting.chunk_by_mut(|a, b| a.width.units() == b.width.units()) {
            let mut ends: BinaryHeap<Reverse<(u32, usize)>> = BinaryHeap::new();
            for range in alike {
                range.slot = self.slots.len();
                match ends.peek() {
                    Some(&Reverse((end, slot))) if end <= range.span.0 => {
                        (range.slot, _) = (slot, ends.pop())
                    }
                    _ => self.slots.push(Slot { units: range.width.units(), accesses: 0, offset: 0 }),
                }
                self.slots[range.slot].accesses += range.accesses;
                ends.push(Reverse((range.span.1, range.slot)));
            }
        }
    }

    fn order(&mut self, used: &mut usize) {
        let mut waiting: Vec<&mut Slot> = self.slots.iter_mut().collect();
        waiting.sort_by_key(|slot| Reverse(DENSITY_SCALE * slot.accesses / slot.units));
        // What aligning a slot skips is kept for a smaller one.
        let mut gaps: Vec<usize> = Vec::new();
        for Slot { units, offset, .. } in waiting {
            *offset = gaps.pop_if(|_| *units == 1).unwrap_or_else(|| {
                let start = used.next_multiple_of(*units);
                gaps.extend(*used..start);
                *used = start + *units;
                start
            });
        }
    }
}
