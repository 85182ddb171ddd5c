//! Hands out spill slots as the walk goes, and takes them back once nothing can read them.

use crate::flow::{BlockNumber, Cfg};
use crate::refill;

/// A slot has a power of two of units, and fewer than 256.
const SIZES: usize = 8;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Slots {
    /// The units that have been handed out at some time.
    size: u32,
    /// The free slots of each size.
    free: [Vec<u32>; SIZES],
    /// For each block, the last one from which edges can lead back to it, or else itself.
    loop_ends: Vec<BlockNumber>,
    /// For each block, the first of the leases that end with it.
    first_leases: Vec<u32>,
    leases: Vec<Lease>,
}

struct Lease {
    slot: u32,
    units: u8,
    next: u32,
}

impl Slots {
    pub fn start_function(&mut self, cfg: &Cfg) {
        self.size = 0;
        self.free.iter_mut().for_each(Vec::clear);
        self.leases.clear();
        refill(&mut self.first_leases, cfg.block_count(), NONE);
        self.loop_ends.clear();
        // Back edges that overlap count as one loop.
        let mut end = BlockNumber(0);
        for block in cfg.blocks() {
            end = end.max(block).max(cfg.predecessors(block).last().copied().unwrap_or(block));
            if end == block {
                self.loop_ends.resize(block.index() + 1, end);
            }
        }
    }

    pub fn size(&self) -> usize {
        self.size as usize
    }

    #[inline]
    pub fn take(&mut self, units: usize) -> u32 {
        self.free[units.ilog2() as usize].pop().unwrap_or_else(|| {
            let slot = self.size.next_multiple_of(units as u32);
            self.size = slot + units as u32;
            slot
        })
    }

    /// A slot that is read in `last`, and in no later block.
    #[inline]
    pub fn take_until(&mut self, units: usize, last: BlockNumber) -> u32 {
        let (slot, first) = (self.take(units), &mut self.first_leases[self.loop_ends[last.index()].index()]);
        let next = std::mem::replace(first, self.leases.len() as u32);
        self.leases.push(Lease { slot, units: units as u8, next });
        slot
    }

    #[inline]
    pub fn free(&mut self, slot: u32, units: usize) {
        self.free[units.ilog2() as usize].push(slot);
    }

    #[inline]
    pub fn end_block(&mut self, block: BlockNumber) {
        let mut at = self.first_leases[block.index()];
        while let Some(&Lease { slot, units, next }) = self.leases.get(at as usize) {
            self.free(slot, units.into());
            at = next;
        }
    }
}
