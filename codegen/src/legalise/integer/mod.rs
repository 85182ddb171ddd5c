//! Integer operations at any width. What needs several words is in `wide.rs`.
//!
//! An integer narrower than its register is extended only when an operation would notice the difference.

mod divide;
mod functions;
mod wide;

use dag_core::attrs::Flags;
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

pub(crate) use self::divide::{is_remainder, is_signed_division};
use super::opcodes::is_signed;
use super::opcodes::{comparison, node_flags, operation};
use super::value::{Part, Upper, Val};
use super::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// How many bits of its top register a scalar uses, if not all.
    #[inline]
    pub(super) fn partial_bits(&self, value: &Val) -> Option<u32> {
        let used = self.bits(value.ty) % self.ty(value.part()).bits();
        (used != 0).then_some(used)
    }

    /// The scalar `value` with the bits beyond its width as `upper` says.
    pub(crate) fn extended(&mut self, value: &Val, upper: Upper) -> Val {
        let mut result = value.clone();
        if upper == Upper::Any || upper == value.upper {
            return result;
        }
        result.upper = upper;
        if let Some(bits) = self.partial_bits(value) {
            let top = value.parts.len() - 1;
            result.parts[top] = if bits == 1 && value.upper == Upper::Zero {
                self.graph.negate(value.parts[top])
            } else {
                self.extend_in_register(value.parts[top], bits, upper)
            };
        }
        result
    }

    pub(super) fn extend_in_register(&mut self, part: Part, bits: u32, upper: Upper) -> Part {
        let ty = self.ty(part);
        match upper {
            _ if bits >= ty.bits() => part,
            Upper::Any => part,
            Upper::Zero => self.op_imm(Op::And, part, low_mask(bits) as i128),
            Upper::Sign if matches!(bits, 8 | 16 | 32) => self.graph.sext_inreg(Ty::int(bits), part),
            Upper::Sign if self.graph.sign_bits(part) > ty.bits() - bits => part,
            Upper::Sign => {
                let spare = i128::from(ty.bits() - bits);
                let raised = self.op_imm(Op::Shl, part, spare);
                self.op_imm(Op::Sra, raised, spare)
            }
        }
    }

    pub(crate) fn is_constant(&self, value: &Val) -> bool {
        value.parts.iter().all(|&part| self.constant_of(part).is_some())
    }

    /// The extension to choose for `bits` when either would do.
    pub(crate) fn cheaper_extension(&self, bits: u32) -> Upper {
        let signed = self.description.prefer_sign_extension && bits * 2 >= self.boolean.bits();
        Upper::of(signed)
    }

    /// Extends a constant like the other operand, which costs nothing.
    fn alike(&mut self, a: &Val, b: &Val) -> (Val, Val) {
        if self.is_constant(b) {
            (a.clone(), self.extended(b, a.upper))
        } else if self.is_constant(a) {
            (self.extended(a, b.upper), b.clone())
        } else {
            (a.clone(), b.clone())
        }
    }

    /// Any binary instruction on scalars, except a division that `divides_in_loop`.
    pub(crate) fn binary(&mut self, op: BinaryOp, flags: ir::Flags, a: &Val, b: &Val) -> Val {
        let op = operation(op);
        if a.ty.has_floats() {
            return self.float_op(op, flags, &[a.clone(), b.clone()]);
        }
        self.int_op(op, node_flags(flags), a, b)
    }

    /// `op` is one that a binary instruction on integers maps to.
    fn int_op(&mut self, op: Op, flags: Flags, a: &Val, b: &Val) -> Val {
        let (ty, bits) = (self.ty(a.part()), self.bits(a.ty));
        if bits == ty.bits() {
            return Val::single(a.ty, self.flagged(op, ty, &[a.part(), b.part()], flags), Upper::Any);
        }
        match op {
            Op::And | Op::Or | Op::Xor => self.bitwise(op, flags, a, b),
            Op::Add | Op::Sub if bits == 1 => self.bitwise(Op::Xor, Flags::empty(), a, b),
            Op::Mul if bits == 1 => self.bitwise(Op::And, Flags::empty(), a, b),
            Op::URem | Op::SRem if bits == 1 => self.zero(a.ty),
            _ if bits == 1 => a.clone(),
            _ if bits > ty.bits() => self.wide_op(op, flags, a, b),
            _ => self.promoted_op(op, flags, a, b),
        }
    }

    /// `int_op` without flags.
    pub(crate) fn apply(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        self.int_op(op, Flags::empty(), a, b)
    }

    pub(crate) fn apply_imm(&mut self, op: Op, a: &Val, b: i128) -> Val {
        let b = self.int(a.ty, b);
        self.apply(op, a, &b)
    }

    fn promoted_op(&mut self, op: Op, flags: Flags, a: &Val, b: &Val) -> Val {
        let (of_a, of_b, mut upper) = match op {
            Op::UDiv | Op::URem | Op::Srl => (Upper::Zero, Upper::Zero, Upper::Zero),
            Op::SDiv | Op::SRem => (Upper::Sign, Upper::Sign, Upper::Sign),
            Op::Sra => (Upper::Sign, Upper::Zero, Upper::Sign),
            Op::Shl => (Upper::Any, Upper::Zero, Upper::Any),
            _ => (Upper::Any, Upper::Any, Upper::Any),
        };
        let (mut a, mut b) = (self.extended(a, of_a), self.extended(b, of_b));
        if upper == Upper::Any {
            // An operation that doesn't wrap keeps the extension of its operands.
            let keeps =
                |known: Upper| flags.contains(if known == Upper::Zero { Flags::NUW } else { Flags::NSW });
            if op == Op::Shl {
                if self.is_constant(&a) && !keeps(a.upper) && keeps(Upper::Zero) {
                    a = self.extended(&a, Upper::Zero);
                }
                upper = if keeps(a.upper) { a.upper } else { Upper::Any };
            } else if keeps(if self.is_constant(&a) { b.upper } else { a.upper }) {
                (a, b) = self.alike(&a, &b);
                // Of two constants, the first decides the extension, and the flags may not keep that one.
                upper = if keeps(a.upper) { a.upper.meet(b.upper) } else { Upper::Any };
            }
        }
        let part = self.flagged(op, self.ty(a.part()), &[a.part(), b.part()], flags & Flags::EXACT);
        Val::single(a.ty, part, upper)
    }

    fn bitwise(&mut self, op: Op, flags: Flags, a: &Val, b: &Val) -> Val {
        let masks = op == Op::And && a.upper != Upper::Sign && self.is_constant(b);
        let (a, b) = if masks { (a.clone(), self.extended(b, Upper::Zero)) } else { self.alike(a, b) };
        let upper = match (a.upper, b.upper) {
            (Upper::Zero, _) | (_, Upper::Zero) if op == Op::And => Upper::Zero,
            (first, second) => first.meet(second),
        };
        let flags = if upper == Upper::Any { Flags::empty() } else { flags };
        let ty = self.ty(a.part());
        let parts = a.parts.iter().zip(&b.parts).map(|(&a, &b)| self.flagged(op, ty, &[a, b], flags));
        Val::new(a.ty, parts.collect(), upper)
    }

    pub(crate) fn not(&mut self, value: &Val) -> Val {
        self.apply_imm(Op::Xor, value, -1)
    }

    /// `amount` is less than the width.
    pub(crate) fn shift_by(&mut self, op: BinaryOp, value: &Val, amount: u32) -> Val {
        self.apply_imm(operation(op), value, amount.into())
    }

    /// `value`, or its negation where `sign`, which is 0 or -1, says so.
    pub(crate) fn with_sign(&mut self, value: &Val, sign: &Val) -> Val {
        let flipped = self.apply(Op::Xor, value, sign);
        self.apply(Op::Sub, &flipped, sign)
    }

    /// The magnitude of a signed integer, and its sign as 0 or -1.
    pub(crate) fn magnitude_and_sign(&mut self, value: &Val) -> (Val, Val) {
        let sign = self.shift_by(BinaryOp::AShr, value, self.bits(value.ty) - 1);
        (self.with_sign(value, &sign), sign)
    }

    /// Of 0, this is the width.
    pub(super) fn leading_zeros(&mut self, value: &Val) -> Val {
        let value = self.extended(value, Upper::Zero);
        let ty = self.ty(value.part());
        let mut count = self.node(Op::Ctlz, ty, &[value.part()]);
        for &part in &value.parts[1..] {
            let is_zero = self.op_imm(Op::Eq, part, 0);
            let below = self.op_imm(Op::Add, count, ty.bits().into());
            let here = self.flagged(Op::Ctlz, ty, &[part], Flags::NONZERO);
            count = self.choose(is_zero, below, here);
        }
        let spare = ty.bits() * value.parts.len() as u32 - self.bits(value.ty);
        let mut result = Val { upper: Upper::Zero, ..self.zero(value.ty) };
        result.parts[0] = self.op_imm(Op::Sub, count, spare.into());
        result
    }

    pub(crate) fn icmp(&mut self, predicate: IntPredicate, a: &Val, b: &Val) -> Val {
        let op = comparison(predicate);
        let bits = self.bits(a.ty);
        let result = if bits == self.ty(a.part()).bits() {
            self.op(op, a.part(), b.part())
        } else {
            // Extending by sign keeps the unsigned order too.
            let known = |value: &Val| if self.is_constant(value) { Upper::Any } else { value.upper };
            let upper = match (known(a), known(b)) {
                _ if is_signed(predicate) => Upper::Sign,
                (Upper::Any, Upper::Any) | (Upper::Zero, Upper::Sign) | (Upper::Sign, Upper::Zero) => {
                    self.cheaper_extension(bits)
                }
                (Upper::Any, upper) | (upper, _) => upper,
            };
            let (a, b) = (self.extended(a, upper), self.extended(b, upper));
            self.compare_words(op, &a.parts, &b.parts)
        };
        self.truth(result)
    }

    /// The same, as 0 or 1.
    pub(crate) fn compare(&mut self, predicate: IntPredicate, a: &Val, b: &Val) -> Part {
        self.icmp(predicate, a, b).part()
    }

    pub(crate) fn compare_imm(&mut self, predicate: IntPredicate, a: &Val, b: i128) -> Part {
        let b = self.int(a.ty, b);
        self.compare(predicate, a, &b)
    }

    /// Chooses between two values of any type.
    pub(crate) fn select(&mut self, condition: Part, a: &Val, b: &Val) -> Val {
        let (a, b) = if a.ty.is_aggregate() || a.ty.is_vector() || a.ty.has_floats() {
            (a.clone(), b.clone())
        } else {
            self.alike(a, b)
        };
        let parts = a.parts.iter().zip(&b.parts).map(|(&a, &b)| self.choose(condition, a, b));
        Val::new(a.ty, parts.collect(), a.upper.meet(b.upper))
    }

    /// Truncates a scalar integer or pointer, or extends it as `upper` says.
    pub(crate) fn int_cast(&mut self, value: &Val, to: ir::Type, upper: Upper) -> Val {
        let (from_bits, to_bits) = (self.bits(value.ty), self.bits(to));
        if from_bits == to_bits {
            return Val { ty: to, ..value.clone() };
        }
        let upper = if to_bits < from_bits { Upper::Any } else { upper };
        let shape = self.int_shape(to_bits);
        let mut parts = self.extended(value, upper).parts;
        parts.truncate(shape.count as usize);
        parts[0] = self.resize(parts[0], shape.part, upper);
        if parts.len() < shape.count as usize {
            let fill = self.fill_above(parts[parts.len() - 1], upper);
            parts.resize(shape.count as usize, fill);
        }
        Val::new(to, parts, upper)
    }

    /// The word that extends an integer whose top word is `top`.
    fn fill_above(&mut self, top: Part, upper: Upper) -> Part {
        let ty = self.ty(top);
        match upper {
            Upper::Sign => self.op_imm(Op::Sra, top, (ty.bits() - 1).into()),
            _ => self.constant(ty, 0),
        }
    }
}
