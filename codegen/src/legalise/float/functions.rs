//! Functions of floats that are no operation of the graph.

use dag_core::op::Op;
use dag_core::runtime;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, BinaryOp, FloatPredicate, IntPredicate};
use smallvec::SmallVec;

use super::SINGLE;
use super::double_double::{DOUBLE, is_double_double};
use crate::legalise::value::{Part, Upper, Val};
use crate::legalise::{Host, Legaliser, NO_FLAGS};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn float_holds(&mut self, predicate: FloatPredicate, a: &Val, b: &Val) -> Part {
        self.fcmp(predicate, NO_FLAGS, a, b).part()
    }

    /// 2 to a power that is not negative; infinity if that is too large.
    pub(crate) fn power_of_two(&mut self, ty: ir::Type, exponent: u32) -> Val {
        if is_double_double(ty) {
            let double = self.power_of_two(DOUBLE, exponent);
            return self.extend_to_double_double(&double);
        }
        let format = self.float_format(ty);
        let biased = (format.bias() + i128::from(exponent)).min(format.top_exponent());
        let magnitude = self.int(ir::Type::int(self.bits(ty)), biased << format.fraction_bits);
        let positive = self.zero(magnitude.ty);
        self.pack_float(&magnitude, &positive, ty, format)
    }

    pub(crate) fn math_routine(&mut self, stem: &str, operands: &[Val]) -> Val {
        self.call_on_floats(|ty| runtime::math_routine(stem, ty), operands)
    }

    /// Calls the routine that `name` gives for the type in which the first operand is computed.
    fn call_on_floats(&mut self, name: impl FnOnce(Ty) -> Option<String>, operands: &[Val]) -> Val {
        let ty = operands[0].ty;
        let computed = if self.bits(ty) == 16 { SINGLE } else { ty };
        let operands = operands.iter().map(|operand| match operand.ty == ty {
            true => self.float_cast(operand, computed),
            false => operand.clone(),
        });
        let operands: SmallVec<[Val; 2]> = operands.collect();
        let name = name(self.runtime_type(computed));
        let result = self.call_arithmetic(name.as_deref(), &operands, computed);
        self.float_cast(&result, ty)
    }

    pub(crate) fn integer_power(&mut self, flags: ir::Flags, base: &Val, exponent: &Val) -> Val {
        let exponent = self.clamp_to(exponent, self.c_int(), true);
        let extended = self.int_cast(&exponent, ir::Type::int(32), Upper::Sign);
        let Some(exponent) = self.constant_index(&extended).map(u32::cast_signed) else {
            return self.call_on_floats(
                |ty| runtime::integer_power(ty).map(String::from),
                &[base.clone(), exponent],
            );
        };
        let one = self.power_of_two(base.ty, 0);
        let (mut result, mut square, mut rest) = (one.clone(), base.clone(), exponent.unsigned_abs());
        while rest != 0 {
            if rest % 2 == 1 {
                result = self.binary(BinaryOp::FMul, flags, &square, &result);
            }
            square = self.binary(BinaryOp::FMul, flags, &square, &square);
            rest /= 2;
        }
        if exponent < 0 { self.binary(BinaryOp::FDiv, flags, &one, &result) } else { result }
    }

    pub(crate) fn frexp(&mut self, value: &Val, exponent_type: ir::Type) -> [Val; 2] {
        let (format, word) = (self.float_format(value.ty), ir::Type::int(32));
        let (magnitude, sign) = self.unpack_float(value, format);
        let is_subnormal = self.compare_imm(IntPredicate::Ult, &magnitude, format.one());
        let scale = self.power_of_two(value.ty, format.fraction_bits);
        let scaled = self.binary(BinaryOp::FMul, NO_FLAGS, value, &scale);
        let scaled = self.unpack_float(&scaled, format).0;
        let normal = self.select(is_subnormal, &scaled, &magnitude);

        let half = format.bias() - 1;
        let fraction = self.apply_imm(Op::And, &normal, format.one() - 1);
        let fraction = self.apply_imm(Op::Or, &fraction, half << format.fraction_bits);
        let fraction = self.pack_float(&fraction, &sign, value.ty, format);
        let biased = self.shift_by(BinaryOp::LShr, &normal, format.fraction_bits);
        let biased = self.int_cast(&biased, word, Upper::Zero);
        let [usual, more] = [half, half + i128::from(format.fraction_bits)].map(|bias| self.int(word, bias));
        let bias = self.select(is_subnormal, &more, &usual);
        let exponent = self.apply(Op::Sub, &biased, &bias);
        let exponent = self.int_cast(&exponent, exponent_type, Upper::Sign);

        // Zero, infinity and NaN stay as they are, with an exponent of 0.
        let below = self.apply_imm(Op::Add, &magnitude, -1);
        let (is_ordinary, zero) =
            (self.compare_imm(IntPredicate::Ult, &below, format.infinity() - 1), self.zero(exponent_type));
        [self.select(is_ordinary, &fraction, value), self.select(is_ordinary, &exponent, &zero)]
    }

    pub(crate) fn modf(&mut self, value: &Val) -> [Val; 2] {
        let whole = self.float_op(Op::FTrunc, NO_FLAGS, std::slice::from_ref(value));
        let (is_whole, zero) = (self.float_holds(FloatPredicate::Oeq, value, &whole), self.zero(value.ty));
        let difference = self.binary(BinaryOp::FSub, NO_FLAGS, value, &whole);
        let fraction = self.select(is_whole, &zero, &difference);
        [self.float_op(Op::FCopySign, NO_FLAGS, &[fraction, value.clone()]), whole]
    }

    /// Each class is a range of magnitudes, so this looks only at bits and raises no exception.
    pub(crate) fn is_class(&mut self, value: &Val, classes: &Val) -> Val {
        if is_double_double(value.ty) {
            let [rounded, _] = self.doubles_of(value);
            return self.is_class(&rounded, classes);
        }
        let (format, classes) = (self.float_format(value.ty), self.constant_index(classes).unwrap_or(0));
        let (magnitude, sign) = self.unpack_float(value, format);
        let quiet = format.infinity() | format.one() >> 1;
        // Where each kind starts, and the bits of `classes` that ask for it when positive and when negative.
        let kinds = [
            (0, 6, 5),
            (1, 7, 4),
            (format.one(), 8, 3),
            (format.infinity(), 9, 2),
            (format.infinity() + 1, 0, 0),
            (quiet, 1, 1),
        ];
        let last = format.infinity() | (format.one() - 1);
        let signs = |kind: usize| (classes >> kinds[kind].1 & 1 != 0, classes >> kinds[kind].2 & 1 != 0);
        let mut result = self.constant(self.boolean, 0);
        for run in [0, 1, 2, 3, 4, 5].chunk_by(|&a, &b| signs(a) == signs(b)) {
            let (first, end) =
                (kinds[run[0]].0, kinds.get(run[run.len() - 1] + 1).map_or(last, |next| next.0 - 1));
            let has_sign = match signs(run[0]) {
                (false, false) => continue,
                (true, true) => self.constant(self.boolean, 1),
                (positive, _) => {
                    self.compare_imm(if positive { IntPredicate::Eq } else { IntPredicate::Ne }, &sign, 0)
                }
            };
            let distance = self.apply_imm(Op::Sub, &magnitude, first);
            let in_range = self.compare_imm(IntPredicate::Ule, &distance, end - first);
            let matches = self.op(Op::And, in_range, has_sign);
            result = self.op(Op::Or, result, matches);
        }
        self.truth(result)
    }

    pub(crate) fn saturating_conversion(&mut self, signed: bool, value: &Val, ty: ir::Type) -> Val {
        let (greatest, zero) = (self.greatest(ty, signed), self.zero(ty));
        let beyond = self.power_of_two(value.ty, self.bits(ty) - u32::from(signed));
        let lowest = if signed {
            self.float_op(Op::FNeg, NO_FLAGS, std::slice::from_ref(&beyond))
        } else {
            self.zero(value.ty)
        };
        let (converted, least) = (self.float_to_int(value, ty, signed), self.not(&greatest));
        let too_high = self.float_holds(FloatPredicate::Oge, value, &beyond);
        let too_low = self.float_holds(FloatPredicate::Ule, value, &lowest);
        let result = self.select(too_high, &greatest, &converted);
        let result = self.select(too_low, &least, &result);
        if !signed {
            return result;
        }
        let is_nan = self.float_holds(FloatPredicate::Uno, value, value);
        self.select(is_nan, &zero, &result)
    }
}
