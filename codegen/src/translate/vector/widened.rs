//! C widens narrow lanes before it computes with them, and so does the IR. These idioms work on them as they were.

use dag_core::op::Op as NodeOp;
use llvm_reader::{self as ir, BinaryOp, CastOp, Op, Ordering, ValueKind};

use crate::legalise::{Lanewise, Val};
use crate::translate::Translator;

/// How many instructions may lie between a load and its extension.
const LOAD_REACH: usize = 16;

impl Translator<'_> {
    /// The operation that gives a value, if the open graph has all of its operands. Nothing holds them for another.
    pub(super) fn origin(&self, value: ir::Value) -> Option<Op> {
        let (op, mut has_all) = (self.definition(value)?.op, true);
        op.for_each_operand(&self.body.pool, |operand| has_all &= self.is_in_open_graph(operand));
        has_all.then_some(op)
    }

    /// What a value is an extension of, and whether that is by its sign.
    pub(super) fn before_widening(&self, value: ir::Value) -> Option<(ir::Value, bool)> {
        match self.origin(value)? {
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt), narrow) => Some((narrow, op == CastOp::SExt)),
            _ => None,
        }
    }

    pub(super) fn operands_of(&self, value: ir::Value, wanted: BinaryOp) -> Option<[ir::Value; 2]> {
        match self.origin(value)? {
            Op::Binary(op, a, b) if op == wanted => Some([a, b]),
            _ => None,
        }
    }

    /// The arguments of a call of an intrinsic.
    pub(super) fn arguments_to(&self, op: Op, prefix: &str) -> Option<&[ir::Argument]> {
        let Op::Call(call) = op else { return None };
        let call = &self.body[call];
        self.intrinsic_name(call)?.starts_with(prefix).then(|| &self.body[call.arguments])
    }

    fn in_every_lane(&self, value: ir::Value) -> Option<i64> {
        match value.kind {
            ValueKind::Zero => Some(0),
            ValueKind::Splat(lane) if let ValueKind::Int(number) = self.body[lane].kind => Some(number),
            _ => None,
        }
    }

    /// The other operand, if a value is the minimum or maximum that `intrinsic` gives with this bound.
    fn before_bounding(&self, value: ir::Value, intrinsic: &str, bound: i64) -> Option<ir::Value> {
        let [other, limit] = self.arguments_to(self.origin(value)?, intrinsic)? else { return None };
        (self.in_every_lane(limit.value) == Some(bound)).then_some(other.value)
    }

    /// A truncation that is better done early, or that gives the high half of a product, a rounded average or a saturated
    /// sum of lanes of its own type.
    pub(super) fn narrow_idiom(&mut self, wide: ir::Value, ty: ir::Type) -> Option<Val> {
        let bits = self.legaliser.bits(ty);
        if let Some(narrow) = self.product_of_truncated(wide, ty).or_else(|| self.clamped_to_bytes(wide, ty))
        {
            return Some(narrow);
        }
        (matches!(bits, 8 | 16) && self.legaliser.bits(wide.ty) >= 2 * bits).then_some(())?;
        let narrow = |operands: [ir::Value; 2]| {
            let [(a, is_signed), (b, other)] =
                [self.before_widening(operands[0])?, self.before_widening(operands[1])?];
            (a.ty == ty && b.ty == ty && is_signed == other).then_some(([a, b], is_signed))
        };
        let unsigned = |operands| narrow(operands).filter(|&(_, is_signed)| !is_signed).map(|it| it.0);
        let (op, operands) = match self.origin(wide)? {
            Op::Binary(BinaryOp::LShr, sum, amount) if self.in_every_lane(amount) == Some(1) => {
                let operands = self.get_all(unsigned(self.without_one(sum)?)?.into_iter());
                return Some(self.legaliser.rounded_average(&operands[0], &operands[1]));
            }
            Op::Binary(BinaryOp::LShr, product, amount)
                if self.in_every_lane(amount) == Some(bits.into()) =>
            {
                let (factors, is_signed) = narrow(self.operands_of(product, BinaryOp::Mul)?)?;
                (if is_signed { NodeOp::MulHiS } else { NodeOp::MulHiU }, factors)
            }
            _ => {
                let sum = self.before_bounding(wide, "llvm.umin.", (1 << bits) - 1)?;
                (NodeOp::UAddSat, unsigned(self.operands_of(sum, BinaryOp::Add)?)?)
            }
        };
        let operands = self.get_all(operands.into_iter());
        self.legaliser.on_registers(Lanewise::Integer(op), ir::Flags::empty(), &operands, ty)
    }

    /// Few processors multiply lanes of 64 bits, which a loop's counter has.
    fn product_of_truncated(&mut self, wide: ir::Value, ty: ir::Type) -> Option<Val> {
        let is_alone = matches!(wide.kind, ValueKind::Local(local) if self.body[local].uses == 1);
        (is_alone && self.legaliser.bits(wide.ty) == 64 && self.legaliser.bits(ty) == 32).then_some(())?;
        let [a, b] = self.operands_of(wide, BinaryOp::Mul)?.map(|factor| {
            let factor = self.get(factor);
            self.legaliser.lanewise(Lanewise::Cast(CastOp::Trunc), ir::Flags::empty(), &[factor], ty)
        });
        Some(self.legaliser.lanewise_binary(BinaryOp::Mul, &a, &b))
    }

    /// Lanes of 32 bits that are clamped to unsigned bytes.
    fn clamped_to_bytes(&mut self, wide: ir::Value, ty: ir::Type) -> Option<Val> {
        (self.legaliser.bits(wide.ty) == 32 && self.legaliser.bits(ty) == 8).then_some(())?;
        let positive = self.before_bounding(wide, "llvm.umin.", 0xff)?;
        let value = self.get(self.before_bounding(positive, "llvm.smax.", 0)?);
        self.legaliser.saturated_bytes(&value, ty)
    }

    /// The other two terms of a sum of three, of which one is 1.
    fn without_one(&self, sum: ir::Value) -> Option<[ir::Value; 2]> {
        let [a, b] = self.operands_of(sum, BinaryOp::Add)?;
        if self.in_every_lane(b) == Some(1) {
            return self.operands_of(a, BinaryOp::Add);
        }
        [(a, b), (b, a)].into_iter().find_map(|(inner, other)| {
            let [term, one] = self.operands_of(inner, BinaryOp::Add)?;
            (self.in_every_lane(one) == Some(1)).then_some([term, other])
        })
    }

    /// `get`, for the operand of an extension. That works on blocks, so a load for it alone fetches each by itself.
    pub(super) fn get_in_blocks(&mut self, value: ir::Value) -> Val {
        self.load_again_in_blocks(value).unwrap_or_else(|| self.get(value))
    }

    fn load_again_in_blocks(&mut self, value: ir::Value) -> Option<Val> {
        let (ValueKind::Local(local), Op::Load { address, access }) = (value.kind, self.origin(value)?)
        else {
            return None;
        };
        let (body, load) = (self.body, self.body[local].inst?);
        let between =
            body.insts.get(load.index() + 1..self.inst.index()).filter(|it| it.len() <= LOAD_REACH)?;
        let is_harmless = |inst: &ir::Inst| match inst.op {
            Op::Load { access, .. } => {
                access.ordering == Ordering::NotAtomic && !inst.flags.contains(ir::Flags::VOLATILE)
            }
            op => matches!(op, Op::Gep { .. } | Op::Cast(..) | Op::Binary(..)),
        };
        let is_alone = body[local].uses == 1 && body[local].block == self.block;
        (is_alone && is_harmless(&body[load]) && between.iter().all(is_harmless)).then_some(())?;
        let address = self.address_of(address, access.align, body[load].flags);
        self.legaliser.load_blocks_of_wide(value.ty, address)
    }
}
