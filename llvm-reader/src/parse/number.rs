//! Integer and floating-point literals.

use super::Parser;
use super::symbols::Scope;
use crate::error::Fallible;
use crate::ir::pool::append;
use crate::{FloatKind, Type, TypeKind, ValueKind};
use smallvec::{SmallVec, smallvec};

/// The low `bits` of `value` as a signed number; all of it when `bits` is over 64.
#[inline]
pub(super) fn sign_extend(value: i64, bits: u32) -> i64 {
    let spare = 64u32.saturating_sub(bits);
    value << spare >> spare
}

impl<'src, S: Scope<'src>> Parser<'_, 'src, S> {
    /// An integer too large for its type wraps round, as it does in LLVM.
    #[inline]
    pub(super) fn number(&mut self, ty: Type) -> Fallible<ValueKind> {
        let negative = self.peek() == b'-';
        if ty.is_int()
            && let Some((magnitude, end)) = self.digits_at(self.at + usize::from(negative))
            && let Ok(magnitude) = i64::try_from(magnitude)
        {
            self.advance_to(end);
            return Ok(ValueKind::Int(sign_extend(
                if negative { -magnitude } else { magnitude },
                ty.payload(),
            )));
        }
        match ty.kind() {
            TypeKind::Int(bits) => self.long_integer(bits),
            TypeKind::Float(kind) => self.float(kind),
            _ => {
                Err(self
                    .token_error(self.at, &format!("is not a value of type `{}`", self.types.display(ty))))
            }
        }
    }

    fn long_integer(&mut self, bits: u32) -> Fallible<ValueKind> {
        let word = self.word();
        let (radix, digits) = match word {
            [b'u' | b's', b'0', b'x', digits @ ..] => (16, digits),
            [b'-', digits @ ..] | digits => (10, digits),
        };
        let value_of = |digit: u8| char::from(digit).to_digit(radix).map(u64::from);
        if digits.is_empty() || digits.iter().any(|&digit| value_of(digit).is_none()) {
            return Err(self.expected("an integer"));
        }
        let mut words: SmallVec<[u64; 4]> = smallvec![0; bits.div_ceil(64) as usize];
        for chunk in digits.chunks(15) {
            let value = chunk
                .iter()
                .filter_map(|&digit| value_of(digit))
                .fold(0, |sum, digit| sum * u64::from(radix) + digit);
            multiply_add(&mut words, u64::from(radix).pow(chunk.len() as u32), value);
        }
        if word[0] == b'-' {
            words.iter_mut().for_each(|word| *word = !*word);
            multiply_add(&mut words, 1, 1);
        } else if word[0] == b's' {
            // The highest bit that is set counts as the sign.
            for word in words.iter_mut().rev() {
                let found = *word != 0;
                *word |= !u64::MAX.checked_shr(word.leading_zeros()).unwrap_or(0);
                if found {
                    break;
                }
            }
            if digits.iter().all(|&digit| digit == b'0') {
                words.fill(0);
            }
        }
        self.take(word);
        let (top, top_bits) = (words.len() - 1, (bits - 1) % 64 + 1);
        words[top] = sign_extend(words[top] as i64, top_bits) as u64;
        let low = words[0] as i64;
        if words[1..].iter().all(|&word| word as i64 == low >> 63) {
            return Ok(ValueKind::Int(low));
        }
        words[top] &= u64::MAX >> (64 - top_bits);
        Ok(ValueKind::Wide(append(&mut self.pool.words, words)))
    }

    fn float(&mut self, kind: FloatKind) -> Fallible<ValueKind> {
        let start = self.at;
        let mut end = start;
        while matches!(self.byte(end), b'+' | b'-' | b'.') || self.byte(end).is_ascii_alphanumeric() {
            end += 1;
        }
        let text = &self.source[start..end];
        self.advance_to(end);
        let hex = |prefix: &str, lengths: std::ops::RangeInclusive<usize>| {
            let digits = text
                .strip_prefix(prefix)
                .filter(|digits| lengths.contains(&digits.len()) && !digits.starts_with('+'));
            u128::from_str_radix(digits?, 16).ok()
        };
        let decimal = || text.parse::<f64>().ok().filter(|_| text.contains('.')).map(f64::to_bits);
        let double = || hex("0x", 1..=16).map(|bits| bits as u64).or_else(decimal);
        let short = |prefix, exponent_bits, fraction_bits| {
            hex(prefix, 1..=4).or_else(|| narrow(double()?, exponent_bits, fraction_bits).map(u128::from))
        };
        let (bits, spelling) = match kind {
            FloatKind::Half => (short("0xH", 5, 10), "its bits as `0xH3C00`"),
            FloatKind::BFloat => (short("0xR", 8, 7), "its bits as `0xR3F80`"),
            FloatKind::Float => (
                double().and_then(|bits| narrow(bits, 8, 23)).map(u128::from),
                "an exact value, as `1.5` or as the bits of the equal `double`",
            ),
            FloatKind::Double => {
                (double().map(u128::from), "it with a point, as `1.0`, or its bits as `0x3FF0000000000000`")
            }
            FloatKind::X86Fp80 => (hex("0xK", 20..=20), "its bits as `0xK` and 20 hexadecimal digits"),
            // These two are written with the low word first.
            FloatKind::Fp128 => (
                hex("0xL", 32..=32).map(|bits| bits.rotate_left(64)),
                "its bits as `0xL` and 32 hexadecimal digits",
            ),
            FloatKind::PpcFp128 => (
                // Its first double comes first in memory, in either byte order.
                hex("0xM", 32..=32)
                    .map(|bits| bits.rotate_left(if self.types.layout.big_endian { 0 } else { 64 })),
                "its bits as `0xM` and 32 hexadecimal digits",
            ),
        };
        let bits = bits.ok_or_else(|| {
            self.error_from(start, format!("this is not a value of type `{}`", kind.name()))
                .help(format!("write {spelling}"))
        })?;
        Ok(self.float_bits(kind, bits))
    }

    pub(super) fn float_bits(&mut self, kind: FloatKind, bits: u128) -> ValueKind {
        if kind.bits() <= 64 {
            ValueKind::Float(bits as u64)
        } else {
            ValueKind::Wide(append(&mut self.pool.words, [bits as u64, (bits >> 64) as u64]))
        }
    }
}

fn multiply_add(words: &mut [u64], factor: u64, mut carry: u64) {
    for word in words {
        (*word, carry) = word.carrying_mul(factor, carry);
    }
}

/// The bits of a `double` in a narrower format, if nothing is lost.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i32, double & ((1 << 52) - 1));
    let all_ones = (1 << exponent_bits) - 1;
    let dropped = 52 - fraction_bits;
    let (exponent, fraction, dropped) = match (exponent, exponent - 1023 + all_ones / 2) {
        (0x7ff, _) => (all_ones, fraction, dropped),
        (0, _) => return (fraction == 0).then_some(double >> 63 << (exponent_bits + fraction_bits)),
        (_, rebased) if rebased >= all_ones => return None,
        (_, rebased @ 1..) => (rebased, fraction, dropped),
        (_, rebased) => (0, fraction | 1 << 52, dropped + (1 - rebased) as u32),
    };
    (fraction.trailing_zeros() >= dropped)
        .then(|| (double >> 63 << exponent_bits | exponent as u64) << fraction_bits | fraction >> dropped)
}
