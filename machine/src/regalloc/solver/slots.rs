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

#[derive(Default)]
pub struct Slots {
    indices: FxHashMap<Location, usize>,
    tenants: Vec<Tenant>,
    /// For each slot, its size and how often it is named; and in the end its offset in place of that.
    slots: Vec<(usize, usize)>,
}

struct Tenant {
    span: (u32, u32),
    width: Width,
    accesses: usize,
    slot: usize,
}

impl Slots {
    /// Adds to the `used` units of the frame.
    pub(super) fn pack(
        &mut self,
        bank: Bank,
        webs: &Webs,
        accesses: impl Iterator<Item = (Location, Point)>,
        used: &mut usize,
    ) {
        self.indices = FxHashMap::default();
        self.tenants.clear();
        for (location, point) in accesses.filter(|(location, _)| location.as_register().is_none()) {
            let index = *self.indices.entry(location).or_insert_with(|| {
                let web = location.as_web().map(|web| (webs.list[web].hull(), webs.list[web].width));
                let (span, width) = web.unwrap_or(((0, u32::MAX), bank.problem.widest(bank.id)));
                self.tenants.push(Tenant { span, width, accesses: 0, slot: 0 });
                self.tenants.len() - 1
            });
            // An edge may fill a slot before or after all of its web's own ranges.
            let Tenant { span, accesses, .. } = &mut self.tenants[index];
            *span = (span.0.min(2 * point.inst()), span.1.max(2 * point.inst() + 2));
            *accesses += 1;
        }
        self.share();
        self.order(used);
    }

    /// In units, with the width of what it holds.
    pub fn place(&self, location: Location) -> (usize, Width) {
        let tenant = &self.tenants[self.indices[&location]];
        (self.slots[tenant.slot].1, tenant.width)
    }

    fn share(&mut self) {
        self.slots.clear();
        let mut waiting: Vec<&mut Tenant> = self.tenants.iter_mut().collect();
        waiting.sort_by_key(|tenant| (tenant.width.units(), tenant.span));
        for alike in waiting.chunk_by_mut(|a, b| a.width.units() == b.width.units()) {
            let mut ends: BinaryHeap<Reverse<(u32, usize)>> = BinaryHeap::new();
            for tenant in alike {
                tenant.slot = self.slots.len();
                match ends.peek() {
                    Some(&Reverse((end, slot))) if end <= tenant.span.0 => {
                        (tenant.slot, _) = (slot, ends.pop())
                    }
                    _ => self.slots.push((tenant.width.units(), 0)),
                }
                self.slots[tenant.slot].1 += tenant.accesses;
                ends.push(Reverse((tenant.span.1, tenant.slot)));
            }
        }
    }

    fn order(&mut self, used: &mut usize) {
        let mut waiting: Vec<&mut (usize, usize)> = self.slots.iter_mut().collect();
        waiting.sort_by_key(|(units, accesses)| Reverse(16 * accesses / units));
        // What aligning a slot skips is kept for a smaller one.
        let mut gaps: Vec<usize> = Vec::new();
        for (units, offset) in waiting {
            *offset = gaps.pop_if(|_| *units == 1).unwrap_or_else(|| {
                let start = used.next_multiple_of(*units);
                gaps.extend(*used..start);
                *used = start + *units;
                start
            });
        }
    }
}
