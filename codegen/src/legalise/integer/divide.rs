//! Division of integers of several words.

use dag_core::attrs::Flags;
use dag_core::op::Op;
use dag_core::ty::low_mask;
use llvm_reader::BinaryOp;

use crate::legalise::value::{Upper, Val};
use crate::legalise::{Host, Legaliser};

pub(crate) fn is_signed_division(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::SRem)
}

pub(crate) fn is_remainder(op: Op) -> bool {
    matches!(op, Op::URem | Op::SRem)
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(super) fn wide_divide(&mut self, op: Op, flags: Flags, a: &Val, b: &Val) -> Val {
        let upper = Upper::of(is_signed_division(op));
        let (mut a, b) = (self.extended(a, upper), self.extended(b, upper));
        let fits_word = |value: &Val| value.parts[1..].iter().all(|&part| self.constant_of(part) == Some(0));
        if fits_word(&a) && fits_word(&b) {
            let op = if is_remainder(op) { Op::URem } else { Op::UDiv };
            a.parts[0] = self.op(op, a.part(), b.part());
            return a;
        }
        let divisor = self.constant_of(b.part()).filter(|_| fits_word(&b));
        if let Some(divisor) = divisor.filter(|divisor| divisor.is_power_of_two()) {
            return self.divide_by_power_of_two(op, flags, &a, divisor.ilog2());
        }
        let half = self.word.bits() / 2;
        match (self.runtime_integer(a.ty), divisor.filter(|&divisor| divisor != 0 && divisor >> half == 0)) {
            (Some(whole), _) => self.call_on_integers(op, [&a, &b], whole, upper),
            (None, Some(digit)) => self.divide_by_digit(op, &a, digit as i128),
            (None, None) => {
                self.unsupported(format_args!("this division of {:?}", a.ty));
                a
            }
        }
    }

    fn divide_by_power_of_two(&mut self, op: Op, flags: Flags, a: &Val, power: u32) -> Val {
        let mask = low_mask(power) as i128;
        match op {
            Op::UDiv => return self.shift_by(BinaryOp::LShr, a, power),
            Op::URem => return self.apply_imm(Op::And, a, mask),
            _ if flags.contains(Flags::EXACT) => return self.shift_by(BinaryOp::AShr, a, power),
            _ => {}
        }
        let sign = self.shift_by(BinaryOp::AShr, a, self.bits(a.ty) - 1);
        let bias = self.apply_imm(Op::And, &sign, mask);
        let biased = self.apply(Op::Add, a, &bias);
        if op == Op::SDiv {
            return self.shift_by(BinaryOp::AShr, &biased, power);
        }
        let multiple = self.apply_imm(Op::And, &biased, !mask);
        self.apply(Op::Sub, a, &multiple)
    }

    /// Short division, with digits of half a word.
    fn divide_by_digit(&mut self, op: Op, a: &Val, divisor: i128) -> Val {
        let (magnitude, sign) =
            if is_signed_division(op) { self.magnitude_and_sign(a) } else { (a.clone(), self.zero(a.ty)) };
        let mut result = self.extended(&magnitude, Upper::Zero);
        let half = self.word.bits() / 2;
        let zero = self.constant(self.word, 0);
        let mut remainder = zero;
        for word in result.parts.iter_mut().rev() {
            let digits =
                [self.op_imm(Op::Srl, *word, half.into()), self.extend_in_register(*word, half, Upper::Zero)];
            *word = zero;
            for digit in digits {
                let carried = self.op_imm(Op::Shl, remainder, half.into());
                let dividend = self.op(Op::Or, carried, digit);
                let quotient = self.op_imm(Op::UDiv, dividend, divisor);
                let product = self.op_imm(Op::Mul, quotient, divisor);
                remainder = self.op(Op::Sub, dividend, product);
                let earlier = self.op_imm(Op::Shl, *word, half.into());
                *word = self.op(Op::Or, earlier, quotient);
            }
        }
        if is_remainder(op) {
            result.parts.fill(zero);
            result.parts[0] = remainder;
        }
        if is_signed_division(op) { self.with_sign(&result, &sign) } else { result }
    }
}
