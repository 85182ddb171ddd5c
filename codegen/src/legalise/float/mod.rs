//! Scalar floats: in registers where the target has them, else by the runtime's routines.

mod double_double;
mod format;
mod functions;
mod strict;

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, BinaryOp, FloatKind, FloatPredicate, TypeKind};
use smallvec::smallvec;

pub(crate) use self::double_double::{DOUBLE, is_double_double};
use super::opcodes::{float_comparison, node_flags};
use super::value::{Parts, Upper, Val};
use super::{Host, Legaliser};

pub(super) const SINGLE: ir::Type = ir::Type::float(FloatKind::Float);

pub(super) fn float_kind(ty: ir::Type) -> FloatKind {
    match ty.scalar().kind() {
        TypeKind::Float(kind) => kind,
        _ => unreachable!("the reader checks operand types"),
    }
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// Whether this is a 16-bit float that is held as an integer and computed in a wider type.
    pub(super) fn is_storage_only(&self, ty: ir::Type) -> bool {
        self.bits(ty) == 16 && self.float_type(ty).is_none()
    }

    /// Any operation whose operands and result are all of one scalar float type.
    pub(crate) fn float_op(&mut self, op: Op, flags: ir::Flags, operands: &[Val]) -> Val {
        let ty = operands[0].ty;
        if let Some(legal) = self.float_type(ty) {
            let parts: Parts = operands.iter().map(Val::part).collect();
            return Val::single(ty, self.flagged(op, legal, &parts, node_flags(flags)), Upper::Any);
        }
        if is_double_double(ty)
            && let Some(result) = self.double_double_op(op, operands)
        {
            return result;
        }
        if matches!(op, Op::FNeg | Op::FAbs | Op::FCopySign) {
            return self.change_sign(op, operands);
        }
        if self.is_storage_only(ty) {
            // A float has over twice the precision, so rounding twice is harmless, except after a fused add.
            let wider = if op == Op::Fma { ir::Type::float(FloatKind::Double) } else { SINGLE };
            let operands: Vec<Val> = operands.iter().map(|value| self.float_cast(value, wider)).collect();
            let result = self.float_op(op, flags, &operands);
            return self.float_cast(&result, ty);
        }
        self.call_operation(op, operands, ty)
    }

    fn change_sign(&mut self, op: Op, operands: &[Val]) -> Val {
        let bits = self.float_bits(&operands[0]);
        let one = self.int(bits.ty, 1);
        let sign_bit = self.shift_by(BinaryOp::Shl, &one, self.bits(bits.ty) - 1);
        let mut result = if op == Op::FNeg {
            self.apply(Op::Xor, &bits, &sign_bit)
        } else {
            let others = self.not(&sign_bit);
            self.apply(Op::And, &bits, &others)
        };
        if let Some(source) = operands.get(1) {
            let source = self.float_bits(source);
            let sign = self.apply(Op::And, &source, &sign_bit);
            result = self.apply(Op::Or, &result, &sign);
        }
        self.float_from_bits(&result, operands[0].ty)
    }

    pub(crate) fn fcmp(&mut self, predicate: FloatPredicate, flags: ir::Flags, a: &Val, b: &Val) -> Val {
        let Some(op) = float_comparison(predicate) else {
            return self.int(ir::Type::BOOL, (predicate == FloatPredicate::True).into());
        };
        if self.is_storage_only(a.ty) {
            let (a, b) = (self.float_cast(a, SINGLE), self.float_cast(b, SINGLE));
            return self.fcmp(predicate, flags, &a, &b);
        }
        if is_double_double(a.ty) {
            return self.compare_double_doubles(predicate, a, b);
        }
        let result = match self.float_type(a.ty) {
            Some(_) => self.flagged(op, self.boolean, &[a.part(), b.part()], node_flags(flags)),
            None => self.soft_compare(op, &[a.clone(), b.clone()]),
        };
        self.truth(result)
    }

    /// The operation that moves a float to or from the integer registers that hold its bits, if any does.
    fn bit_move(&self, float: Ty, to_int: bool) -> Option<Op> {
        let shape = self.int_shape(float.bits());
        let (op, subject, second) = match shape.count {
            1 if shape.part.bits() != float.bits() => return None,
            1 if to_int => (Op::Bitcast, shape.part, float),
            1 => (Op::Bitcast, float, shape.part),
            2 => (if to_int { Op::Split } else { Op::Join }, float, shape.part),
            _ => return None,
        };
        self.supports(op, subject, second).then_some(op)
    }

    /// A scalar float as the integer of its width.
    pub(super) fn float_bits(&mut self, value: &Val) -> Val {
        let ty = ir::Type::int(self.bits(value.ty));
        let Some(float) = self.float_type(value.ty) else { return Val { ty, ..value.clone() } };
        if let Some(bits) = self.constant_of(value.part()) {
            return self.int(ty, bits as i128);
        }
        let parts = match self.bit_move(float, true) {
            Some(Op::Bitcast) => smallvec![self.node(Op::Bitcast, float.as_int(), &[value.part()])],
            Some(_) => Parts::from_slice(&self.graph.split(self.word, value.part())),
            None => match self.target.digest.float_bits_move(float, self.int_shape(float.bits()).part) {
                Some(node) => smallvec![self.graph.custom(self.description, node, &[value.part()]).value()],
                None => return self.through_memory(value, ty),
            },
        };
        Val::new(ty, parts, Upper::Any)
    }

    pub(super) fn float_from_bits(&mut self, bits: &Val, ty: ir::Type) -> Val {
        let Some(float) = self.float_type(ty) else { return Val { ty, ..bits.clone() } };
        let part = match self.bit_move(float, false) {
            Some(op) => self.node(op, float, &bits.parts),
            None => match self.target.digest.float_bits_move(self.ty(bits.parts[0]), float) {
                Some(node) => self.graph.custom(self.description, node, &bits.parts).value(),
                None => return self.through_memory(bits, ty),
            },
        };
        Val::single(ty, part, Upper::Any)
    }
}
