//! Scalar floats: in registers where the target has them, else by the runtime's routines.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, BinaryOp, FloatKind, FloatPredicate, IntPredicate, TypeKind};
use smallvec::smallvec;

use super::nodes::node_flags;
use super::{Builder, Part, Parts, Upper, Val};

pub(super) const SINGLE: ir::Type = ir::Type::float(FloatKind::Float);

pub(super) fn float_kind(ty: ir::Type) -> FloatKind {
    match ty.scalar().kind() {
        TypeKind::Float(kind) => kind,
        _ => unreachable!("the reader checks operand types"),
    }
}

/// The letters for an integer width in the names of the runtime's routines.
pub(super) fn int_mode(bits: u32) -> &'static str {
    match bits {
        0..=16 => "hi",
        17..=32 => "si",
        33..=64 => "di",
        _ => "ti",
    }
}

/// `None` for the two predicates that look at nothing.
pub(super) fn float_comparison(predicate: FloatPredicate) -> Option<Op> {
    use Op::*;
    const OPS: [Op; 14] =
        [FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne];
    OPS.get((predicate as usize).checked_sub(1)?).copied()
}

impl Builder<'_> {
    /// The letters for a float type in the names of the runtime's routines.
    pub(super) fn float_mode(&mut self, ty: ir::Type) -> &'static str {
        match float_kind(ty) {
            FloatKind::Float => "sf",
            FloatKind::Double => "df",
            FloatKind::Fp128 => "tf",
            FloatKind::X86Fp80 if self.float_type(ty).is_some() => "xf",
            kind => {
                self.unsupported(format_args!("arithmetic on `{}` for this target", kind.name()));
                ""
            }
        }
    }

    /// The C library's name for a function on `ty`.
    pub(super) fn float_routine(&self, stem: &str, ty: ir::Type) -> String {
        let suffix = match float_kind(ty) {
            FloatKind::Half | FloatKind::BFloat | FloatKind::Float => "f",
            FloatKind::Double => "",
            FloatKind::X86Fp80 | FloatKind::PpcFp128 => "l",
            FloatKind::Fp128 => "f128",
        };
        format!("{stem}{suffix}")
    }

    /// Whether this is a 16-bit float that is held as an integer and computed in a wider type.
    pub(super) fn is_storage_only(&self, ty: ir::Type) -> bool {
        self.bits(ty) == 16 && self.float_type(ty).is_none()
    }

    /// Any operation whose operands and result are all of one scalar float type.
    pub(super) fn float_op(&mut self, op: Op, flags: ir::Flags, operands: &[Val]) -> Val {
        let ty = operands[0].ty;
        if let Some(legal) = self.float_type(ty) {
            let parts: Parts = operands.iter().map(Val::part).collect();
            return Val::single(ty, self.flagged(op, legal, &parts, node_flags(flags)), Upper::Any);
        }
        if float_kind(ty) == FloatKind::PpcFp128 {
            self.unsupported("arithmetic on `ppc_fp128`");
            return operands[0].clone();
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
        let name = self.description.op_name(op);
        let routine = match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => format!("__{}{}3", &name[1..], self.float_mode(ty)),
            Op::FRem => self.float_routine("fmod", ty),
            Op::FMinNum | Op::FMaxNum => self.float_routine(name.trim_end_matches("num"), ty),
            Op::Fma | Op::FMinimum | Op::FMaximum => self.float_routine(name, ty),
            _ => self.float_routine(&name[1..], ty),
        };
        self.call_runtime(&routine, operands, ty)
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

    pub(super) fn fcmp(&mut self, predicate: FloatPredicate, flags: ir::Flags, a: &Val, b: &Val) -> Val {
        let Some(op) = float_comparison(predicate) else {
            return self.int(ir::Type::BOOL, (predicate == FloatPredicate::True).into());
        };
        if self.is_storage_only(a.ty) {
            let (a, b) = (self.float_cast(a, SINGLE), self.float_cast(b, SINGLE));
            return self.fcmp(predicate, flags, &a, &b);
        }
        let result = match self.float_type(a.ty) {
            Some(_) => self.flagged(op, self.boolean, &[a.part(), b.part()], node_flags(flags)),
            None => self.soft_compare(op, &[a.clone(), b.clone()]),
        };
        self.truth(result)
    }

    fn soft_compare(&mut self, op: Op, operands: &[Val; 2]) -> Part {
        let (stem, against_zero) = match op {
            Op::FOeq => ("eq", IntPredicate::Eq),
            Op::FUne => ("ne", IntPredicate::Ne),
            Op::FOlt => ("lt", IntPredicate::Slt),
            Op::FUge => ("lt", IntPredicate::Sge),
            Op::FOle => ("le", IntPredicate::Sle),
            Op::FUgt => ("le", IntPredicate::Sgt),
            Op::FOgt => ("gt", IntPredicate::Sgt),
            Op::FUle => ("gt", IntPredicate::Sle),
            Op::FOge => ("ge", IntPredicate::Sge),
            Op::FUlt => ("ge", IntPredicate::Slt),
            Op::FUno => ("unord", IntPredicate::Ne),
            Op::FOrd => ("unord", IntPredicate::Eq),
            _ => {
                let [first, second, join] =
                    if op == Op::FUeq { [Op::FUno, Op::FOeq, Op::Or] } else { [Op::FOrd, Op::FUne, Op::And] };
                let (first, second) =
                    (self.soft_compare(first, operands), self.soft_compare(second, operands));
                return self.op(join, first, second);
            }
        };
        let name = format!("__{stem}{}2", self.float_mode(operands[0].ty));
        let order = self.call_runtime(&name, operands, ir::Type::int(32));
        self.icmp_imm(against_zero, &order, 0)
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
            Some(split) => {
                let (low, high) = self.pair(split, [self.word; 2], &[value.part()]);
                smallvec![low, high]
            }
            None => return self.through_memory(value, ty),
        };
        Val::new(ty, parts, Upper::Any)
    }

    pub(super) fn float_from_bits(&mut self, bits: &Val, ty: ir::Type) -> Val {
        let Some(float) = self.float_type(ty) else { return Val { ty, ..bits.clone() } };
        match self.bit_move(float, false) {
            Some(op) => Val::single(ty, self.node(op, float, &bits.parts), Upper::Any),
            None => self.through_memory(bits, ty),
        }
    }
}
