//! Lays out the spill slots. Webs whose lives don't overlap share one, and the busiest come first, where offsets
//! are shortest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::Bank;
use super::moves::Location;
use super::webs::Webs;
use crate::regalloc::problem::Width;
use crate::regalloc::solution::Point;

/// Accesses for each unit of a slot are compared in fixed point, with this many steps to one.
const DENSITY_SCALE: usize = 16;

#[derive(Default)]
pub struct Slots {
    indices: FxHashMap<Location, usize>,
    ranges: Vec<SpillRange>,
    slots: Vec<Slot>,
}

struct Slot {
    units: usize,
    accesses: usize,
    offset: usize,
}

/// The stretch of the function in which one web, or one temporary of a parallel move, needs a slot.
struct SpillRange {
    span: (u32, u32),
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
        for (location, point) in accesses.filter(|(location, _)| location.as_register().is_none()) {
            let index = *self.indices.entry(location).or_insert_with(|| {
                let web = location.as_web().map(|web| (webs.list[web].hull(), webs.list[web].width));
                let (span, width) = web.unwrap_or(((0, u32::MAX), bank.problem.widest(bank.id)));
                self.ranges.push(SpillRange { span, width, accesses: 0, slot: 0 });
                self.ranges.len() - 1
            });
            // An edge may fill a slot before or after all of its web's own ranges.
            let SpillRange { span, accesses, .. } = &mut self.ranges[index];
            *span = (span.0.min(2 * point.inst()), span.1.max(2 * point.inst() + 2));
            *accesses += 1;
        }
        self.share();
        self.order(used);
    }

    /// The offset of a location's slot, in units, and the width of what it holds.
    pub fn place(&self, location: Location) -> (usize, Width) {
        let range = &self.ranges[self.indices[&location]];
        (self.slots[range.slot].offset, range.width)
    }

    fn share(&mut self) {
        self.slots.clear();
        let mut waiting: Vec<&mut SpillRange> = self.ranges.iter_mut().collect();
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
