//! Arithmetic, logic and comparisons.

use llvm_reader::{self as ir, Aggregate, BinaryOp, FloatPredicate, IntPredicate, Op, ValueKind};

use super::misuse::{Checks, require};
use super::{FunctionBuilder, Type, Value};

/// An operation on two values of one type, which gives that type.
///
/// Integers wrap around, and are taken as signed unless the name says otherwise. Dividing one by zero, or the least one
/// by -1, is undefined as in C, so test for that first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binary {
    /// Of integers or floats.
    Add,
    /// Of integers or floats.
    Sub,
    /// Of integers or floats.
    Mul,
    /// Of floats, or of integers, for which it rounds towards zero.
    Div,
    /// What `Div` leaves of an integer. It has the sign of the dividend.
    Rem,
    /// Of integers.
    UnsignedDiv,
    /// Of integers.
    UnsignedRem,
    /// Of integers or `Bool`s.
    And,
    /// Of integers or `Bool`s.
    Or,
    /// Of integers or `Bool`s.
    Xor,
    /// Of integers. Each shift takes its count modulo the width.
    ShiftLeft,
    /// It shifts in copies of the sign.
    ShiftRight,
    /// It shifts in zeros.
    UnsignedShiftRight,
}

/// An operation on one value, which gives the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unary {
    /// Of an integer or a float.
    Neg,
    /// Of an integer, bit by bit, or of a `Bool`.
    Not,
    /// The number of an integer's bits that are set.
    CountOnes,
    /// Of an integer. For 0, it is the width.
    LeadingZeros,
    /// Of an integer. For 0, it is the width.
    TrailingZeros,
    /// Of a float.
    Abs,
    /// Of a float. Like the next two, it may call the C library's routine, which is in `-lm`.
    Sqrt,
    /// Of a float.
    Floor,
    /// Of a float.
    Ceil,
}

/// A comparison of two values of one type. Only `NotEqual` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Comparison {
    /// Of any type.
    Equal,
    /// Of any type.
    NotEqual,
    /// Of signed integers or floats.
    Less,
    /// Of signed integers or floats.
    LessOrEqual,
    /// Of signed integers or floats.
    Greater,
    /// Of signed integers or floats.
    GreaterOrEqual,
    /// Of integers or pointers.
    UnsignedLess,
    /// Of integers or pointers.
    UnsignedLessOrEqual,
    /// Of integers or pointers.
    UnsignedGreater,
    /// Of integers or pointers.
    UnsignedGreaterOrEqual,
}

/// An operation on two integers that also says whether it has overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Checked {
    /// The sum of signed integers.
    Add,
    /// The difference of signed integers.
    Sub,
    /// The product of signed integers.
    Mul,
    /// The sum of unsigned integers.
    UnsignedAdd,
    /// The difference of unsigned integers.
    UnsignedSub,
    /// The product of unsigned integers.
    UnsignedMul,
}

