//! Tests eight bytes of text at once. A loop over them would end at a length that the processor can't predict.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = 0x80 * ONES;

/// How many of the first bytes lie between `low` and `high`, which are ASCII.
#[inline(always)]
pub(crate) fn leading_between(bytes: [u8; 8], low: u8, high: u8) -> usize {
    let all = u64::from_le_bytes(bytes);
    // Adding to seven bits never carries into the next byte, and the eighth bit of the sum is the comparison.
    let at_least = |bound: u8| (all & !HIGH_BITS) + u64::from(0x80 - bound) * ONES;
    let outside = (!at_least(low) | at_least(high + 1) | all) & HIGH_BITS;
    outside.trailing_zeros() as usize / 8
}

/// The number that the first `count` bytes spell. They are digits, and there is at least one.
#[inline(always)]
pub(crate) fn decimal(bytes: [u8; 8], count: usize) -> u64 {
    // Each step joins neighbours, of which the lower is the more significant.
    let digits = (u64::from_le_bytes(bytes) << (64 - 8 * count)) & (0x0f * ONES);
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

#[cfg(test)]
mod tests {
    use super::{decimal, leading_between};

    #[test]
    fn a_run_ends_at_the_first_byte_outside_the_range() {
        for (position, byte) in (0..8).flat_map(|position| (0..=u8::MAX).map(move |byte| (position, byte))) {
            let mut bytes = *b"azazazaz";
            bytes[position] = byte;
            let length = if byte.is_ascii_lowercase() { 8 } else { position };
            assert_eq!(leading_between(bytes, b'a', b'z'), length, "{bytes:?}");
        }
    }

    #[test]
    fn digits_are_read_whatever_follows_them() {
        for text in ["99999999", "12345678", "00000000", "90817263"] {
            for count in 1..=8 {
                let mut bytes = [0xff; 8];
                bytes[..count].copy_from_slice(&text.as_bytes()[..count]);
                assert_eq!(Ok(decimal(bytes, count)), text[..count].parse());
            }
        }
    }
}
