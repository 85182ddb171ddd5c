//! Casts between scalars.

use dag_core::op::Op;
use llvm_reader::{self as ir, CastOp, FloatKind};

use super::float::{SINGLE, float_kind, int_mode};
use super::nodes::node_flags;
use super::{Builder, Upper, Val};

impl Builder<'_> {
    pub(super) fn cast(&mut self, op: CastOp, flags: ir::Flags, value: &Val, to: ir::Type) -> Val {
        let non_negative = flags.contains(ir::Flags::NNEG);
        match op {
            CastOp::Trunc => self.truncate(flags, value, to),
            CastOp::ZExt if non_negative => self.extend_non_negative(value, to),
            CastOp::SExt => self.int_cast(value, to, Upper::Sign),
            CastOp::ZExt | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr => {
                self.int_cast(value, to, Upper::Zero)
            }
            CastOp::AddrSpaceCast => {
                if self.bits(value.ty) != self.bits(to) {
                    self.unsupported("`addrspacecast` between pointers of different widths");
                }
                self.int_cast(value, to, Upper::Zero)
            }
            CastOp::FpTrunc | CastOp::FpExt => self.float_cast(value, to),
            CastOp::FpToUi | CastOp::FpToSi => self.float_to_int(value, to, op == CastOp::FpToSi),
            CastOp::UiToFp | CastOp::SiToFp => {
                let signed = op == CastOp::SiToFp || non_negative && value.upper != Upper::Zero;
                self.int_to_float(value, to, signed)
            }
            CastOp::Bitcast if value.ty == to => value.clone(),
            CastOp::Bitcast => {
                let bits = if value.ty.has_floats() { self.float_bits(value) } else { value.clone() };
                if to.has_floats() { self.float_from_bits(&bits, to) } else { Val { ty: to, ..bits } }
            }
        }
    }

    fn truncate(&mut self, flags: ir::Flags, value: &Val, to: ir::Type) -> Val {
        let mut result = self.int_cast(value, to, Upper::Any);
        // A flag vouches for the bits that are cut off, but not for any beyond the operand's width.
        let kept_bits = self.ty(result.part()).bits() * result.parts.len() as u32;
        let clean = |upper| kept_bits <= self.bits(value.ty) || value.upper == upper;
        if flags.contains(ir::Flags::NUW) && clean(Upper::Zero) {
            result.upper = Upper::Zero;
        } else if flags.contains(ir::Flags::NSW) && clean(Upper::Sign) {
            result.upper = Upper::Sign;
        }
        result
    }

    /// Either extension gives the same bits, so this takes whichever is at hand.
    fn extend_non_negative(&mut self, value: &Val, to: ir::Type) -> Val {
        let shape = self.scalar_shape(to);
        if shape.count == 1 && self.partial_bits(value).is_none() {
            let part = self.flagged(Op::Zext, shape.part, &[value.part()], node_flags(ir::Flags::NNEG));
            return Val::single(to, part, Upper::Zero);
        }
        let upper = match value.upper {
            Upper::Any => self.cheaper_extension(self.bits(value.ty)),
            known => known,
        };
        let value = Val { upper: Upper::Zero, ..self.extended(value, upper) };
        self.int_cast(&value, to, Upper::Zero)
    }

    /// Extends or rounds a scalar float.
    pub(super) fn float_cast(&mut self, value: &Val, to: ir::Type) -> Val {
        if value.ty == to {
            return value.clone();
        }
        let extends = self.bits(to) > self.bits(value.ty);
        if let (Some(_), Some(legal)) = (self.float_type(value.ty), self.float_type(to)) {
            let op = if extends { Op::FpExt } else { Op::FpTrunc };
            return Val::single(to, self.node(op, legal, &[value.part()]), Upper::Any);
        }
        if self.bits(value.ty) == 16 {
            let single = self.widen_to_single(value);
            return self.float_cast(&single, to);
        }
        if self.bits(to) == 16 {
            return self.round_by_bits(value, to);
        }
        let stem = if extends { "extend" } else { "trunc" };
        let name = format!("__{stem}{}{}2", self.float_mode(value.ty), self.float_mode(to));
        self.call_runtime(&name, std::slice::from_ref(value), to)
    }

    pub(super) fn int_to_float(&mut self, value: &Val, to: ir::Type, signed: bool) -> Val {
        if value.parts.len() > 2 || float_kind(to) == FloatKind::BFloat {
            return self.int_to_float_by_bits(value, to, signed);
        }
        if self.is_storage_only(to) {
            // An integer that a float rounds is far too large for a half.
            let single = self.int_to_float(value, SINGLE, signed);
            return self.float_cast(&single, to);
        }
        let value = self.extended(value, if signed { Upper::Sign } else { Upper::Zero });
        let signed = signed || self.partial_bits(&value).is_some();
        if let (Some(legal), &[part]) = (self.float_type(to), &value.parts[..]) {
            let op = if signed { Op::SiToFp } else { Op::UiToFp };
            return Val::single(to, self.node(op, legal, &[part]), Upper::Any);
        }
        let bits = self.ty(value.part()).bits() * value.parts.len() as u32;
        let name =
            format!("__float{}{}{}", if signed { "" } else { "un" }, int_mode(bits), self.float_mode(to));
        self.call_runtime(&name, &[Val { ty: ir::Type::int(bits), ..value }], to)
    }

    pub(super) fn float_to_int(&mut self, value: &Val, to: ir::Type, signed: bool) -> Val {
        if self.is_storage_only(value.ty) {
            let single = self.float_cast(value, SINGLE);
            return self.float_to_int(&single, to, signed);
        }
        let shape = self.scalar_shape(to);
        if shape.count > 2 {
            return self.float_to_int_by_bits(value, to, signed);
        }
        let upper = if signed { Upper::Sign } else { Upper::Zero };
        let bits = shape.part.bits() * shape.count;
        let signed = signed || bits > self.bits(to);
        if shape.count == 1 && self.float_type(value.ty).is_some() {
            let op = if signed { Op::FpToSi } else { Op::FpToUi };
            return Val::single(to, self.node(op, shape.part, &[value.part()]), upper);
        }
        let name = format!(
            "__fix{}{}{}",
            if signed { "" } else { "uns" },
            self.float_mode(value.ty),
            int_mode(bits)
        );
        let result = self.call_runtime(&name, std::slice::from_ref(value), ir::Type::int(bits));
        Val::new(to, result.parts, upper)
    }
}
