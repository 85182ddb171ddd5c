//! Casts between scalars.

use dag_core::op::Op;
use llvm_reader::{self as ir, CastOp, FloatKind};

use super::float::{DOUBLE, SINGLE, float_kind, is_double_double};
use super::opcodes::node_flags;
use super::value::{Upper, Val};
use super::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn cast(&mut self, op: CastOp, flags: ir::Flags, value: &Val, to: ir::Type) -> Val {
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

    pub(crate) fn truncate(&mut self, flags: ir::Flags, value: &Val, to: ir::Type) -> Val {
        let cut_off = match flags {
            _ if flags.contains(ir::Flags::NSW) => Upper::Sign,
            _ if flags.contains(ir::Flags::NUW) => Upper::Zero,
            _ => Upper::Any,
        };
        let narrowed = self.narrowed(value.clone(), self.bits(to), cut_off);
        let mut result = self.int_cast(&narrowed, to, Upper::Any);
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

    /// Takes the first step in truncating a word that is an integer of `bits`, extended as `upper` says. A class that is
    /// `sign_extended` may hold it as it is, which `nsw` tells the rules.
    pub(super) fn narrowed(&mut self, word: Val, bits: u32, upper: Upper) -> Val {
        if upper == Upper::Any || self.bits(word.ty) != self.word.bits() {
            return word;
        }
        let part = self.int_shape(bits).part;
        if !self.description.is_sign_extended(part) || upper == Upper::Zero && bits == part.bits() {
            return word;
        }
        let low = self.flagged(Op::Trunc, part, &[word.part()], node_flags(ir::Flags::NSW));
        Val::single(ir::Type::int(part.bits()), low, Upper::Any)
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
        if is_double_double(to) {
            return self.extend_to_double_double(value);
        }
        if is_double_double(value.ty) {
            let [rounded, _] = self.doubles_of(value);
            return self.float_cast(&rounded, to);
        }
        let op = if self.bits(to) > self.bits(value.ty) { Op::FpExt } else { Op::FpTrunc };
        if let (Some(_), Some(legal)) = (self.float_type(value.ty), self.float_type(to)) {
            return Val::single(to, self.node(op, legal, &[value.part()]), Upper::Any);
        }
        if self.bits(value.ty) == 16 {
            let single = self.widen_to_single(value);
            return self.float_cast(&single, to);
        }
        if self.bits(to) == 16 {
            return self.round_by_bits(value, to);
        }
        self.call_operation(op, std::slice::from_ref(value), to)
    }

    fn int_to_float(&mut self, value: &Val, to: ir::Type, signed: bool) -> Val {
        let Some(whole) = self.runtime_integer(value.ty).filter(|_| float_kind(to) != FloatKind::BFloat)
        else {
            return self.int_to_float_by_bits(value, to, signed);
        };
        if self.is_storage_only(to) {
            // An integer that a float rounds is far too large for a half.
            let single = self.int_to_float(value, SINGLE, signed);
            return self.float_cast(&single, to);
        }
        if is_double_double(to) && self.bits(value.ty) <= 32 {
            let exact = self.int_to_float(value, DOUBLE, signed);
            return self.extend_to_double_double(&exact);
        }
        let value = self.extended(value, Upper::of(signed));
        let op = if signed || self.partial_bits(&value).is_some() { Op::SiToFp } else { Op::UiToFp };
        if let (Some(legal), &[part]) = (self.float_type(to), &value.parts[..]) {
            return Val::single(to, self.node(op, legal, &[part]), Upper::Any);
        }
        let whole = self.int_cast(&value, whole, value.upper);
        self.call_operation(op, &[whole], to)
    }

    pub(super) fn float_to_int(&mut self, value: &Val, to: ir::Type, signed: bool) -> Val {
        if self.is_storage_only(value.ty) {
            let single = self.float_cast(value, SINGLE);
            return self.float_to_int(&single, to, signed);
        }
        if is_double_double(value.ty) && self.bits(to) < 64 {
            // The runtime has no routine for a narrower one.
            let wide = self.float_to_int(value, ir::Type::int(64), true);
            return self.int_cast(&wide, to, Upper::Any);
        }
        let Some(whole) = self.runtime_integer(to) else {
            return self.float_to_int_by_bits(value, to, signed);
        };
        let (shape, upper) = (self.scalar_shape(to), Upper::of(signed));
        let op =
            if signed || shape.part.bits() * shape.count > self.bits(to) { Op::FpToSi } else { Op::FpToUi };
        if shape.count == 1 && self.float_type(value.ty).is_some() {
            return Val::single(to, self.node(op, shape.part, &[value.part()]), upper);
        }
        let whole = self.call_operation(op, std::slice::from_ref(value), whole);
        Val { upper, ..self.int_cast(&whole, to, upper) }
    }
}
