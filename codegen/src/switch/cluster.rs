//! Groups neighbouring cases.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Case, Destination, Switch};

const LEAST_TABLE_RANGES: usize = 4;
/// A table has at most this many entries for each range that it replaces.
const ENTRIES_PER_RANGE: u128 = 10;
const MOST_BIT_TESTS: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Cluster {
    pub low: i128,
    pub high: i128,
    pub weight: u64,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Range(Destination),
    /// These stand for several ranges, given by position.
    Table(Range<usize>),
    Bits(Range<usize>),
}

impl Cluster {
    /// Of a range.
    pub fn destination(&self) -> Option<Destination> {
        if let Kind::Range(destination) = self.kind { Some(destination) } else { None }
    }

    fn spanning(ranges: &[Cluster], kind: Kind) -> Cluster {
        let weight = ranges.iter().map(|range| range.weight).sum();
        Cluster { low: ranges[0].low, high: ranges[ranges.len() - 1].high, weight, kind }
    }
}

/// Joins neighbours that have one destination, and gives the weight of the default.
pub(super) fn merge_ranges(
    switch: &Switch,
    cases: impl Iterator<Item = Case>,
    ranges: &mut Vec<Cluster>,
) -> u64 {
    ranges.clear();
    let mut default_weight = switch.default.map_or(0, |_| u64::from(switch.default_weight));
    for Case { value, destination, weight } in cases {
        let weight = u64::from(weight.max(1));
        if Some(destination) == switch.default {
            default_weight += weight;
            continue;
        }
        // Without a default, the values in a gap never occur.
        let continues = |last: &Cluster| last.high + 1 == value || switch.default.is_none();
        match ranges.last_mut() {
            Some(last) if last.destination() == Some(destination) && continues(last) => {
                last.high = value;
                last.weight += weight;
            }
            _ => ranges.push(Cluster { low: value, high: value, weight, kind: Kind::Range(destination) }),
        }
    }
    default_weight
}

pub(super) fn group(switch: &Switch, ranges: &[Cluster], clusters: &mut Vec<Cluster>) {
    clusters.clear();
    let table_ends = if switch.tables { table_ends(ranges) } else { Vec::new() };
    let mut start = 0;
    while start < ranges.len() {
        let table_end = table_ends.get(start).copied().unwrap_or(start);
        let bits_end = start + bit_test_length(&ranges[start..], switch.mask_bits);
        let (end, kind) = if bits_end > start && bits_end >= table_end {
            (bits_end, Kind::Bits(start..bits_end))
        } else if table_end - start >= LEAST_TABLE_RANGES {
            (table_end, Kind::Table(start..table_end))
        } else {
            (start + 1, ranges[start].kind.clone())
        };
        clusters.push(Cluster::spanning(&ranges[start..end], kind));
        start = end;
    }
}

/// For each range, the end of the longest run from it that is dense enough for a table.
///
/// Ranges `i..=j` are dense if `high[j] - k * j < low[i] - k * (i - 1)`. The least left side over each
/// suffix never falls, so a binary search finds the last such `j`.
fn table_ends(ranges: &[Cluster]) -> Vec<usize> {
    if ranges.len() < LEAST_TABLE_RANGES {
        return Vec::new();
    }
    // Gaps are capped, so that the sums can't overflow.
    let too_far = ENTRIES_PER_RANGE * ranges.len() as u128 + 1;
    let mut position = 0;
    let mut previous = ranges[0].low;
    let mut advance = |to: i128| {
        position += to.abs_diff(previous).min(too_far) as i128;
        previous = to;
        position
    };
    let allowance = ENTRIES_PER_RANGE as i128;
    let sides = ranges.iter().zip(0..).map(|(range, index)| {
        (advance(range.low) - allowance * (index - 1), advance(range.high) - allowance * index)
    });
    let (limits, mut least): (Vec<_>, Vec<_>) = sides.unzip();
    for index in (1..least.len()).rev() {
        least[index - 1] = least[index - 1].min(least[index]);
    }
    let end = |(start, limit): (usize, i128)| start + least[start..].partition_point(|&side| side < limit);
    limits.into_iter().enumerate().map(end).collect()
}

/// How many of the first ranges are worth replacing with bit tests.
fn bit_test_length(ranges: &[Cluster], mask_bits: u32) -> usize {
    let mut destinations = SmallVec::<[_; MOST_BIT_TESTS]>::new();
    let mut length = 0;
    for (index, range) in ranges.iter().enumerate() {
        if range.high.abs_diff(ranges[0].low) >= u128::from(mask_bits) {
            break;
        }
        if !destinations.contains(&range.destination()) {
            if destinations.len() == MOST_BIT_TESTS {
                break;
            }
            destinations.push(range.destination());
        }
        // Each destination costs a test, and so does the check of the bounds.
        if index + 1 > 2 * destinations.len() {
            length = index + 1;
        }
    }
    length
}
