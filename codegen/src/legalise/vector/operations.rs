//! Operations that treat each lane alike: on whole registers where the target can, and else lane by lane.

use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader::{self as ir, BinaryOp};
use smallvec::SmallVec;

use super::packed::{Packed, is_mask};
use crate::legalise::lanewise::Lanewise;
use crate::legalise::opcodes::{self, comparison, float_comparison};
use crate::legalise::value::{Part, Upper, Val};
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The first operand decides whether this is done once or for each lane. A later scalar serves every lane.
    pub(crate) fn lanewise(
        &mut self,
        operation: Lanewise,
        flags: ir::Flags,
        operands: &[Val],
        ty: ir::Type,
    ) -> Val {
        if !operands[0].ty.is_vector() {
            return self.scalar_operation(operation, flags, operands, ty);
        }
        if let Some(results) = self.on_one_bit(operation, operands) {
            return if ty.is_aggregate() { self.aggregate(ty, &results) } else { results[0].clone() };
        }
        let whole = self.on_registers(operation, flags, operands, ty);
        whole.unwrap_or_else(|| self.unroll(operation, flags, operands, ty))
    }

    pub(crate) fn lanewise_binary(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        self.lanewise(Lanewise::Binary(op), ir::Flags::empty(), &[a.clone(), b.clone()], a.ty)
    }

    /// `ty` is a vector, or a pair of them.
    pub(crate) fn unroll(
        &mut self,
        operation: Lanewise,
        flags: ir::Flags,
        operands: &[Val],
        ty: ir::Type,
    ) -> Val {
        let vectors = self.leaves(ty);
        let last = vectors[vectors.len() - 1].0.scalar();
        let mut results = vec![Vec::new(); vectors.len()];
        for index in 0..self.lane_count(operands[0].ty) {
            if !self.has_room_for(0) {
                return self.zero(ty);
            }
            let scalars = operands.iter().map(|operand| match operand.ty.is_vector() {
                true => self.lane(operand, index),
                false => operand.clone(),
            });
            let scalars: SmallVec<[Val; 3]> = scalars.collect();
            let values = self.scalar_results(operation, flags, &scalars, last);
            results.iter_mut().zip(values).for_each(|(lanes, value)| lanes.push(value));
        }
        let mut vectors: Vec<Val> =
            vectors.iter().zip(results).map(|(&(ty, _), lanes)| self.vector_from(ty, &lanes)).collect();
        if ty.is_aggregate() { self.aggregate(ty, &vectors) } else { vectors.remove(0) }
    }

    /// No node gets the flags: what they promise doesn't hold for padding.
    pub(crate) fn on_registers(
        &mut self,
        operation: Lanewise,
        flags: ir::Flags,
        operands: &[Val],
        ty: ir::Type,
    ) -> Option<Val> {
        let first = self.packed(&operands[0])?;
        let result = match operation {
            Lanewise::Cast(op) => self.cast_registers(op, flags, &operands[0], ty)?,
            Lanewise::ToIntSat { signed } => return self.clamped_conversion(signed, &operands[0], ty),
            Lanewise::Select => self.select_lanes(&operands[0], &operands[1], &operands[2])?,
            Lanewise::Binary(op) if is_mask(ty) => {
                let op = match op {
                    BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor => Op::Xor,
                    BinaryOp::Mul | BinaryOp::And => Op::And,
                    BinaryOp::Or => Op::Or,
                    _ => return None,
                };
                let second = self.mask_for(&operands[1], first.ty)?;
                self.map_registers(&[&first, &second], first.ty, |builder, _, parts| {
                    builder.vector_math(op, parts)
                })?
            }
            _ if is_mask(operands[0].ty) => return None,
            Lanewise::Binary(BinaryOp::Shl) => self.shift_lanes(Op::Shl, &first, &operands[1])?,
            Lanewise::Binary(BinaryOp::LShr) => self.shift_lanes(Op::Srl, &first, &operands[1])?,
            Lanewise::Binary(BinaryOp::AShr) => self.shift_lanes(Op::Sra, &first, &operands[1])?,
            Lanewise::Binary(op @ (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)) => {
                let (op, divisors) = (opcodes::operation(op), self.packed(&operands[1])?);
                // A lane of padding might be divided by zero, or overflow.
                let is_safe = |&part: &Part| self.graph.as_signed(part).is_some_and(|divisor| divisor > 0);
                (first.lanes.is_multiple_of(first.ty.lanes()) || divisors.parts.iter().all(is_safe))
                    .then_some(())?;
                self.map_registers(&[&first, &divisors], first.ty, |builder, ty, parts| {
                    builder.divide_lanes(op, ty, parts)
                })?
            }
            Lanewise::Binary(op) => self.each_register(opcodes::operation(op), &first, first.ty, operands)?,
            Lanewise::ICmp(predicate) => {
                self.each_register(comparison(predicate), &first, first.ty, operands)?
            }
            Lanewise::FCmp(predicate) => {
                self.each_register(float_comparison(predicate)?, &first, first.ty.as_int(), operands)?
            }
            Lanewise::Integer(op @ (Op::Fshl | Op::Fshr)) => return self.funnel_lanes(op, &first, operands),
            Lanewise::Integer(op) | Lanewise::Float(op) => {
                self.each_register(op, &first, first.ty, operands)?
            }
            Lanewise::MulAdd if self.fuses(first.ty) => {
                self.each_register(Op::Fma, &first, first.ty, operands)?
            }
            Lanewise::MulAdd => {
                let product = self.lanewise_binary(BinaryOp::FMul, &operands[0], &operands[1]);
                return Some(self.lanewise_binary(BinaryOp::FAdd, &product, &operands[2]));
            }
            _ => return None,
        };
        self.unpacked(result, ty)
    }

    fn each_register(&mut self, op: Op, first: &Packed, result: Ty, operands: &[Val]) -> Option<Packed> {
        self.supports(op, first.ty, Ty::VOID).then_some(())?;
        let others = operands[1..].iter().filter(|operand| operand.ty.is_vector());
        let others: SmallVec<[Packed; 2]> =
            others.map(|vector| self.packed(vector)).collect::<Option<_>>()?;
        let sources: SmallVec<[&Packed; 3]> = [first].into_iter().chain(&others).collect();
        self.map_registers(&sources, result, |builder, result, parts| {
            builder.supports(op, builder.ty(parts[0]), Ty::VOID).then(|| builder.node(op, result, parts))
        })
    }

    /// Whether a product and a sum that may be fused are better so.
    pub(crate) fn fuses(&self, ty: Ty) -> bool {
        self.description.prefer_fma && self.target.covers(Key::new(Op::Fma, ty), self.mode)
    }

    /// The prelude lowers a division of every lane by one small constant, if the target has what that takes.
    fn divide_lanes(&mut self, op: Op, ty: Ty, parts: &[Part]) -> Option<Part> {
        let power =
            self.graph.as_signed(parts[1]).filter(|&divisor| divisor > 1 && divisor.count_ones() == 1);
        if let Some(power) = power.filter(|_| matches!(op, Op::SDiv | Op::SRem)) {
            return self.divide_by_power(op, parts[0], power.ilog2());
        }
        let product = if matches!(op, Op::SDiv | Op::SRem) { Op::MulHiS } else { Op::MulHiU };
        let needed = [product, Op::Mul, Op::Add, Op::Sub, Op::SrlAll, Op::SraAll];
        let is_lowered = matches!(ty.lane_bits(), 16 | 32)
            && ty.bits() >= Ty::MAX_BITS
            && self.graph.as_signed(parts[1]).is_some_and(|divisor| divisor > 2 && divisor.count_ones() > 1)
            && needed.into_iter().all(|op| self.supports(op, ty, Ty::VOID));
        if !is_lowered {
            return self.vector_math(op, parts);
        }
        let quotient = self.node(if product == Op::MulHiS { Op::SDiv } else { Op::UDiv }, ty, parts);
        if matches!(op, Op::SDiv | Op::UDiv) {
            return Some(quotient);
        }
        let multiple = self.node(Op::Mul, ty, &[quotient, parts[1]]);
        Some(self.node(Op::Sub, ty, &[parts[0], multiple]))
    }

    /// A signed division by `2^shift`. It rounds towards zero, so a negative lane first gets one less than the divisor added.
    fn divide_by_power(&mut self, op: Op, dividend: Part, shift: u32) -> Option<Part> {
        let (ty, bits) = (self.ty(dividend), self.ty(dividend).lane_bits());
        let shifted = |builder: &mut Self, op, part, amount: u32| {
            let amount = builder.constant(builder.pointer, amount.into());
            builder.vector_math(op, &[part, amount])
        };
        let signs = if shift == 1 { dividend } else { shifted(self, Op::SraAll, dividend, bits - 1)? };
        let bias = shifted(self, Op::SrlAll, signs, bits - shift)?;
        let biased = self.vector_math(Op::Add, &[dividend, bias])?;
        if op == Op::SDiv {
            return shifted(self, Op::SraAll, biased, shift);
        }
        let kept = self.constant_lanes(ty, |_| low_mask(bits) & !low_mask(shift));
        let multiple = self.vector_math(Op::And, &[biased, kept])?;
        self.vector_math(Op::Sub, &[dividend, multiple])
    }

    /// The scalar that is in every lane, with the bits beyond the lane clear.
    fn common_lane(&mut self, part: Part) -> Option<Part> {
        let ty = self.ty(part);
        if let Some(lane) = self.graph.as_uniform(part) {
            return Some(self.constant(self.scalar_for(ty), lane));
        }
        match (self.graph.op(part), self.graph.operands(part.node())) {
            (Op::Concat, &[low, high]) if low == high => self.common_lane(low),
            (Op::Splat, &[scalar]) => Some(self.extend_in_register(scalar, ty.lane_bits(), Upper::Zero)),
            _ => None,
        }
    }

    fn shift_lanes(&mut self, op: Op, value: &Packed, amounts: &Val) -> Option<Packed> {
        let (bits, amounts) = (value.ty.lane_bits(), self.packed(amounts)?);
        let all = match op {
            Op::Shl => Op::ShlAll,
            Op::Srl => Op::SrlAll,
            _ => Op::SraAll,
        };
        self.map_registers(&[value, &amounts], value.ty, |builder, ty, parts| {
            if let Some(amount) =
                builder.common_lane(parts[1]).filter(|_| builder.supports(all, ty, Ty::VOID))
            {
                let amount = builder.resize(amount, builder.pointer, Upper::Zero);
                return Some(builder.node(all, ty, &[parts[0], amount]));
            }
            let is_direct = builder.target.covers(Key::new(op, ty), builder.mode);
            if let Some(amounts) = builder.constant_of(parts[1]).filter(|_| op == Op::Shl && !is_direct) {
                let factors =
                    builder.constant_lanes(ty, |lane| 1 << ((amounts >> (lane * bits)) % u128::from(bits)));
                return builder.vector_math(Op::Mul, &[parts[0], factors]);
            }
            builder.vector_math(op, parts)
        })
    }

    /// A funnel shift of every lane by one constant.
    fn funnel_lanes(&mut self, op: Op, high: &Packed, operands: &[Val]) -> Option<Val> {
        let (ty, bits, amounts) = (operands[0].ty, i128::from(high.ty.lane_bits()), &operands[2].parts);
        let amount =
            self.common_lane(amounts[0]).filter(|_| amounts.iter().all(|&other| other == amounts[0]))?;
        let amount = self.constant_of(amount)? as i128 % bits;
        if amount == 0 {
            return Some(operands[usize::from(op == Op::Fshr)].clone());
        }
        let left = if op == Op::Fshl { amount } else { bits - amount };
        let (left, right) = (self.uniform(ty, left), self.uniform(ty, bits - left));
        let high = self.lanewise_binary(BinaryOp::Shl, &operands[0], &left);
        let low = self.lanewise_binary(BinaryOp::LShr, &operands[1], &right);
        Some(self.lanewise_binary(BinaryOp::Or, &high, &low))
    }

    fn select_lanes(&mut self, condition: &Val, if_true: &Val, if_false: &Val) -> Option<Packed> {
        let ty = self.packed(if is_mask(if_true.ty) { condition } else { if_true })?.ty;
        let mask = self.mask_for(condition, ty)?;
        let [if_true, if_false] = [if_true, if_false].map(|arm| match is_mask(arm.ty) {
            true => self.mask_for(arm, ty),
            false => self.packed(arm),
        });
        let (if_true, if_false) = (if_true?, if_false?);
        self.map_registers(&[&mask, &if_true, &if_false], ty, |builder, _, parts| {
            builder.blend(parts[0], parts[1], parts[2])
        })
    }

    /// The bits of `if_set` where `mask` has ones, and those of `if_clear` elsewhere.
    pub(super) fn blend(&mut self, mask: Part, if_set: Part, if_clear: Part) -> Option<Part> {
        let (ty, bits) = (self.ty(if_set), self.ty(mask));
        // With zero on one side, the logic below is a single operation.
        let has_zero = [if_set, if_clear].into_iter().any(|arm| self.constant_of(arm) == Some(0));
        if !has_zero && self.supports(Op::SelectLanes, ty, Ty::VOID) {
            return Some(self.node(Op::SelectLanes, ty, &[mask, if_set, if_clear]));
        }
        let ones = self.constant(bits, u128::MAX);
        let inverse = self.vector_math(Op::Xor, &[mask, ones])?;
        let [set, clear] = [(mask, if_set), (inverse, if_clear)].map(|(mask, arm)| {
            // Poison in a lane that isn't chosen must not reach the result.
            let arm = self.node(Op::Freeze, ty, &[arm]);
            let arm = self.reinterpret(arm, bits)?;
            self.vector_math(Op::And, &[mask, arm])
        });
        let both = self.vector_math(Op::Or, &[set?, clear?])?;
        self.reinterpret(both, ty)
    }
}
