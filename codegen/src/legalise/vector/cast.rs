//! Casts of packed vectors, other than `bitcast`.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, CastOp};

use super::packed::{Packed, Resize, is_mask};
use crate::legalise::value::Val;
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(super) fn cast_registers(&mut self, op: CastOp, value: &Val, to: ir::Type) -> Option<Packed> {
        let (source, target) = (self.packed(value)?, self.register_for(to)?);
        match op {
            CastOp::FpExt | CastOp::FpTrunc => self.resize_lanes(source, target, Resize::Float),
            CastOp::SiToFp | CastOp::UiToFp => {
                let (from, into) = (self.bits(value.ty), target.lane_bits());
                let integers = self
                    .integer_lanes(value, target.as_int(), op == CastOp::SiToFp)
                    .filter(|_| from <= into)?;
                let op = if op == CastOp::UiToFp && from == into { Op::UiToFp } else { Op::SiToFp };
                self.convert_each(op, &integers, target)
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                let (from, into) = (source.ty.lane_bits(), target.lane_bits());
                (into <= from && !is_mask(to)).then_some(())?;
                let op = if op == CastOp::FpToUi && from == into { Op::FpToUi } else { Op::FpToSi };
                let integers = self.convert_each(op, &source, source.ty.as_int())?;
                self.resize_lanes(integers, target, Resize::Unsigned)
            }
            _ if is_mask(to) => self.map_parts(&source, source.ty, |builder, _, part| {
                let one = builder.constant_lanes(source.ty, |_| 1);
                let low_bit = builder.vector_math(Op::And, &[part, one])?;
                builder.vector_math(Op::Eq, &[low_bit, one])
            }),
            _ => self.integer_lanes(value, target, op == CastOp::SExt),
        }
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
        let one = self.constant_lanes(ty, |_| 1);
        self.map_parts(&mask, ty, |builder, _, part| builder.vector_math(Op::And, &[part, one]))
    }

    fn convert_each(&mut self, op: Op, source: &Packed, to: Ty) -> Option<Packed> {
        self.map_parts(source, to, |builder, _, part| builder.vector_node(op, to, source.ty, &[part]))
    }
}
