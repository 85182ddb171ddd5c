//! From one type to another.

use llvm_reader::{CastOp, LocalId, Op};

use super::function::Operand;
use super::misuse::{Checks, require};
use super::{FunctionBuilder, Type, Value};

impl FunctionBuilder<'_> {
    /// Converts a value as Rust's `as` does, taking integers as signed.
    ///
    /// An integer is truncated or extended. A float is rounded towards zero and saturates, and a NaN gives 0. A `Bool`
    /// gives 0 or 1, and a pointer converts to and from any integer. To get a `Bool`, compare.
    #[track_caller]
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        self.value(|this| this.operand(value).and_then(|from| this.conversion(from, to, true)))
    }

    /// As [`convert`](Self::convert), but taking integers as unsigned.
    #[track_caller]
    pub fn convert_unsigned(&mut self, value: Value, to: Type) -> Value {
        self.value(|this| this.operand(value).and_then(|from| this.conversion(from, to, false)))
    }

    /// Gives the bits of a float as an integer of the same width, or the reverse.
    #[track_caller]
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        self.value(|this| {
            let from = this.operand(value)?;
            require!(
                from.ty.bits() == to.bits() && from.ty.is_float() != to.is_float(),
                "`reinterpret` goes between a float and an integer of one width, and not from `{}` to `{to}`",
                from.ty
            );
            this.compute(to, Op::Cast(CastOp::Bitcast, from.ir))
        })
    }

    fn conversion(&mut self, from: Operand, to: Type, is_signed: bool) -> Checks<LocalId> {
        let (is_wider, has_sign) = (to.bits() > from.ty.bits(), is_signed && from.ty != Type::Bool);
        let op = match (from.ty, to) {
            _ if from.ty == to => return self.check_open().map(|()| self.id_of(from)),
            (_, Type::Bool) => return Err("nothing converts to `Bool`, so compare it with zero".into()),
            (Type::Ptr, _) if to.is_int() => CastOp::PtrToInt,
            (_, Type::Ptr) if from.ty.is_int() => return self.pointer_from(from, is_signed),
            (Type::Ptr, _) | (_, Type::Ptr) => {
                return Err(format!("`{}` doesn't convert to `{to}`", from.ty));
            }
            (Type::F32, Type::F64) => CastOp::FpExt,
            (Type::F64, Type::F32) => CastOp::FpTrunc,
            (Type::F32 | Type::F64, _) => {
                let stem = if is_signed { "fptosi" } else { "fptoui" };
                return self.intrinsic(
                    &format!("llvm.{stem}.sat.{}.{}", to.suffix(), from.ty.suffix()),
                    &[from.ir],
                    to,
                );
            }
            _ if to.is_float() && has_sign => CastOp::SiToFp,
            _ if to.is_float() => CastOp::UiToFp,
            (Type::Bool, _) => return self.widen(from.ir, to),
            _ if is_wider && has_sign => CastOp::SExt,
            _ if is_wider => CastOp::ZExt,
            _ => CastOp::Trunc,
        };
        self.compute(to, Op::Cast(op, from.ir))
    }

    /// `inttoptr` extends with zeros, so a sign is extended first.
    fn pointer_from(&mut self, mut from: Operand, is_signed: bool) -> Checks<LocalId> {
        if is_signed && from.ty.bits() < Some(8 * self.module.pointer_bytes()) {
            let extended = self.compute(Type::I64, Op::Cast(CastOp::SExt, from.ir))?;
            from = self.own(extended);
        }
        self.compute(Type::Ptr, Op::Cast(CastOp::IntToPtr, from.ir))
    }
}
