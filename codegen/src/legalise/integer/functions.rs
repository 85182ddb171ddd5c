//! Integer intrinsics at any width. One that fills a register exactly is a single node.

use dag_core::attrs::Flags;
use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

fn less(signed: bool) -> IntPredicate {
    if signed { IntPredicate::Slt } else { IntPredicate::Ult }
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// How many bits of its registers lie beyond the value.
    fn spare_bits(&self, value: &Val) -> u32 {
        self.ty(value.part()).bits() * value.parts.len() as u32 - self.bits(value.ty)
    }

    fn fills_register(&self, value: &Val) -> bool {
        value.parts.len() == 1 && self.spare_bits(value) == 0
    }

    pub(crate) fn integer_function(&mut self, op: Op, operands: &[Val]) -> Val {
        let (a, b) = (&operands[0], &operands[1.min(operands.len() - 1)]);
        match op {
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => self.extremum(op, a, b),
            Op::Abs if a.parts.len() == 1 => {
                let value = self.extended(a, Upper::Sign).part();
                Val::single(a.ty, self.node(op, self.ty(value), &[value]), Upper::Zero)
            }
            Op::Abs => self.magnitude_and_sign(a).0,
            Op::Ctpop => self.count_ones(a),
            Op::Ctlz | Op::Cttz => self.count_zeros(op, a, self.constant_index(b) == Some(1)),
            Op::Bswap | Op::BitReverse => self.reverse_bits(op, a),
            Op::Fshl | Op::Fshr => self.funnel_shift(op == Op::Fshl, a, b, &operands[2]),
            _ => self.saturating(op, a, b),
        }
    }

    fn extremum(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        let signed = matches!(op, Op::SMin | Op::SMax);
        if a.parts.len() == 1 {
            let upper = Upper::of(signed);
            let [x, y] = [a, b].map(|value| self.extended(value, upper).part());
            return Val::single(a.ty, self.op(op, x, y), upper);
        }
        let is_less = self.compare(less(signed), a, b);
        if matches!(op, Op::SMin | Op::UMin) {
            self.select(is_less, a, b)
        } else {
            self.select(is_less, b, a)
        }
    }

    /// A count in one register, as an integer of type `ty`, which can hold it.
    fn count_as(&mut self, count: Part, ty: ir::Type) -> Val {
        let count = Val::single(ir::Type::int(self.ty(count).bits()), count, Upper::Zero);
        Val { upper: Upper::Zero, ..self.int_cast(&count, ty, Upper::Zero) }
    }

    pub(crate) fn count_ones(&mut self, value: &Val) -> Val {
        let (parts, ty) = (self.extended(value, Upper::Zero).parts, self.ty(value.part()));
        let sum = parts.iter().fold(self.constant(ty, 0), |sum, &part| {
            let count = self.node(Op::Ctpop, ty, &[part]);
            self.op(Op::Add, sum, count)
        });
        self.count_as(sum, value.ty)
    }

    fn count_zeros(&mut self, op: Op, value: &Val, nonzero: bool) -> Val {
        let (ty, spare) = (self.ty(value.part()), self.spare_bits(value));
        if op == Op::Ctlz && !(nonzero && value.parts.len() == 1) {
            return self.leading_zeros(value);
        }
        let flags = if nonzero || spare > 0 { Flags::NONZERO } else { Flags::empty() };
        let (&top, below) = value.parts.split_last().expect("an integer has a part");
        let top = match op {
            Op::Ctlz => self.op_imm(Op::Shl, top, spare.into()),
            _ if nonzero || spare == 0 => top,
            _ => self.op_imm(Op::Or, top, 1 << (ty.bits() - spare)),
        };
        let count = below.iter().rev().fold(self.flagged(op, ty, &[top], flags), |above, &part| {
            let (own, above) = (
                self.flagged(op, ty, &[part], Flags::NONZERO),
                self.op_imm(Op::Add, above, ty.bits().into()),
            );
            let has_one = self.op_imm(Op::Ne, part, 0);
            self.choose(has_one, own, above)
        });
        self.count_as(count, value.ty)
    }

    fn reverse_bits(&mut self, op: Op, value: &Val) -> Val {
        let (ty, spare) = (self.ty(value.part()), self.spare_bits(value));
        let parts: Parts = value.parts.iter().rev().map(|&part| self.node(op, ty, &[part])).collect();
        let whole = Val::new(ir::Type::int(self.bits(value.ty) + spare), parts, Upper::Any);
        Val { ty: value.ty, upper: Upper::Zero, ..self.shift_by(BinaryOp::LShr, &whole, spare) }
    }

    fn funnel_shift(&mut self, left: bool, high: &Val, low: &Val, amount: &Val) -> Val {
        let bits = self.bits(high.ty);
        if self.fills_register(high) {
            let (ty, [high_part, low_part, amount]) =
                (self.ty(high.part()), [high, low, amount].map(Val::part));
            let result = match high_part == low_part {
                true => self.node(if left { Op::Rotl } else { Op::Rotr }, ty, &[high_part, amount]),
                false => {
                    self.node(if left { Op::Fshl } else { Op::Fshr }, ty, &[high_part, low_part, amount])
                }
            };
            return Val::single(high.ty, result, Upper::Any);
        }
        if bits == 1 {
            return if left { high.clone() } else { low.clone() };
        }
        let amount = match bits.is_power_of_two() {
            true => self.apply_imm(Op::And, amount, (bits - 1).into()),
            false => self.apply_imm(Op::URem, amount, bits.into()),
        };
        // The other half moves by the rest of the width in two steps, since it may have to move by all of it.
        let most = self.int(high.ty, (bits - 1).into());
        let rest = self.apply(Op::Sub, &most, &amount);
        let (high, low) = if left {
            let low = self.shift_by(BinaryOp::LShr, low, 1);
            (self.apply(Op::Shl, high, &amount), self.apply(Op::Srl, &low, &rest))
        } else {
            let high = self.shift_by(BinaryOp::Shl, high, 1);
            (self.apply(Op::Shl, &high, &rest), self.apply(Op::Srl, low, &amount))
        };
        self.apply(Op::Or, &high, &low)
    }

    /// The wrapped result of an `Add`, `Sub` or `Mul`, and whether it differs from the true one.
    pub(crate) fn with_overflow(&mut self, op: Op, signed: bool, a: &Val, b: &Val) -> (Val, Part) {
        let bits = self.bits(a.ty);
        if self.fills_register(a) && (op != Op::Mul || self.has_multiplier()) {
            let test = match (op, signed) {
                (Op::Add, true) => Op::SAddOverflows,
                (Op::Add, false) => Op::UAddOverflows,
                (Op::Sub, true) => Op::SSubOverflows,
                (Op::Sub, false) => Op::Ult,
                (_, true) => Op::SMulOverflows,
                (_, false) => Op::UMulOverflows,
            };
            return (self.apply(op, a, b), self.op(test, a.part(), b.part()));
        }
        if op == Op::Mul || self.spare_bits(a) > 0 {
            let (wide, upper) = (
                ir::Type::int(if op == Op::Mul { 2 * bits } else { bits + self.spare_bits(a) }),
                Upper::of(signed),
            );
            let [x, y] = [a, b].map(|value| self.int_cast(value, wide, upper));
            let exact = self.apply(op, &x, &y);
            let result = self.int_cast(&exact, a.ty, Upper::Any);
            let again = self.int_cast(&result, wide, upper);
            return (result, self.compare(IntPredicate::Ne, &again, &exact));
        }
        let result = self.apply(op, a, b);
        let overflows = match (signed, op) {
            (false, Op::Add) => self.compare(IntPredicate::Ult, &result, b),
            (false, _) => self.compare(IntPredicate::Ult, a, b),
            // The sign changed, although `b` pulled the same way as `a`.
            (true, _) => {
                let changed = self.apply(Op::Xor, &result, a);
                let pulled = self.apply(Op::Xor, if op == Op::Add { &result } else { a }, b);
                let both = self.apply(Op::And, &changed, &pulled);
                self.compare_imm(IntPredicate::Slt, &both, 0)
            }
        };
        (result, overflows)
    }

    /// The greatest value of an integer type. The least is its complement.
    pub(crate) fn greatest(&mut self, ty: ir::Type, signed: bool) -> Val {
        match (signed, self.bits(ty)) {
            (true, 1) => self.zero(ty),
            _ => {
                let ones = self.int(ty, -1);
                self.shift_by(BinaryOp::LShr, &ones, signed.into())
            }
        }
    }

    /// The greatest value, or the least if `like` is signed and negative.
    fn saturation_limit(&mut self, like: &Val, signed: bool) -> Val {
        let greatest = self.greatest(like.ty, signed);
        if !signed {
            return greatest;
        }
        let sign = self.shift_by(BinaryOp::AShr, like, self.bits(like.ty) - 1);
        self.apply(Op::Xor, &sign, &greatest)
    }

    fn saturating(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        if self.fills_register(a) || op == Op::USubSat && a.parts.len() == 1 {
            let [x, y] = [a, b].map(|value| self.extended(value, Upper::Zero).part());
            return Val::single(a.ty, self.op(op, x, y), Upper::Zero);
        }
        let signed = matches!(op, Op::SAddSat | Op::SSubSat);
        let wrapping = if matches!(op, Op::SAddSat | Op::UAddSat) { Op::Add } else { Op::Sub };
        let (result, overflows) = self.with_overflow(wrapping, signed, a, b);
        let limit = if op == Op::USubSat { self.zero(a.ty) } else { self.saturation_limit(a, signed) };
        self.select(overflows, &limit, &result)
    }

    pub(crate) fn saturating_shift(&mut self, signed: bool, value: &Val, amount: &Val) -> Val {
        let shifted = self.apply(Op::Shl, value, amount);
        let back = self.apply(if signed { Op::Sra } else { Op::Srl }, &shifted, amount);
        let (overflows, limit) =
            (self.compare(IntPredicate::Ne, &back, value), self.saturation_limit(value, signed));
        self.select(overflows, &limit, &shifted)
    }

    /// The nearest value of type `ty`.
    pub(crate) fn clamp_to(&mut self, value: &Val, ty: ir::Type, signed: bool) -> Val {
        let result = self.int_cast(value, ty, Upper::of(signed));
        if self.bits(ty) >= self.bits(value.ty) {
            return self.extended(&result, Upper::of(signed));
        }
        let greatest = self.greatest(ty, signed);
        let least = self.not(&greatest);
        let [above, below] =
            [&greatest, &least].map(|bound| self.int_cast(bound, value.ty, Upper::of(signed)));
        let (above, below) =
            (self.compare(less(signed), &above, value), self.compare(less(signed), value, &below));
        let result = self.select(above, &greatest, &result);
        let result = self.select(below, &least, &result);
        self.extended(&result, Upper::of(signed))
    }

    /// A product rounds down, and a quotient towards zero.
    pub(crate) fn fixed_point(
        &mut self,
        signed: bool,
        divide: bool,
        saturate: bool,
        operands: &[Val],
    ) -> Val {
        let (ty, bits) = (operands[0].ty, self.bits(operands[0].ty));
        let Some(scale) =
            self.constant_index(&operands[2]).filter(|&scale| scale <= bits - u32::from(signed && divide))
        else {
            self.fail("the scale of a fixed-point number is beyond its width");
            return operands[0].clone();
        };
        let [a, b] =
            [0, 1].map(|index| self.int_cast(&operands[index], ir::Type::int(2 * bits), Upper::of(signed)));
        let exact = if divide {
            let scaled = self.shift_by(BinaryOp::Shl, &a, scale);
            self.apply(if signed { Op::SDiv } else { Op::UDiv }, &scaled, &b)
        } else {
            let product = self.apply(Op::Mul, &a, &b);
            self.shift_by(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, &product, scale)
        };
        if saturate { self.clamp_to(&exact, ty, signed) } else { self.int_cast(&exact, ty, Upper::Any) }
    }

    pub(crate) fn three_way_compare(&mut self, signed: bool, a: &Val, b: &Val, ty: ir::Type) -> Val {
        let (greater, less) = (self.compare(less(signed), b, a), self.compare(less(signed), a, b));
        let order = Val::single(ir::Type::int(2), self.op(Op::Sub, greater, less), Upper::Sign);
        self.int_cast(&order, ty, Upper::Sign)
    }
}
