//! `ppc_fp128`: the sum of two doubles, of which the first in memory is the whole value rounded.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, FloatKind, FloatPredicate};

use crate::legalise::value::{Upper, Val};
use crate::legalise::{Host, Legaliser};

pub(crate) const DOUBLE: ir::Type = ir::Type::float(FloatKind::Double);
const WHOLE: ir::Type = ir::Type::float(FloatKind::PpcFp128);

pub(crate) fn is_double_double(ty: ir::Type) -> bool {
    ty == WHOLE
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// Where the first and the second double lie among its bits.
    fn double_shifts(&self) -> [u32; 2] {
        if self.description.big_endian { [64, 0] } else { [0, 64] }
    }

    pub(crate) fn doubles_of(&mut self, value: &Val) -> [Val; 2] {
        let bits = self.float_bits(value);
        self.double_shifts().map(|shift| {
            let lowered = self.shift_by(BinaryOp::LShr, &bits, shift);
            let half = self.int_cast(&lowered, ir::Type::int(64), Upper::Any);
            self.float_from_bits(&half, DOUBLE)
        })
    }

    fn sum_of_doubles(&mut self, doubles: [Val; 2]) -> Val {
        let mut all = self.int(ir::Type::int(128), 0);
        for (double, shift) in doubles.iter().zip(self.double_shifts()) {
            let half = self.float_bits(double);
            let half = self.int_cast(&half, all.ty, Upper::Zero);
            let half = self.shift_by(BinaryOp::Shl, &half, shift);
            all = self.apply(Op::Or, &all, &half);
        }
        self.float_from_bits(&all, WHOLE)
    }

    pub(crate) fn extend_to_double_double(&mut self, value: &Val) -> Val {
        let doubles = [self.float_cast(value, DOUBLE), self.zero(DOUBLE)];
        self.sum_of_doubles(doubles)
    }

    /// Gives nothing for what the C library does.
    pub(super) fn double_double_op(&mut self, op: Op, operands: &[Val]) -> Option<Val> {
        let routine = match op {
            Op::FNeg => {
                let negated =
                    self.doubles_of(&operands[0]).map(|it| self.float_op(op, ir::Flags::empty(), &[it]));
                return Some(self.sum_of_doubles(negated));
            }
            Op::FAdd => "__gcc_qadd",
            Op::FSub => "__gcc_qsub",
            Op::FMul => "__gcc_qmul",
            Op::FDiv => "__gcc_qdiv",
            Op::FAbs => "fabsl",
            Op::FCopySign => "copysignl",
            _ => return None,
        };
        Some(self.call_runtime(routine, operands, WHOLE))
    }

    /// The second doubles decide only where the first are equal.
    pub(super) fn compare_double_doubles(&mut self, predicate: FloatPredicate, a: &Val, b: &Val) -> Val {
        let ([a0, a1], [b0, b1], flags) = (self.doubles_of(a), self.doubles_of(b), ir::Flags::empty());
        let is_tied = self.fcmp(FloatPredicate::Oeq, flags, &a0, &b0).part();
        let (first, second) = (self.fcmp(predicate, flags, &a0, &b0), self.fcmp(predicate, flags, &a1, &b1));
        self.select(is_tied, &second, &first)
    }
}
