//! Conversions that work on the bits of a float, because common runtimes have no routine for them: those of
//! 16-bit floats, and those of integers wider than two words.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, FloatKind, IntPredicate};

use super::{SINGLE, float_kind};
use crate::legalise::value::{Upper, Val};
use crate::legalise::{Host, Legaliser};

/// An exponent above a fraction whose leading 1 is implied. The sign is kept apart.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
    /// In memory, the leading 1 is there after all.
    explicit_one: bool,
}

impl Format {
    pub fn bias(self) -> i128 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn top_exponent(self) -> i128 {
        (1 << self.exponent_bits) - 1
    }

    pub fn infinity(self) -> i128 {
        self.top_exponent() << self.fraction_bits
    }

    pub fn one(self) -> i128 {
        1 << self.fraction_bits
    }
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(super) fn float_format(&mut self, ty: ir::Type) -> Format {
        let kind = float_kind(ty);
        let (exponent_bits, fraction_bits) = match kind {
            FloatKind::Half => (5, 10),
            FloatKind::BFloat => (8, 7),
            FloatKind::Float => (8, 23),
            FloatKind::Double => (11, 52),
            FloatKind::X86Fp80 => (15, 63),
            FloatKind::Fp128 | FloatKind::PpcFp128 => (15, 112),
        };
        if kind == FloatKind::PpcFp128 {
            self.unsupported("converting `ppc_fp128`");
        }
        Format { exponent_bits, fraction_bits, explicit_one: kind == FloatKind::X86Fp80 }
    }

    /// The magnitude in `format`, and the sign as 0 or -1, both integers as wide as the float.
    pub(super) fn unpack_float(&mut self, value: &Val, format: Format) -> (Val, Val) {
        let bits = self.float_bits(value);
        let width = self.bits(value.ty);
        let sign = self.shift_by(BinaryOp::AShr, &bits, width - 1);
        let above = if format.explicit_one { self.shift_by(BinaryOp::LShr, &bits, 1) } else { bits.clone() };
        let exponent = self.apply_imm(Op::And, &above, format.infinity());
        let fraction = self.apply_imm(Op::And, &bits, format.one() - 1);
        (self.apply(Op::Or, &exponent, &fraction), sign)
    }

    /// The reverse of `unpack_float`, from integers of any width. An explicit 1 is only right for normal numbers and 0.
    pub(super) fn pack_float(&mut self, magnitude: &Val, sign: &Val, to: ir::Type, format: Format) -> Val {
        let width = self.bits(to);
        let mut bits = self.int_cast(magnitude, ir::Type::int(width), Upper::Zero);
        if format.explicit_one {
            let is_zero = self.compare_imm(IntPredicate::Eq, &bits, 0);
            let exponent = self.apply_imm(Op::And, &bits, format.infinity());
            let raised = self.apply(Op::Add, &bits, &exponent);
            let with_one = self.apply_imm(Op::Or, &raised, format.one());
            bits = self.select(is_zero, &bits, &with_one);
        }
        let sign = self.int_cast(sign, bits.ty, Upper::Sign);
        let sign = self.shift_by(BinaryOp::Shl, &sign, width - 1);
        let bits = self.apply(Op::Or, &bits, &sign);
        self.float_from_bits(&bits, to)
    }

    /// `if_true` where `a` compares so with the constant `b`, else `if_false`.
    fn pick(&mut self, (a, predicate, b): (&Val, IntPredicate, i128), if_true: &Val, if_false: &Val) -> Val {
        let holds = self.compare_imm(predicate, a, b);
        self.select(holds, if_true, if_false)
    }

    fn at_most(&mut self, value: &Val, limit: i128) -> Val {
        let bound = self.int(value.ty, limit);
        self.pick((value, IntPredicate::Ult, limit), value, &bound)
    }

    pub(crate) fn widen_to_single(&mut self, value: &Val) -> Val {
        let word = ir::Type::int(32);
        if float_kind(value.ty) == FloatKind::BFloat {
            let bits = self.float_bits(value);
            let bits = self.int_cast(&bits, word, Upper::Any);
            let bits = self.shift_by(BinaryOp::Shl, &bits, 16);
            return self.float_from_bits(&bits, SINGLE);
        }
        let (half, single) = (self.float_format(value.ty), self.float_format(SINGLE));
        let (magnitude, sign) = self.unpack_float(value, half);
        let magnitude = self.int_cast(&magnitude, word, Upper::Zero);
        let moved = self.shift_by(BinaryOp::Shl, &magnitude, single.fraction_bits - half.fraction_bits);
        // Scaling by the difference of the biases normalises a subnormal number too.
        let scale = ((2 * single.bias() - half.bias()) << single.fraction_bits) as u64;
        let (unscaled, scale) = (self.float_from_bits(&moved, SINGLE), self.int_from_words(SINGLE, &[scale]));
        let finite = self.float_op(Op::FMul, ir::Flags::empty(), &[unscaled, scale]);
        let finite = self.float_bits(&finite);
        let special = self.apply_imm(Op::Or, &moved, single.infinity());
        let result = self.pick((&magnitude, IntPredicate::Ult, half.infinity()), &finite, &special);
        self.pack_float(&result, &sign, SINGLE, single)
    }

