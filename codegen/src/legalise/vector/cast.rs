//! Casts of packed vectors, other than `bitcast`.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, CastOp};

use super::packed::{Packed, is_mask};
use super::resize::Resize;
use crate::legalise::lanewise::Lanewise;
use crate::legalise::value::Val;
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(super) fn cast_registers(
        &mut self,
        op: CastOp,
        flags: ir::Flags,
        value: &Val,
        to: ir::Type,
    ) -> Option<Packed> {
        let (source, target) = (self.packed(value)?, self.register_for(to)?);
        match op {
            CastOp::FpExt | CastOp::FpTrunc => self.resize_lanes(source, target, Resize::Float),
            CastOp::SiToFp | CastOp::UiToFp => {
                let (from, into) = (self.bits(value.ty), target.lane_bits());
                if let Some(floats) = self.widen_to_floats(value, target, op == CastOp::SiToFp) {
                    return Some(floats);
                }
                let integers = self
                    .integer_lanes(value, target.as_int(), op == CastOp::SiToFp)
                    .filter(|_| from <= into)?;
                let op = if op == CastOp::UiToFp && from == into { Op::UiToFp } else { Op::SiToFp };
                self.convert_each(op, &integers, target)
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                let (from, into) = (source.ty.lane_bits(), target.lane_bits());
                (into <= from && !is_mask(to)).then_some(())?;
                let is_signed = op == CastOp::FpToSi;
                let op = if !is_signed && from == into { Op::FpToUi } else { Op::FpToSi };
                // Half as many bits are enough if they have room for a sign.
                let half = self
                    .vector_of(Ty::int(from / 2))
                    .filter(|_| 2 * into < from || 2 * into == from && is_signed);
                let integers =
                    match half.and_then(|half| Some((half, self.wide_to_blocks(op, &source, half)?))) {
                        Some((ty, parts)) => Packed { ty, parts, ..source },
                        None => self.convert_each(op, &source, source.ty.as_int())?,
                    };
                self.resize_lanes(integers, target, Resize::InRange { signed: is_signed })
            }
            _ if is_mask(to) => self.map_registers(&[&source], source.ty, |builder, ty, parts| {
                let one = builder.constant_lanes(ty, |_| 1);
                let low_bit = builder.vector_math(Op::And, &[parts[0], one])?;
                builder.vector_math(Op::Eq, &[low_bit, one])
            }),
            CastOp::Trunc if flags.intersects(ir::Flags::NSW | ir::Flags::NUW) => {
                self.resize_lanes(source, target, Resize::InRange { signed: flags.contains(ir::Flags::NSW) })
            }
            _ => self.integer_lanes(value, target, op == CastOp::SExt),
        }
    }

    /// A saturating conversion to integers so narrow that floats hold their limits exactly.
    pub(super) fn clamped_conversion(&mut self, signed: bool, value: &Val, to: ir::Type) -> Option<Val> {
        let (source, bits) = (self.packed(value)?, self.bits(to));
        (source.ty.lane_bits() == 32 && matches!(bits, 8 | 16)).then_some(())?;
        let (least, end) = if signed { (-1 << (bits - 1), 1 << (bits - 1)) } else { (0, 1 << bits) };
        let clamped = self.map_registers(&[&source], source.ty, |builder, ty, parts| {
            [Op::FOeq, Op::FOgt, Op::FOlt]
                .iter()
                .all(|&op| builder.supports(op, ty, Ty::VOID))
                .then_some(())?;
            let mut lanes = parts[0];
            for (test, limit) in [(Op::FOeq, None), (Op::FOgt, Some(least)), (Op::FOlt, Some(end - 1))] {
                let other = builder.constant_lanes(ty, |_| (limit.unwrap_or(0_i32) as f32).to_bits().into());
                // Only a NaN is unequal to itself, and it becomes zero.
                let is_kept = builder.node(test, ty.as_int(), &[lanes, limit.map_or(lanes, |_| other)]);
                lanes = builder.blend(is_kept, lanes, other)?;
            }
            Some(lanes)
        })?;
        let (clamped, op) =
            (self.unpacked(clamped, value.ty)?, if signed { CastOp::FpToSi } else { CastOp::FpToUi });
        let integers = self.cast_registers(op, ir::Flags::empty(), &clamped, to)?;
        self.unpacked(integers, to)
    }

    /// Signed lanes of 32 bits, clamped to unsigned bytes. Saturating to 16 bits first leaves half as much to clamp.
    pub(crate) fn saturated_bytes(&mut self, value: &Val, to: ir::Type) -> Option<Val> {
        let halves = to.with_scalar(ir::Type::int(16));
        let (source, register) = (self.packed(value)?, self.register_for(halves)?);
        self.supports(Op::NarrowSat, register, source.ty).then_some(())?;
        let saturated = self.resize_lanes(source, register, Resize::InRange { signed: true })?;
        let mut lanes = self.unpacked(saturated, halves)?;
        for (op, bound) in [(Op::SMax, 0), (Op::UMin, 0xff)] {
            let operands = [lanes, self.uniform(halves, bound)];
            lanes = self.lanewise(Lanewise::Integer(op), ir::Flags::empty(), &operands, halves);
        }
        Some(self.lanewise(Lanewise::Cast(CastOp::Trunc), ir::Flags::empty(), &[lanes], to))
    }

    /// Converts from signed integers that are half as wide as the floats, a block to each wide register.
    fn widen_to_floats(&mut self, value: &Val, to: Ty, signed: bool) -> Option<Packed> {
        self.wide_for(to, self.lane_count(value.ty))?;
        let half = self.vector_of(Ty::int(to.lane_bits() / 2))?;
        (self.bits(value.ty) + u32::from(!signed) <= half.lane_bits()).then_some(())?;
        let integers = self.integer_lanes(value, half, signed)?;
        Some(Packed { ty: to, parts: self.blocks_to_wide(Op::SiToFp, &integers, to)?, ..integers })
    }

    /// Extends or truncates integers to the lanes of `ty`.
    fn integer_lanes(&mut self, value: &Val, ty: Ty, signed: bool) -> Option<Packed> {
        if !is_mask(value.ty) {
            let source = self.packed(value)?;
            return self.resize_lanes(source, ty, if signed { Resize::Signed } else { Resize::Unsigned });
        }
        let mask = self.mask_for(value, ty)?;
        if signed {
            return Some(mask);
        }
        self.map_registers(&[&mask], ty, |builder, ty, parts| {
            let one = builder.constant_lanes(ty, |_| 1);
            builder.vector_math(Op::And, &[parts[0], one])
        })
    }

    fn convert_each(&mut self, op: Op, source: &Packed, to: Ty) -> Option<Packed> {
        self.map_registers(&[source], to, |builder, to, parts| {
            builder.vector_node(op, to, builder.ty(parts[0]), parts)
        })
    }
}
