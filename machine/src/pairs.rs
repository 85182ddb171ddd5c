//! The numbers of the registers in a bank that has pairs.
//!
//! The single registers come first. The halves of a pair are `2k` and `2k + 1`, and the pair itself is `32 + 2k`. So a
//! few shifts find all that overlaps a set of registers.

use crate::register::Mask;

pub const FIRST_PAIR: u8 = dag_core::description::MAX_HALVES as u8;
pub const SINGLES: Mask = (1 << FIRST_PAIR) - 1;
pub const PAIRS: Mask = LOW_HALVES << FIRST_PAIR;
const LOW_HALVES: Mask = SINGLES / 3;

/// The registers of one kind.
#[inline]
pub fn of_kind(are_pairs: bool) -> Mask {
    if are_pairs { PAIRS } else { SINGLES }
}

/// One half of each of the pairs. The low half is 0.
#[inline]
pub fn halves(pairs: Mask, half: u8) -> Mask {
    (pairs & PAIRS) >> FIRST_PAIR << half
}

/// The pairs that have one of the singles as that half.
#[inline]
pub fn having(singles: Mask, half: u8) -> Mask {
    (singles >> half & LOW_HALVES) << FIRST_PAIR
}

/// The singles that the registers are made of.
#[inline]
pub fn units(registers: Mask) -> Mask {
    registers & SINGLES | halves(registers, 0) | halves(registers, 1)
}

/// The registers that share a bit with one of these.
#[inline]
pub fn overlapping(registers: Mask) -> Mask {
    let units = units(registers);
    units | having(units, 0) | having(units, 1)
}

/// The registers that lie wholly within these.
pub fn covered(registers: Mask) -> Mask {
    let units = units(registers);
    units | having(units, 0) & having(units, 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_overlaps_its_pair_but_not_the_other_half() {
        let (low, high, pair) = (1 << 30, 1 << 31, 1 << 62);
        assert_eq!(overlapping(high), high | pair);
        assert_eq!(overlapping(pair), low | high | pair);
        assert_eq!((covered(high), covered(low | high)), (high, low | high | pair));
    }
}