impl FunctionBuilder<'_> {
    /// Applies an operation to two values of one type.
    #[track_caller]
    pub fn binary(&mut self, operation: Binary, left: Value, right: Value) -> Value {
        self.value(|this| {
            if let Some(result) = this.combine_truths(operation, left, right)? {
                return Ok(result);
            }
            let (ty, left, mut right) = this.pair(&operation, left, right)?;
            let op = match operation {
                Binary::Add if ty.is_float() => BinaryOp::FAdd,
                Binary::Sub if ty.is_float() => BinaryOp::FSub,
                Binary::Mul if ty.is_float() => BinaryOp::FMul,
                Binary::Div if ty.is_float() => BinaryOp::FDiv,
                Binary::And if ty.ir().is_int() => BinaryOp::And,
                Binary::Or if ty.ir().is_int() => BinaryOp::Or,
                Binary::Xor if ty.ir().is_int() => BinaryOp::Xor,
                Binary::Add if ty.is_int() => BinaryOp::Add,
                Binary::Sub if ty.is_int() => BinaryOp::Sub,
                Binary::Mul if ty.is_int() => BinaryOp::Mul,
                Binary::Div if ty.is_int() => BinaryOp::SDiv,
                Binary::Rem if ty.is_int() => BinaryOp::SRem,
                Binary::UnsignedDiv if ty.is_int() => BinaryOp::UDiv,
                Binary::UnsignedRem if ty.is_int() => BinaryOp::URem,
                Binary::ShiftLeft if ty.is_int() => BinaryOp::Shl,
                Binary::ShiftRight if ty.is_int() => BinaryOp::AShr,
                Binary::UnsignedShiftRight if ty.is_int() => BinaryOp::LShr,
                _ => return Err(refusal(&operation, ty)),
            };
            if matches!(op, BinaryOp::Shl | BinaryOp::AShr | BinaryOp::LShr) {
                right = this.shift_count(ty, right)?;
            }
            this.compute(ty, Op::Binary(op, left, right))
        })
    }

    /// Applies an operation to one value.
    #[track_caller]
    pub fn unary(&mut self, operation: Unary, value: Value) -> Value {
        self.value(|this| {
            let operand = this.operand(value)?;
            let (ty, value) = (operand.ty, operand.ir);
            // The second operand of a count of zeros says that 0 is not poison.
            let (name, operands) = match operation {
                Unary::Neg if ty.is_float() => return this.compute(ty, Op::FNeg(value)),
                Unary::Neg if ty.is_int() => {
                    return this.compute(ty, Op::Binary(BinaryOp::Sub, ty.zero(), value));
                }
                Unary::Not if ty.ir().is_int() => {
                    return this.compute(ty, Op::Binary(BinaryOp::Xor, value, ty.int(-1)?));
                }
                Unary::CountOnes if ty.is_int() => ("ctpop", &[value][..]),
                Unary::LeadingZeros if ty.is_int() => ("ctlz", &[value, Type::Bool.zero()][..]),
                Unary::TrailingZeros if ty.is_int() => ("cttz", &[value, Type::Bool.zero()][..]),
                Unary::Abs if ty.is_float() => ("fabs", &[value][..]),
                Unary::Sqrt if ty.is_float() => ("sqrt", &[value][..]),
                Unary::Floor if ty.is_float() => ("floor", &[value][..]),
                Unary::Ceil if ty.is_float() => ("ceil", &[value][..]),
                _ => return Err(refusal(&operation, ty)),
            };
            this.intrinsic(&format!("llvm.{name}.{}", ty.suffix()), operands, ty)
        })
    }

    /// Gives the result, which wraps around, and a `Bool` that is true if it did.
    #[track_caller]
    pub fn checked(&mut self, operation: Checked, left: Value, right: Value) -> (Value, Value) {
        let parts = self.attempt(|this| {
            let (ty, left, right) = this.pair(&operation, left, right)?;
            require!(ty.is_int(), "{}", refusal(&operation, ty));
            let name = match operation {
                Checked::Add => "sadd",
                Checked::Sub => "ssub",
                Checked::Mul => "smul",
                Checked::UnsignedAdd => "uadd",
                Checked::UnsignedSub => "usub",
                Checked::UnsignedMul => "umul",
            };
            let fields = [ty.ir(), ir::Type::BOOL].into();
            let pair_type = this.module.ir.types.intern(Aggregate::Struct { fields, packed: false })?;
            // No handle stands for the pair, so nothing asks for its type.
            let pair = this.draft.add_value(ty, this.current, None);
            let name = format!("llvm.{name}.with.overflow.{}", ty.suffix());
            this.call_intrinsic(&name, &[left, right], pair_type, Some(pair))?;
            let aggregate = ir::Value { ty: pair_type, kind: ValueKind::Local(pair) };
            let mut part = |index: u32, ty| {
                let indices = this.draft.pool.add_list([index]);
                this.compute(ty, Op::ExtractValue { aggregate, indices })
            };
            Ok((part(0, ty)?, part(1, Type::Bool)?))
        });
        let (result, overflowed) = parts.unzip();
        (self.handle(result), self.handle(overflowed))
    }

    /// Compares two values of one type, and gives a `Bool`.
    #[track_caller]
    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.value(|this| {
            if let Some(result) = this.test_truth(comparison, left, right)? {
                return Ok(result);
            }
            let (ty, left, right) = this.pair(&comparison, left, right)?;
            let (of_ints, of_floats) = match comparison {
                Comparison::Equal => (IntPredicate::Eq, Some(FloatPredicate::Oeq)),
                Comparison::NotEqual => (IntPredicate::Ne, Some(FloatPredicate::Une)),
                Comparison::Less => (IntPredicate::Slt, Some(FloatPredicate::Olt)),
                Comparison::LessOrEqual => (IntPredicate::Sle, Some(FloatPredicate::Ole)),
                Comparison::Greater => (IntPredicate::Sgt, Some(FloatPredicate::Ogt)),
                Comparison::GreaterOrEqual => (IntPredicate::Sge, Some(FloatPredicate::Oge)),
                Comparison::UnsignedLess => (IntPredicate::Ult, None),
                Comparison::UnsignedLessOrEqual => (IntPredicate::Ule, None),
                Comparison::UnsignedGreater => (IntPredicate::Ugt, None),
                Comparison::UnsignedGreaterOrEqual => (IntPredicate::Uge, None),
            };
            let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
            let op = match of_floats {
                Some(predicate) if ty.is_float() => Op::FCmp(predicate, left, right),
                None if ty == Type::Ptr => Op::ICmp(of_ints, left, right),
                _ if is_equality || ty.is_int() => Op::ICmp(of_ints, left, right),
                _ => return Err(refusal(&comparison, ty)),
            };
            this.compute(Type::Bool, op)
        })
    }

    /// Gives one of two values of one type, by a `Bool`.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(|this| {
            let condition = this.typed(condition, Type::Bool, format_args!("the condition of `select`"))?;
            let (ty, if_true, if_false) = this.pair(&format_args!("select"), if_true, if_false)?;
            this.compute(ty, Op::Select { condition, if_true, if_false })
        })
    }

    fn pair(
        &mut self,
        operation: &dyn std::fmt::Debug,
        left: Value,
        right: Value,
    ) -> Checks<(Type, ir::Value, ir::Value)> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        require!(
            left.ty == right.ty,
            "`{operation:?}` takes two values of one type, but these are `{}` and `{}`",
            left.ty,
            right.ty
        );
        Ok((left.ty, left.ir, right.ir))
    }

    /// In LLVM IR, a count that isn't below the width gives poison.
    fn shift_count(&mut self, ty: Type, count: ir::Value) -> Checks<ir::Value> {
        let mask = i64::from(ty.bits().unwrap_or(1) - 1);
        if let ValueKind::Int(count) = count.kind {
            return ty.int(count & mask);
        }
        let masked = self.compute(ty, Op::Binary(BinaryOp::And, count, ty.int(mask)?))?;
        Ok(self.own(masked).ir)
    }
}

#[cold]
fn refusal(operation: &dyn std::fmt::Debug, ty: Type) -> String {
    format!("`{operation:?}` can't be applied to `{ty}`")
}
