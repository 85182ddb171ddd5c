//! The operations that a vector applies to each of its lanes, and what they do to one.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, CastOp, FloatPredicate, IntPredicate};
use smallvec::{SmallVec, smallvec};

use super::value::{Upper, Val};
use super::{Host, Legaliser};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lanewise {
    Binary(BinaryOp),
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    /// An operation of the graph, at any width.
    Integer(Op),
    WithOverflow {
        op: Op,
        signed: bool,
    },
    ShlSat {
        signed: bool,
    },
    FixedPoint {
        signed: bool,
        divide: bool,
        saturate: bool,
    },
    /// -1, 0 or 1.
    Order {
        signed: bool,
    },
    CarrylessMul,
    PointerMask,
    Float(Op),
    /// A function of the C library, by its name for `double`.
    Routine(&'static str),
    /// The least or greatest operand that is not NaN.
    IgnoringNan(Op),
    MulAdd,
    IntegerPower,
    Ldexp,
    Frexp,
    Modf,
    SinCos,
    Canonicalize,
    IsClass,
    RoundToInt(Op),
    ToIntSat {
        signed: bool,
    },
    /// These three raise no exception flag that IEEE 754 doesn't ask for.
    QuietCompare(FloatPredicate),
    QuietChoice(Op),
    ExactToUnsigned,
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// `ty` is a scalar, or a pair of them.
    pub(crate) fn scalar_operation(
        &mut self,
        operation: Lanewise,
        flags: ir::Flags,
        operands: &[Val],
        ty: ir::Type,
    ) -> Val {
        let last = self.types.member(ty, 1).map_or(ty, |(second, _)| second);
        let mut results = self.scalar_results(operation, flags, operands, last);
        if ty.is_aggregate() { self.aggregate(ty, &results) } else { results.remove(0) }
    }

    /// `ty` is the type of the last result. Any before it has the type of the first operand.
    pub(super) fn scalar_results(
        &mut self,
        operation: Lanewise,
        flags: ir::Flags,
        operands: &[Val],
        ty: ir::Type,
    ) -> SmallVec<[Val; 2]> {
        if let Some(results) = self.on_one_bit(operation, operands) {
            return results;
        }
        let (a, b) = (&operands[0], &operands[1.min(operands.len() - 1)]);
        smallvec![match operation {
            Lanewise::Binary(op) => self.binary(op, flags, a, b),
            Lanewise::Cast(op) => self.cast(op, flags, a, ty),
            Lanewise::ICmp(predicate) => self.icmp(predicate, a, b),
            Lanewise::FCmp(predicate) => self.fcmp(predicate, flags, a, b),
            Lanewise::Select => {
                let condition = self.as_condition(a);
                self.select(condition, b, &operands[2])
            }
            Lanewise::Integer(op) => self.integer_function(op, operands),
            Lanewise::WithOverflow { op, signed } => {
                let (result, overflows) = self.with_overflow(op, signed, a, b);
                return smallvec![result, self.truth(overflows)];
            }
            Lanewise::ShlSat { signed } => self.saturating_shift(signed, a, b),
            Lanewise::FixedPoint { signed, divide, saturate } =>
                self.fixed_point(signed, divide, saturate, operands),
            Lanewise::Order { signed } => self.three_way_compare(signed, a, b, ty),
            Lanewise::CarrylessMul => self.carryless_product(a, b),
            Lanewise::QuietCompare(predicate) => self.quiet_compare(predicate, a, b),
            Lanewise::QuietChoice(op) => self.quiet_choice(op, a, b),
            Lanewise::ExactToUnsigned => self.exact_to_unsigned(a, ty),
            Lanewise::PointerMask => {
                let address = Val { ty: ir::Type::int(self.bits(ty)), ..a.clone() };
                let cleared = self.not(b);
                let cleared = self.int_cast(&cleared, address.ty, Upper::Zero);
                let kept = if b.ty == address.ty { b.clone() } else { self.not(&cleared) };
                Val { ty, ..self.apply(Op::And, &address, &kept) }
            }
            Lanewise::Float(op) => self.float_op(op, flags, operands),
            Lanewise::Routine(stem) => self.math_routine(stem, operands),
            Lanewise::IgnoringNan(op) => {
                let numbers = [(a, b), (b, a)].map(|(own, other)| {
                    let is_nan = self.float_holds(FloatPredicate::Uno, own, own);
                    self.select(is_nan, other, own)
                });
                self.float_op(op, flags, &numbers)
            }
            Lanewise::MulAdd if self.float_type(a.ty).is_some_and(|ty| self.fuses(ty)) =>
                self.float_op(Op::Fma, flags, operands),
            Lanewise::MulAdd => {
                let product = self.binary(BinaryOp::FMul, flags, a, b);
                self.binary(BinaryOp::FAdd, flags, &product, &operands[2])
            }
            Lanewise::IntegerPower => self.integer_power(flags, a, b),
            Lanewise::Ldexp => {
                let exponent = self.clamp_to(b, self.c_int(), true);
                self.math_routine("ldexp", &[a.clone(), exponent])
            }
            Lanewise::Frexp => return self.frexp(a, ty).into(),
            Lanewise::Modf => return self.modf(a).into(),
            Lanewise::SinCos =>
                return [Op::FSin, Op::FCos].map(|op| self.float_op(op, flags, operands)).into(),
            Lanewise::Canonicalize => {
                let (is_nan, quiet) =
                    (self.float_holds(FloatPredicate::Uno, a, a), self.binary(BinaryOp::FAdd, flags, a, a));
                self.select(is_nan, &quiet, a)
            }
            Lanewise::IsClass => self.is_class(a, b),
            Lanewise::RoundToInt(op) => {
                let whole = self.float_op(op, flags, operands);
                // What doesn't fit gives some value, not poison.
                let converted = self.float_to_int(&whole, ty, true);
                self.frozen(&converted)
            }
            Lanewise::ToIntSat { signed } => self.saturating_conversion(signed, a, ty),
        }]
    }

    fn carryless_product(&mut self, a: &Val, b: &Val) -> Val {
        const MOST_BITS: u32 = 512;
        let mut product = self.zero(a.ty);
        if self.bits(a.ty) > MOST_BITS {
            self.unsupported(format_args!("`llvm.clmul` of more than {MOST_BITS} bits"));
            return product;
        }
        for position in 0..self.bits(a.ty) {
            let bit = self.shift_by(BinaryOp::LShr, b, position);
            let bit = self.int_cast(&bit, ir::Type::BOOL, Upper::Any);
            let (mask, shifted) =
                (self.int_cast(&bit, a.ty, Upper::Sign), self.shift_by(BinaryOp::Shl, a, position));
            let term = self.apply(Op::And, &shifted, &mask);
            product = self.apply(Op::Xor, &product, &term);
        }
        product
    }
}
