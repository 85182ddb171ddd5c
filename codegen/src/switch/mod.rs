//! Plans a `switch`: groups its cases into ranges, jump tables and bit tests, and arranges those in a
//! search tree that is balanced by weight. A plan names no operation and no machine block.

mod cluster;
mod search;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::cluster::Cluster;

/// A destination of the switch, as its owner numbers them.
pub type Destination = u32;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub value: i128,
    pub destination: Destination,
    pub weight: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// The least and the greatest value that can occur.
    pub bounds: (i128, i128),
    /// Absent if it is unreachable.
    pub default: Option<Destination>,
    pub default_weight: u32,
    /// The bits in the mask of a bit test, at most 64.
    pub mask_bits: u32,
    pub tables: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Step(u32),
    Leave(Destination),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    Equal(i128),
    Below(i128),
    Above(i128),
    /// Inclusive.
    Within(i128, i128),
    /// Bit `value - base` of the mask, which is known to exist, is set.
    Bit {
        base: i128,
        mask: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Branch {
        test: Test,
        then: Next,
        otherwise: Next,
        weights: [u64; 2],
    },
    /// Jumps to entry `value - base`, which is known to exist, of these `Plan::entries`.
    Table {
        base: i128,
        entries: Range<usize>,
    },
}

/// Reused from one switch to the next.
#[derive(Default)]
pub struct Plan {
    /// Each has one predecessor, which comes before it.
    pub steps: Vec<Step>,
    pub entries: Vec<Destination>,
    ranges: Vec<Cluster>,
    clusters: Vec<Cluster>,
}

impl Plan {
    /// Gives where to start: step 0, or the only destination. `cases` are distinct and ascending, and there
    /// is a default if there are none.
    pub fn make(&mut self, switch: &Switch, cases: impl Iterator<Item = Case>) -> Next {
        self.steps.clear();
        self.entries.clear();
        let default_weight = cluster::merge_ranges(switch, cases, &mut self.ranges);
        cluster::group(switch, &self.ranges, &mut self.clusters);
        self.search(switch, default_weight)
    }
}