    /// Rounds a float to a 16-bit one, to nearest and even.
    pub(crate) fn round_by_bits(&mut self, value: &Val, to: ir::Type) -> Val {
        let (wide, narrow) = (self.float_format(value.ty), self.float_format(to));
        let (magnitude, sign) = self.unpack_float(value, wide);
        let dropped = i128::from(wide.fraction_bits - narrow.fraction_bits);
        let [one, least_normal] =
            [1, wide.bias() - narrow.bias() + 1].map(|value| self.int(magnitude.ty, value));

        // Take as much off the exponent as leaves a normal result its own, and a subnormal one just its leading 1.
        let exponent = self.shift_by(BinaryOp::LShr, &magnitude, wide.fraction_bits);
        let exponent = self.pick((&exponent, IntPredicate::Eq, 0), &one, &exponent);
        let clamped = self.at_most(&exponent, wide.bias() - narrow.bias() + 1);
        let excess = self.apply(Op::Sub, &clamped, &one);
        let excess = self.shift_by(BinaryOp::Shl, &excess, wide.fraction_bits);
        let significant = self.apply(Op::Sub, &magnitude, &excess);
        let shift = self.apply(Op::Sub, &least_normal, &clamped);
        let shift = self.apply_imm(Op::Add, &shift, dropped);
        let shift = self.at_most(&shift, i128::from(wide.fraction_bits) + 2);

        let kept = self.apply(Op::Srl, &significant, &shift);
        let odd = self.apply(Op::And, &kept, &one);
        let unit = self.apply(Op::Shl, &one, &shift);
        let below_unit = self.apply(Op::Sub, &unit, &one);
        let below_half = self.shift_by(BinaryOp::LShr, &below_unit, 1);
        let nudge = self.apply(Op::Add, &below_half, &odd);
        let nudged = self.apply(Op::Add, &significant, &nudge);
        let rounded = self.apply(Op::Srl, &nudged, &shift);
        let rounded = self.at_most(&rounded, narrow.infinity());

        let payload = self.apply_imm(Op::And, &kept, narrow.one() - 1);
        let nan = self.apply_imm(Op::Or, &payload, narrow.infinity() | narrow.one() >> 1);
        let result = self.pick((&magnitude, IntPredicate::Ugt, wide.infinity()), &nan, &rounded);
        self.pack_float(&result, &sign, to, narrow)
    }

    pub(crate) fn int_to_float_by_bits(&mut self, value: &Val, to: ir::Type, signed: bool) -> Val {
        let format = self.float_format(to);
        let width = self.bits(value.ty).max(self.bits(to)).max(32);
        let value = self.int_cast(value, ir::Type::int(width), Upper::of(signed));
        let zero = self.zero(value.ty);
        let (magnitude, sign) = if signed { self.magnitude_and_sign(&value) } else { (value, zero.clone()) };

        let nonzero = self.apply_imm(Op::Or, &magnitude, 1);
        let zeros = self.leading_zeros(&nonzero);
        let normal = self.apply(Op::Shl, &magnitude, &zeros);
        let precision = format.fraction_bits + 1;
        let kept = self.shift_by(BinaryOp::LShr, &normal, width - precision);
        let rest = self.shift_by(BinaryOp::Shl, &normal, precision);
        let odd = self.apply_imm(Op::And, &kept, 1);
        let rest = self.apply(Op::Or, &rest, &odd);
        let one = self.int(rest.ty, 1);
        let half = self.shift_by(BinaryOp::Shl, &one, width - 1);
        let rounds_up = self.icmp(IntPredicate::Ugt, &rest, &half);
        let rounds_up = self.int_cast(&rounds_up, kept.ty, Upper::Zero);

        // The leading 1 of `kept`, and any carry from rounding, add to the exponent.
        let highest = self.int(kept.ty, format.bias() + i128::from(width) - 2);
        let exponent = self.apply(Op::Sub, &highest, &zeros);
        let exponent = self.at_most(&exponent, format.top_exponent() - 1);
        let exponent = self.shift_by(BinaryOp::Shl, &exponent, format.fraction_bits);
        let truncated = self.apply(Op::Add, &exponent, &kept);
        let rounded = self.apply(Op::Add, &truncated, &rounds_up);
        let rounded = self.at_most(&rounded, format.infinity());
        let result = self.pick((&magnitude, IntPredicate::Eq, 0), &zero, &rounded);
        self.pack_float(&result, &sign, to, format)
    }

    pub(crate) fn float_to_int_by_bits(&mut self, value: &Val, to: ir::Type, signed: bool) -> Val {
        let format = self.float_format(value.ty);
        let (magnitude, sign) = self.unpack_float(value, format);
        let exponent = self.shift_by(BinaryOp::LShr, &magnitude, format.fraction_bits);
        let fraction = self.apply_imm(Op::And, &magnitude, format.one() - 1);
        let significand = self.apply_imm(Op::Or, &fraction, format.one());

        // At this exponent the significand is the integer itself.
        let level = format.bias() + i128::from(format.fraction_bits);
        let below = self.at_most(&exponent, level);
        let up = self.apply(Op::Sub, &exponent, &below);
        let level = self.int(exponent.ty, level);
        let down = self.apply(Op::Sub, &level, &below);
        let down = self.at_most(&down, i128::from(format.fraction_bits) + 1);
        let whole = self.apply(Op::Srl, &significand, &down);
        let (whole, up) = (self.int_cast(&whole, to, Upper::Zero), self.int_cast(&up, to, Upper::Zero));
        let result = self.apply(Op::Shl, &whole, &up);
        if !signed {
            return result;
        }
        let sign = self.int_cast(&sign, to, Upper::Sign);
        self.with_sign(&result, &sign)
    }
}
