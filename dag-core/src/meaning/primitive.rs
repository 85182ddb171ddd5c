//! The total functions on bit-vectors that every meaning is made of.

use super::FloatPrimitive;
use crate::ty::{low_mask, sign_extend};

/// Division by zero and long shifts give what they do in SMT-LIB. A test gives one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    MulHighUnsigned,
    MulHighSigned,
    UDiv,
    URem,
    SDiv,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    Srl,
    Sra,
    Eq,
    Ult,
    Slt,
    Not,
    Popcount,
    LeadingZeros,
    TrailingZeros,
    Reverse,
    /// As many bits as the result has, from this one up.
    Extract(u8),
    ZeroExtend,
    SignExtend,
    /// The low part, then the high part.
    Concat,
    /// A one-bit test, then the values for 1 and for 0.
    If,
    Float(FloatPrimitive),
    /// Any value, but the same one for the same operands and number. The concrete domain gives 0.
    Choice(u8),
}

impl Primitive {
    /// The result of `width` bits, where the first operand has `from`.
    #[inline]
    pub fn evaluate(self, width: u32, from: u32, a: u128, b: u128, c: u128) -> u128 {
        use Primitive::*;
        let result = match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            MulHighUnsigned => high_product(a, b, width),
            MulHighSigned => {
                let correction = |x: u128, y: u128| if x >> (width - 1) == 1 { y } else { 0 };
                high_product(a, b, width).wrapping_sub(correction(a, b)).wrapping_sub(correction(b, a))
            }
            UDiv => a.checked_div(b).unwrap_or(u128::MAX),
            URem => a.checked_rem(b).unwrap_or(a),
            SDiv if b == 0 && sign_extend(a, width) < 0 => 1,
            SDiv if b == 0 => u128::MAX,
            SDiv => sign_extend(a, width).wrapping_div(sign_extend(b, width)) as u128,
            SRem if b == 0 => a,
            SRem => sign_extend(a, width).wrapping_rem(sign_extend(b, width)) as u128,
            And => return a & b,
            Or => return a | b,
            Xor => return a ^ b,
            Shl | Srl if b >= width as u128 => 0,
            Shl => a << b,
            Srl => return a >> b,
            Sra => (sign_extend(a, width) >> if b < 127 { b } else { 127 }) as u128,
            Eq => return (a == b) as u128,
            Ult => return (a < b) as u128,
            Slt => return (sign_extend(a, from) < sign_extend(b, from)) as u128,
            Not => !a,
            Popcount => a.count_ones().into(),
            LeadingZeros => (a.leading_zeros() - (128 - width)).into(),
            TrailingZeros => a.trailing_zeros().min(width).into(),
            Reverse => a.reverse_bits() >> (128 - width),
            Extract(low) => a >> low,
            ZeroExtend => return a,
            SignExtend => sign_extend(a, from) as u128,
            Concat => return a | b << from,
            If => return if a != 0 { b } else { c },
            Float(primitive) => primitive.evaluate(width, from, [a, b, c]),
            Choice(_) => 0,
        };
        result & low_mask(width)
    }
}

fn high_product(a: u128, b: u128, width: u32) -> u128 {
    if width <= 64 {
        return (a * b) >> width;
    }
    let (low, high) = a.carrying_mul(b, 0);
    if width == 128 { high } else { high << (128 - width) | low >> width }
}
