//! Bit-vectors of 1 to 128 bits, concrete or symbolic.

use std::fmt::Debug;
use std::ops;

use super::Primitive;
use crate::ty::low_mask;

/// A way to compute with bit-vectors.
pub trait Domain: Copy {
    type Raw: Copy + Debug;

    /// `value` has no bits beyond `width`.
    fn constant(self, width: u32, value: u128) -> Self::Raw;

    fn apply(self, primitive: Primitive, width: u32, operands: &[Bits<Self>]) -> Self::Raw;

    /// The value, if it is a constant.
    fn known(self, raw: Self::Raw) -> Option<u128>;

    #[inline]
    fn bits(self, width: u32, value: u128) -> Bits<Self> {
        Bits { domain: self, width, raw: self.constant(width, value & low_mask(width)) }
    }

    #[inline]
    fn truth(self, value: bool) -> Bits<Self> {
        self.bits(1, value.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concrete;

impl Domain for Concrete {
    type Raw = u128;

    #[inline]
    fn constant(self, _: u32, value: u128) -> u128 {
        value
    }

    #[inline]
    fn apply(self, primitive: Primitive, width: u32, operands: &[Bits<Self>]) -> u128 {
        let operand = |index: usize| operands.get(index).map_or(0, |bits| bits.raw);
        primitive.evaluate(width, operands[0].width, operand(0), operand(1), operand(2))
    }

    fn known(self, raw: u128) -> Option<u128> {
        Some(raw)
    }
}

/// Arithmetic wraps, and `>>` shifts zeros in.
#[derive(Clone, Copy, Debug)]
pub struct Bits<D: Domain> {
    pub domain: D,
    pub width: u32,
    pub raw: D::Raw,
}

macro_rules! operators {
    ($($trait:ident $method:ident $primitive:ident,)*) => {$(
        impl<D: Domain> ops::$trait for Bits<D> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.binary(Primitive::$primitive, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
    Shl shl Shl, Shr shr Srl,
}

impl<D: Domain> ops::Not for Bits<D> {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.unary(Primitive::Not)
    }
}

impl<D: Domain> ops::Neg for Bits<D> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.like(0) - self
    }
}

impl<D: Domain> Bits<D> {
    #[inline]
    pub fn apply(primitive: Primitive, width: u32, operands: &[Self]) -> Self {
        let domain = operands[0].domain;
        Bits { domain, width, raw: domain.apply(primitive, width, operands) }
    }

    #[inline]
    pub fn unary(self, primitive: Primitive) -> Self {
        Self::apply(primitive, self.width, &[self])
    }

    #[inline]
    pub fn binary(self, primitive: Primitive, other: Self) -> Self {
        debug_assert!(self.width == other.width, "{primitive:?} of {} and {}", self.width, other.width);
        Self::apply(primitive, self.width, &[self, other])
    }

    pub fn known(self) -> Option<u128> {
        self.domain.known(self.raw)
    }

    /// A constant of the same width.
    #[inline]
    pub fn like(self, value: u128) -> Self {
        self.domain.bits(self.width, value)
    }

    /// The most negative number of the same width.
    pub fn sign_mask(self) -> Self {
        self.like(1 << (self.width - 1))
    }

    #[inline]
    pub fn equals(self, other: Self) -> Self {
        Self::apply(Primitive::Eq, 1, &[self, other])
    }

    #[inline]
    pub fn ult(self, other: Self) -> Self {
        Self::apply(Primitive::Ult, 1, &[self, other])
    }

    #[inline]
    pub fn slt(self, other: Self) -> Self {
        Self::apply(Primitive::Slt, 1, &[self, other])
    }

    #[inline]
    pub fn sra(self, amount: Self) -> Self {
        self.binary(Primitive::Sra, amount)
    }

    #[inline]
    pub fn is(self, value: u128) -> Self {
        self.equals(self.like(value))
    }

    /// Whether this, read as unsigned, is less than `limit`, which need not fit its width.
    #[inline]
    pub fn is_below(self, limit: u32) -> Self {
        let limit = u128::from(limit);
        if limit > low_mask(self.width) { self.domain.truth(true) } else { self.ult(self.like(limit)) }
    }

    #[inline]
    pub fn is_negative(self) -> Self {
        self.extract(self.width - 1, 1)
    }

    /// `yes` where this one bit is set.
    #[inline]
    pub fn select(self, yes: Self, no: Self) -> Self {
        Self::apply(Primitive::If, yes.width, &[self, yes, no])
    }

    #[inline]
    pub fn extract(self, low: u32, width: u32) -> Self {
        if width == self.width { self } else { Self::apply(Primitive::Extract(low as u8), width, &[self]) }
    }

    /// Truncates or zero-extends.
    #[inline]
    pub fn resize(self, width: u32) -> Self {
        if width <= self.width {
            return self.extract(0, width);
        }
        Self::apply(Primitive::ZeroExtend, width, &[self])
    }

    /// Truncates or sign-extends.
    #[inline]
    pub fn resize_signed(self, width: u32) -> Self {
        if width <= self.width {
            return self.extract(0, width);
        }
        Self::apply(Primitive::SignExtend, width, &[self])
    }

    /// Truncates, or extends with any bits.
    pub fn resize_any(self, width: u32) -> Self {
        if width <= self.width {
            return self.extract(0, width);
        }
        self.below(self.choice(0, width).extract(self.width, width - self.width))
    }

    /// These bits with `high` above them.
    #[inline]
    pub fn below(self, high: Self) -> Self {
        Self::apply(Primitive::Concat, self.width + high.width, &[self, high])
    }

    /// Any value of `width` bits; the same one whenever it is asked of the same bits by the same number.
    pub fn choice(self, number: u8, width: u32) -> Self {
        Self::apply(Primitive::Choice(number), width, &[self])
    }

    /// The width must be a whole number of bytes.
    pub fn swap_bytes(self) -> Self {
        (1..self.width / 8).fold(self.extract(0, 8), |high, byte| self.extract(byte * 8, 8).below(high))
    }
}
