//! Casts of packed vectors, other than `bitcast`.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, CastOp};

use super::packed::{Packed, is_mask};
use super::resize::Resize;
use crate::legalise::value::Val;
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(super) fn cast_registers(&mut self, op: CastOp, value: &Val, to: ir::Type) -> Option<Packed> {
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
                self.resize_lanes(integers, target, Resize::Unsigned)
            }
            _ if is_mask(to) => self.map_registers(&[&source], source.ty, |builder, ty, parts| {
                let one = builder.constant_lanes(ty, |_| 1);
                let low_bit = builder.vector_math(Op::And, &[parts[0], one])?;
                builder.vector_math(Op::Eq, &[low_bit, one])
            }),
            _ => self.integer_lanes(value, target, op == CastOp::SExt),
        }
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
