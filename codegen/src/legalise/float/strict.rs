//! Operations that raise the exception flags which IEEE 754 asks for, and no others.

use dag_core::Key;
use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, FloatPredicate};

use super::SINGLE;
use crate::legalise::lanewise::Lanewise;
use crate::legalise::value::{Part, Val};
use crate::legalise::{Host, Legaliser, NO_FLAGS};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// Many processors raise "invalid" when they order a quiet NaN, so zeros are ordered in its place.
    fn without_nans(&mut self, a: &Val, b: &Val) -> (Part, [Val; 2]) {
        let (unordered, zero) = (self.float_holds(FloatPredicate::Uno, a, b), self.zero(a.ty));
        let numbers = [a, b].map(|operand| {
            let number = self.select(unordered, &zero, operand);
            self.pinned(&number)
        });
        (unordered, numbers)
    }

    pub(crate) fn quiet_compare(&mut self, predicate: FloatPredicate, a: &Val, b: &Val) -> Val {
        use FloatPredicate::*;
        if matches!(predicate, Oeq | Une | Ord | Uno | True | False) {
            return self.fcmp(predicate, NO_FLAGS, a, b);
        }
        let (unordered, [a, b]) = self.without_nans(a, b);
        let of_numbers = self.fcmp(predicate, NO_FLAGS, &a, &b);
        let of_nan = self.int(ir::Type::BOOL, matches!(predicate, Ueq | Ugt | Uge | Ult | Ule).into());
        self.select(unordered, &of_nan, &of_numbers)
    }

    /// The least or the greatest of two.
    pub(crate) fn quiet_choice(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        let (first_is_nan, (unordered, numbers)) =
            (self.float_holds(FloatPredicate::Uno, a, a), self.without_nans(a, b));
        let of_numbers = self.float_op(op, NO_FLAGS, &numbers);
        let prefers_number = matches!(op, Op::FMinNum | Op::FMaxNum);
        let of_nan =
            if prefers_number { self.select(first_is_nan, b, a) } else { self.select(first_is_nan, a, b) };
        self.select(unordered, &of_nan, &of_numbers)
    }

    /// The prelude's way makes two signed conversions, of which one may be out of range. This makes one.
    pub(crate) fn exact_to_unsigned(&mut self, value: &Val, ty: ir::Type) -> Val {
        let is_lowered = |float| !self.target.covers(Key::pair(Op::FpToUi, self.word, float), self.mode);
        if self.bits(ty) != self.word.bits() || !self.float_type(value.ty).is_some_and(is_lowered) {
            return self.float_to_int(value, ty, false);
        }
        let top = self.bits(ty) - 1;
        let (half, zero) = (self.power_of_two(value.ty, top), self.zero(value.ty));
        let is_large = self.float_holds(FloatPredicate::Oge, value, &half);
        let excess = self.select(is_large, &half, &zero);
        let excess = self.pinned(&excess);
        let reduced = self.binary(BinaryOp::FSub, NO_FLAGS, value, &excess);
        let converted = self.float_to_int(&reduced, ty, true);
        let restored = self.apply_imm(Op::Xor, &converted, -1 << top);
        self.select(is_large, &restored, &converted)
    }

    pub(crate) fn pinned(&mut self, value: &Val) -> Val {
        Val::new(value.ty, value.parts.iter().map(|&part| self.graph.pin(part)).collect(), value.upper)
    }

    /// The graph's comparisons are quiet. Multiplying infinity by 0 raises what a signalling one would.
    pub(crate) fn signal_if_unordered(&mut self, operands: &[Val]) {
        let mut unordered = self.lanewise(
            Lanewise::FCmp(FloatPredicate::Uno),
            NO_FLAGS,
            operands,
            operands[0].ty.with_scalar(ir::Type::BOOL),
        );
        if unordered.ty.is_vector() {
            unordered = self.reduce(Lanewise::Binary(BinaryOp::Or), NO_FLAGS, None, &unordered);
        }
        let (unordered, zero) = (self.as_condition(&unordered), self.zero(SINGLE));
        let infinity = self.int_from_words(SINGLE, &[f32::INFINITY.to_bits().into()]);
        let factor = self.select(unordered, &infinity, &zero);
        let factors = [self.pinned(&factor), self.pinned(&zero)];
        let product = self.float_op(Op::FMul, NO_FLAGS, &factors);
        self.pinned(&product);
    }
}
