//! Division of integers of several words.

use dag_core::attrs::Flags;
use dag_core::op::Op;
use dag_core::ty::low_mask;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use crate::build::opcodes::operation;
use crate::build::{Builder, Edge, Held, Upper, Val};

fn is_signed(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::SRem)
}

fn is_remainder(op: Op) -> bool {
    matches!(op, Op::URem | Op::SRem)
}

impl Builder<'_> {
    pub(crate) fn wide_divide(&mut self, op: Op, flags: Flags, a: &Val, b: &Val) -> Val {
        let upper = Upper::of(is_signed(op));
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
        match divisor.filter(|&divisor| divisor != 0 && divisor >> half == 0) {
            Some(divisor) if a.parts.len() > 2 => self.divide_by_digit(op, &a, divisor as i128),
            _ if a.parts.len() > 2 => {
                self.unsupported(format_args!("this division of {:?}", a.ty));
                a
            }
            _ => {
                let (whole, ty) = (ir::Type::int(2 * self.word.bits()), a.ty);
                let result =
                    self.call_operation(op, &[Val { ty: whole, ..a }, Val { ty: whole, ..b }], whole);
                Val::new(ty, result.parts, upper)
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
            if is_signed(op) { self.magnitude_and_sign(a) } else { (a.clone(), self.zero(a.ty)) };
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
        if is_signed(op) { self.with_sign(&result, &sign) } else { result }
    }

    /// Whether no routine divides this scalar or vector type, so that the block has to end for a loop.
    pub(crate) fn divides_in_loop(&self, op: BinaryOp, ty: ir::Type, divisor: ir::Value) -> bool {
        let half = self.word.bits() / 2;
        let is_digit = matches!(divisor.kind, ir::ValueKind::Int(digit @ 1..) if digit >> half == 0);
        matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
            && self.bits(ty) > 2 * self.word.bits()
            && !is_digit
    }

    pub(crate) fn divide_in_loops(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let (op, ty) = (operation(op), a.ty);
        if !ty.is_vector() {
            return self.long_division(op, a, b);
        }
        let (a, b) = (self.lanes(a), self.lanes(b));
        let operands: Vec<_> = a.iter().zip(&b).map(|(a, b)| (self.hold(a), self.hold(b))).collect();
        let mut results: Vec<Held> = Vec::new();
        for (a, b) in &operands {
            if !self.check_size() {
                return self.zero(ty);
            }
            let (a, b) = (self.fetch(a), self.fetch(b));
            let result = self.long_division(op, &a, &b);
            results.push(self.hold(&result));
        }
        let lanes: Vec<Val> = results.iter().map(|result| self.fetch(result)).collect();
        self.vector_from(ty, &lanes)
    }

    /// One bit of the quotient for each trip round a loop.
    fn long_division(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        let (ty, bits) = (a.ty, self.bits(a.ty));
        let zero = self.zero(ty);
        let (dividend, divisor, sign) = if is_signed(op) {
            let ((a, a_sign), (b, b_sign)) = (self.magnitude_and_sign(a), self.magnitude_and_sign(b));
            (a, b, if is_remainder(op) { a_sign } else { self.apply(Op::Xor, &a_sign, &b_sign) })
        } else {
            (a.clone(), b.clone(), zero.clone())
        };
        let (divisor, sign) = (self.hold(&divisor), self.hold(&sign));
        let counter = ir::Type::int(self.word.bits());
        let (head, exit) = (self.new_block(), self.new_block());
        let params = [ty, ty, counter].map(|ty| self.add_params(head, ty, Upper::Any));
        let trips = self.int(counter, bits.into());
        let entry = self.edge_with(head, &[&dividend, &zero, &trips]);
        self.jump(entry);

        // The dividend's bits move into the remainder as the quotient's take their place. The remainder is
        // at most the part of the dividend read so far, so doubling it never overflows.
        self.start_block(head);
        let [quotient, remainder, trips] = params.map(|param| self.fetch(&param));
        let divisor = self.fetch(&divisor);
        let next_bit = self.shift_by(BinaryOp::LShr, &quotient, bits - 1);
        let remainder = self.shift_by(BinaryOp::Shl, &remainder, 1);
        let remainder = self.apply(Op::Or, &remainder, &next_bit);
        let fits = self.icmp(IntPredicate::Uge, &remainder, &divisor);
        let reduced = self.apply(Op::Sub, &remainder, &divisor);
        let remainder = self.select(fits.part(), &reduced, &remainder);
        let quotient = self.shift_by(BinaryOp::Shl, &quotient, 1);
        let digit = self.int_cast(&fits, ty, Upper::Zero);
        let quotient = self.apply(Op::Or, &quotient, &digit);
        let trips = self.apply_imm(Op::Sub, &trips, 1);
        let more = self.compare_imm(IntPredicate::Ne, &trips, 0);
        let result = self.hold(if is_remainder(op) { &remainder } else { &quotient });
        let again = self.edge_with(head, &[&quotient, &remainder, &trips]);
        self.branch_weighted(more, again, Edge::to(exit), [bits, 1]);

        self.start_block(exit);
        let (result, sign) = (self.fetch(&result), self.fetch(&sign));
        if is_signed(op) { self.with_sign(&result, &sign) } else { result }
    }
}
