//! Conservative live intervals, as in linear scan, for the values whose exact live sets would cost too much.
//!
//! A value is taken to be live from its definition to its last use in the order of the blocks, and on to the source of
//! any back edge into that stretch. Where it isn't really live, moving it copies junk that nothing reads.

use std::cmp::Reverse;

use crate::flow::{BlockNumber, Cfg};

#[derive(Clone, Copy)]
pub struct Interval {
    /// It dominates every block that the value is really live in, so those all come after it.
    defined_in: BlockNumber,
    pub last: BlockNumber,
}

impl Interval {
    pub fn enters(self, block: BlockNumber) -> bool {
        self.defined_in < block && block <= self.last
    }
}

#[derive(Default)]
pub struct Intervals {
    by_value: Vec<Option<Interval>>,
}

impl Intervals {
    pub fn clear(&mut self) {
        self.by_value.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.by_value.is_empty()
    }

    #[inline]
    pub fn of(&self, value: usize) -> Option<Interval> {
        *self.by_value.get(value)?
    }

    /// Values come in increasing order.
    pub fn add(&mut self, value: usize, defined_in: BlockNumber, last_use: BlockNumber) {
        self.by_value.resize(value, None);
        self.by_value.push(Some(Interval { defined_in, last: last_use }));
    }

    /// Moves the end of each interval down until no edge from beyond it leads back in.
    pub(super) fn extend_over_loops(&mut self, cfg: &Cfg) {
        let mut intervals: Vec<&mut Interval> = self.by_value.iter_mut().flatten().collect();
        intervals.sort_unstable_by_key(|interval| Reverse(interval.defined_in));
        // Among the blocks passed so far, going backwards, those over whose end no back edge leads to another of them.
        let mut ends: Vec<BlockNumber> = Vec::new();
        let mut blocks = cfg.blocks().rev().peekable();
        for interval in intervals {
            while let Some(block) = blocks.next_if(|&block| block > interval.defined_in) {
                ends.push(block);
                let latch = cfg.predecessors(block).iter().copied().max().unwrap_or(block);
                while ends.pop_if(|end| *end < latch).is_some() {}
            }
            interval.last = ends[ends.partition_point(|&end| end >= interval.last) - 1];
        }
    }
}
