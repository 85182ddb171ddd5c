//! The exact integers of guards, as bit-vectors that grow as wide as they need to.

use super::{Bits, Domain, Primitive};
use crate::expr::Builtin;
use crate::ty::sign_extend;

/// Enough for any shift amount or bit count, and a sign.
const COUNT_BITS: u32 = 9;

#[derive(Clone, Copy, Debug)]
pub struct Exact<D: Domain> {
    /// Signed, except that a lone bit is 0 or 1.
    bits: Bits<D>,
    /// Set where the expression has no value.
    pub undefined: Bits<D>,
}

impl<D: Domain> Exact<D> {
    pub fn constant(domain: D, value: i128) -> Self {
        let width =
            if value == 0 || value == 1 { 1 } else { (129 - (value ^ value >> 127).leading_zeros()).max(2) };
        Exact { bits: domain.bits(width, value as u128), undefined: domain.truth(false) }
    }

    pub fn signed(bits: Bits<D>) -> Self {
        match bits.known() {
            Some(value) => Self::constant(bits.domain, sign_extend(value, bits.width)),
            None => {
                Exact { bits: bits.resize_signed(bits.width.max(2)), undefined: bits.domain.truth(false) }
            }
        }
    }

    pub fn unsigned(bits: Bits<D>) -> Self {
        match bits.width {
            1 => Exact { bits, undefined: bits.domain.truth(false) },
            128 => Self::signed(bits).undefined_if(bits.is_negative()),
            width => Self::signed(bits.resize(width + 1)),
        }
    }

    pub fn undefined_if(self, condition: Bits<D>) -> Self {
        Exact { bits: self.bits, undefined: self.undefined | condition }
    }

    pub fn known(self) -> Option<i128> {
        let value = self.bits.known()?;
        Some(if self.bits.width == 1 { value as i128 } else { sign_extend(value, self.bits.width) })
    }

    /// The low bits, in two's complement.
    pub fn wrapped(self, width: u32) -> Bits<D> {
        if self.bits.width == 1 { self.bits.resize(width) } else { self.bits.resize_signed(width) }
    }

    pub fn is_nonzero(self) -> Bits<D> {
        if self.bits.width == 1 { self.bits } else { !self.bits.is(0) }
    }

    /// Whether it has a value, and that is true.
    pub fn holds(self) -> Bits<D> {
        !self.undefined & self.is_nonzero()
    }

    pub fn select(test: Bits<D>, yes: Self, no: Self) -> Self {
        let width = yes.bits.width.max(no.bits.width);
        let bits = test.select(yes.wrapped(width), no.wrapped(width));
        Exact { bits, undefined: test.select(yes.undefined, no.undefined) }
    }

    pub fn less(self, other: Self) -> Bits<D> {
        let width = self.width().max(other.width());
        self.wrapped(width).slt(other.wrapped(width))
    }

    pub fn apply(builtin: Builtin, operands: &[Self]) -> Self {
        let result = Self::compute(builtin, operands);
        operands.iter().fold(result, |result, operand| result.undefined_if(operand.undefined))
    }

    fn compute(builtin: Builtin, operands: &[Self]) -> Self {
        let a = operands[0];
        let b = operands.get(1).copied().unwrap_or(a);
        let common = a.width().max(b.width());
        let bitwise = |primitive| Self::signed(a.wrapped(common).binary(primitive, b.wrapped(common)));
        let count = |primitive| {
            Self::signed(a.wrapped(a.width().max(COUNT_BITS)).unary(primitive).resize(COUNT_BITS))
        };
        let test = Self::unsigned;
        match builtin {
            Builtin::Add => a.sum(Primitive::Add, b),
            Builtin::Sub => a.sum(Primitive::Sub, b),
            Builtin::Neg => a.like(0).sum(Primitive::Sub, a),
            Builtin::Mul => a.product(b),
            Builtin::Div => a.divide(b).0,
            Builtin::Rem => a.divide(b).1,
            Builtin::And => bitwise(Primitive::And),
            Builtin::Or => bitwise(Primitive::Or),
            Builtin::Xor => bitwise(Primitive::Xor),
            Builtin::Complement => Self::signed(!a.wrapped(common)),
            Builtin::Shl => a.shift_left(b),
            Builtin::Shr => a.shift_right(b),
            Builtin::Eq => test(a.wrapped(common).equals(b.wrapped(common))),
            Builtin::Ne => test(!a.wrapped(common).equals(b.wrapped(common))),
            Builtin::Lt => test(a.less(b)),
            Builtin::Le => test(!b.less(a)),
            Builtin::Gt => test(b.less(a)),
            Builtin::Ge => test(!a.less(b)),
            Builtin::Not => test(!a.is_nonzero()),
            Builtin::Bits => {
                let last = b.sum(Primitive::Sub, operands[2]);
                let size = Self::compute(Builtin::Min, &[last, a.like(128)]).sum(Primitive::Add, a.like(1));
                let shifted = a.shift_right(operands[2]);
                shifted.low_bits(size).undefined_if(shifted.undefined | b.less(operands[2]))
            }
            Builtin::Sext => a.low_bits_signed(b),
            Builtin::Zext => a.low_bits(b),
            Builtin::Mask => a.like(-1).low_bits(a),
            Builtin::FitsSigned => {
                let limit = b.sum(Primitive::Sub, a.like(1)).capped_mask();
                let fits = !limit.less(a) & !a.less(Self::signed(!limit.wrapped(limit.width())));
                test(b.is_nonzero().select(fits, !a.is_nonzero())).undefined_if(b.is_negative())
            }
            Builtin::FitsUnsigned => {
                test(!a.is_negative() & !b.capped_mask().less(a)).undefined_if(b.is_negative())
            }
            Builtin::IsPowerOfTwo | Builtin::IsLowMask => {
                let bits = a.wrapped(common);
                let next = bits + bits.like(if builtin == Builtin::IsLowMask { 1 } else { u128::MAX });
                test(a.like(0).less(a) & (bits & next).is(0))
            }
            Builtin::Popcount => count(Primitive::Popcount).undefined_if(a.is_negative()),
            Builtin::TrailingZeros => count(Primitive::TrailingZeros).undefined_if(!a.is_nonzero()),
            Builtin::Log2 => {
                let top = a.like(i128::from(a.width().max(COUNT_BITS)) - 1);
                top.sum(Primitive::Sub, count(Primitive::LeadingZeros)).undefined_if(!a.like(0).less(a))
            }
            Builtin::Abs => Self::select(a.is_negative(), a.like(0).sum(Primitive::Sub, a), a),
            Builtin::Min => Self::select(a.less(b), a, b),
            Builtin::Max => Self::select(a.less(b), b, a),
        }
    }

