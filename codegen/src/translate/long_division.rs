//! Division of integers that are too wide for the library, in loops.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use super::Translator;
use crate::blocks::{Edge, Held};
use crate::legalise::{Upper, Val, is_remainder, is_signed_division, operation};

impl Translator<'_> {
    /// Whether no routine divides this scalar or vector type, so that the block has to end for a loop.
    pub(super) fn divides_in_loop(&self, op: BinaryOp, ty: ir::Type, divisor: ir::Value) -> bool {
        let half = self.legaliser.word.bits() / 2;
        let is_digit = matches!(divisor.kind, ir::ValueKind::Int(digit @ 1..) if digit >> half == 0);
        matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
            && self.legaliser.runtime_integer(ty).is_none()
            && !is_digit
    }

    pub(super) fn divide_in_loops(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let (op, ty) = (operation(op), a.ty);
        if !ty.is_vector() {
            return self.long_division(op, a, b);
        }
        let (a, b) = (self.legaliser.lanes(a), self.legaliser.lanes(b));
        let operands: Vec<_> = a.iter().zip(&b).map(|(a, b)| (self.hold(a), self.hold(b))).collect();
        let mut results: Vec<Held> = Vec::new();
        for (a, b) in &operands {
            if !self.fits_so_far() {
                return self.legaliser.zero(ty);
            }
            let (a, b) = (self.fetch(a), self.fetch(b));
            let result = self.long_division(op, &a, &b);
            results.push(self.hold(&result));
        }
        let lanes: Vec<Val> = results.iter().map(|result| self.fetch(result)).collect();
        self.legaliser.vector_from(ty, &lanes)
    }

    /// One bit of the quotient for each trip round a loop.
    fn long_division(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        let (ty, bits) = (a.ty, self.legaliser.bits(a.ty));
        let zero = self.legaliser.zero(ty);
        let (dividend, divisor, sign) = if is_signed_division(op) {
            let ((a, a_sign), (b, b_sign)) =
                (self.legaliser.magnitude_and_sign(a), self.legaliser.magnitude_and_sign(b));
            (a, b, if is_remainder(op) { a_sign } else { self.legaliser.apply(Op::Xor, &a_sign, &b_sign) })
        } else {
            (a.clone(), b.clone(), zero.clone())
        };
        let (divisor, sign) = (self.hold(&divisor), self.hold(&sign));
        let counter = ir::Type::int(self.legaliser.word.bits());
        let (head, exit) = (self.legaliser.host.new_block(), self.legaliser.host.new_block());
        let params = [ty, ty, counter].map(|ty| self.add_params(head, ty, Upper::Any));
        let trips = self.legaliser.int(counter, bits.into());
        let entry = self.edge_with(head, &[&dividend, &zero, &trips]);
        self.jump(entry);

        // The dividend's bits move into the remainder as the quotient's take their place. The remainder is
        // at most the part of the dividend read so far, so doubling it never overflows.
        self.start_block(head);
        let [quotient, remainder, trips] = params.map(|param| self.fetch(&param));
        let divisor = self.fetch(&divisor);
        let next_bit = self.legaliser.shift_by(BinaryOp::LShr, &quotient, bits - 1);
        let remainder = self.legaliser.shift_by(BinaryOp::Shl, &remainder, 1);
        let remainder = self.legaliser.apply(Op::Or, &remainder, &next_bit);
        let fits = self.legaliser.icmp(IntPredicate::Uge, &remainder, &divisor);
        let reduced = self.legaliser.apply(Op::Sub, &remainder, &divisor);
        let remainder = self.legaliser.select(fits.part(), &reduced, &remainder);
        let quotient = self.legaliser.shift_by(BinaryOp::Shl, &quotient, 1);
        let digit = self.legaliser.int_cast(&fits, ty, Upper::Zero);
        let quotient = self.legaliser.apply(Op::Or, &quotient, &digit);
        let trips = self.legaliser.apply_imm(Op::Sub, &trips, 1);
        let more = self.legaliser.compare_imm(IntPredicate::Ne, &trips, 0);
        let result = self.hold(if is_remainder(op) { &remainder } else { &quotient });
        let again = self.edge_with(head, &[&quotient, &remainder, &trips]);
        self.branch_weighted(more, again, Edge::to(exit), [bits, 1]);

        self.start_block(exit);
        let (result, sign) = (self.fetch(&result), self.fetch(&sign));
        if is_signed_division(op) { self.legaliser.with_sign(&result, &sign) } else { result }
    }
}
