//! Turns the tests of an immediate into one table, as far as they ask only how many bits it needs.

use std::ops::RangeInclusive;

use super::format::{MAGNITUDES, NumberTest, Ways};

impl NumberTest {
    #[inline]
    pub fn holds(&self, number: i64) -> bool {
        let biased = self.biased(number);
        (biased <= self.most) & (biased & self.zeros == 0)
    }

    #[inline]
    fn biased(&self, number: i64) -> u64 {
        (number << self.unused >> self.unused).wrapping_add(self.bias) as u64
    }

    /// The ways that it leaves for all numbers of a magnitude, if those are the same.
    fn ways_at(&self, magnitude: u32) -> Option<Ways> {
        let (bits, kept) = (magnitude / 2, i64::BITS - u32::from(self.unused));
        let numbers = match bits {
            _ if bits <= kept => numbers_of(magnitude),
            // The bits that are kept may be anything. No operand of a type with so few bits gets here, so the plan will do.
            _ => return Some(0),
        };
        let (low, high) = (self.biased(*numbers.start()), self.biased(*numbers.end()));
        // Without a wrap between the two, every other lies between them, and has the high bits that they share.
        (low <= high).then_some(())?;
        let (most, varying) =
            (self.most.min(!self.zeros), u64::MAX.unbounded_shr((low ^ high).leading_zeros()));
        match () {
            () if low > most => Some(self.others),
            () if high <= most && (high | varying) & self.zeros == 0 => Some(Ways::MAX),
            () => None,
        }
    }
}

fn numbers_of(magnitude: u32) -> RangeInclusive<i64> {
    let most = i64::MAX >> (i64::BITS - 1 - magnitude / 2);
    let least = most - most / 2;
    if magnitude.is_multiple_of(2) { least..=most } else { !most..=!least }
}

/// Takes those tests of the immediate at `position` that its magnitude decides, and gives the ways that each magnitude leaves.
pub fn tabulate(tests: &mut Vec<NumberTest>, position: u8) -> Vec<Ways> {
    let mut table = vec![Ways::MAX; MAGNITUDES as usize];
    tests.retain(|test| {
        let own =
            (0..MAGNITUDES).map(|magnitude| test.ways_at(magnitude).filter(|_| test.position == position));
        let Some(own) = own.collect::<Option<Vec<Ways>>>() else { return true };
        table.iter_mut().zip(own).for_each(|(ways, own)| *ways &= own);
        false
    });
    table
}

#[cfg(test)]
mod tests {
    use super::super::format::magnitude;
    use super::*;

    #[test]
    fn the_magnitudes_part_the_numbers() {
        let mut ranges = Vec::from_iter((0..MAGNITUDES).map(numbers_of));
        for (own, range) in (0..).zip(&ranges) {
            assert_eq!([magnitude(*range.start()), magnitude(*range.end())], [own; 2]);
        }
        ranges.sort_by_key(|range| *range.start());
        assert!(ranges.windows(2).all(|pair| pair[0].end() + 1 == *pair[1].start()));
        assert_eq!((*ranges[0].start(), *ranges[ranges.len() - 1].end()), (i64::MIN, i64::MAX));
    }

    #[test]
    fn a_table_agrees_with_the_test_that_it_replaces() {
        let mut replaced = 0;
        for (unused, bias) in [0, 56].into_iter().flat_map(|it| [0, -1, 3, 8, 128].map(|bias| (it, bias))) {
            for (most, zeros) in
                [(0, 0), (15, 0), (100, 0), (255, 0), (!1, 0), (!0, !255), (!0, !252), (!0, 0)]
            {
                let test = NumberTest { position: 1, unused, bias, most, zeros, others: 1 };
                let mut left = vec![test];
                let table = tabulate(&mut left, 1);
                replaced += usize::from(left.is_empty());
                for number in (-600..600).chain([i64::MIN, i64::MAX]).filter(|_| left.is_empty()) {
                    let (ways, wanted) =
                        (table[magnitude(number) as usize], if test.holds(number) { !0 } else { 1 });
                    let is_wider = unused > 0 && !(-256..256).contains(&number);
                    assert_eq!(
                        ways,
                        if is_wider { 0 } else { wanted },
                        "{number} {unused} {bias} {most} {zeros}"
                    );
                }
            }
        }
        assert!(replaced >= 10, "{replaced}");
    }
}