    /// The bits that hold it as a signed number.
    fn width(self) -> u32 {
        self.bits.width.max(2)
    }

    fn like(self, value: i128) -> Self {
        Self::constant(self.bits.domain, value)
    }

    fn is_negative(self) -> Bits<D> {
        self.wrapped(self.width()).is_negative()
    }

    fn sum(self, primitive: Primitive, other: Self) -> Self {
        let width = self.width().max(other.width()) + 1;
        let (a, b) = (self.wrapped(width.min(128)), other.wrapped(width.min(128)));
        let result = a.binary(primitive, b);
        if width <= 128 {
            return Self::signed(result);
        }
        let [x, y, z] = [a, b, result].map(Bits::is_negative);
        let same_sign = if primitive == Primitive::Add { !(x ^ y) } else { x ^ y };
        Self::signed(result).undefined_if(same_sign & (x ^ z))
    }

    fn product(self, other: Self) -> Self {
        let width = self.width() + other.width();
        let (a, b) = (self.wrapped(width.min(128)), other.wrapped(width.min(128)));
        if width <= 128 {
            return Self::signed(a * b);
        }
        let fits = a.binary(Primitive::MulHighSigned, b).equals((a * b).is_negative().resize_signed(128));
        Self::signed(a * b).undefined_if(!fits)
    }

    /// The quotient, rounded down, and the remainder.
    fn divide(self, other: Self) -> (Self, Self) {
        let width = (self.width() + 1).max(other.width()).min(128);
        let (a, b) = (self.wrapped(width), other.wrapped(width));
        let (quotient, remainder) = (a.binary(Primitive::SDiv, b), a.binary(Primitive::SRem, b));
        let rounded_up = !remainder.is(0) & (remainder.is_negative() ^ b.is_negative());
        let overflows = a.equals(a.sign_mask()) & b.is(u128::MAX);
        (
            Self::signed(quotient - rounded_up.resize(width)).undefined_if(b.is(0) | overflows),
            Self::signed(rounded_up.select(remainder + b, remainder).resize(other.width()))
                .undefined_if(b.is(0)),
        )
    }

    /// As the amount of a shift of `width` bits, which is at least `COUNT_BITS`. Large ones stay large.
    fn amount(self, width: u32) -> Bits<D> {
        if self.width() <= width {
            return self.wrapped(width);
        }
        self.bits.is_below(128).select(self.wrapped(width), self.bits.domain.bits(width, 128))
    }

    fn shift_left(self, amount: Self) -> Self {
        let needed = self.width() + amount.known().map_or(128, |amount| amount.clamp(0, 128) as u32);
        let width = needed.clamp(COUNT_BITS, 128);
        let (bits, by) = (self.wrapped(width), amount.amount(width));
        let result = Self::signed(bits << by).undefined_if(amount.is_negative());
        if needed <= 128 { result } else { result.undefined_if(!(bits << by).sra(by).equals(bits)) }
    }

    fn shift_right(self, amount: Self) -> Self {
        let width = self.width();
        match amount.known() {
            Some(low) if (0..i128::from(width)).contains(&low) => {
                Self::signed(self.wrapped(width).extract(low as u32, width - low as u32))
            }
            _ => {
                let width = width.max(COUNT_BITS);
                Self::signed(self.wrapped(width).sra(amount.amount(width))).undefined_if(amount.is_negative())
            }
        }
    }

    /// As many ones as this says, up to 127.
    fn capped_mask(self) -> Self {
        let ones = self.bits.domain.bits(128, u128::MAX);
        Self::signed(!(ones << self.amount(128)) & !ones.sign_mask())
    }

    fn low_bits(self, count: Self) -> Self {
        match count.known() {
            Some(count @ 1..=127) => Self::unsigned(self.wrapped(count as u32)),
            _ => Self::signed(self.wrapped(128) & count.capped_mask().wrapped(128))
                .undefined_if(count.is_negative() | self.is_negative() & self.like(127).less(count)),
        }
    }

    fn low_bits_signed(self, count: Self) -> Self {
        if let Some(count @ 1..=128) = count.known() {
            return Self::signed(self.wrapped(count as u32));
        }
        let (bits, count_bits) = (self.wrapped(128), count.amount(128));
        let gap = bits.like(128) - count_bits;
        Self::signed(count_bits.is_below(128).select((bits << gap).sra(gap), bits))
            .undefined_if(count.less(self.like(1)))
    }
}
