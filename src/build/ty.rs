//! The types of values.

use std::fmt;

use llvm_reader::{self as ir, FloatKind, ValueKind};

use super::misuse::{Checks, require};

/// The type of a value. Every target takes all of them, and calls library routines for what it lacks.
///
/// An integer has no sign of its own: each operation says how it takes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// What a comparison gives and a branch takes.
    Bool,
    /// An integer of 8 bits.
    I8,
    /// An integer of 16 bits.
    I16,
    /// An integer of 32 bits.
    I32,
    /// An integer of 64 bits.
    I64,
    /// IEEE's binary32.
    F32,
    /// IEEE's binary64.
    F64,
    /// An address, of [`Module::pointer_bytes`](super::Module::pointer_bytes) bytes.
    Ptr,
}

impl Type {
    pub(super) fn ir(self) -> ir::Type {
        match self {
            Type::Bool => ir::Type::BOOL,
            Type::I8 => ir::Type::int(8),
            Type::I16 => ir::Type::int(16),
            Type::I32 => ir::Type::int(32),
            Type::I64 => ir::Type::int(64),
            Type::F32 => ir::Type::float(FloatKind::Float),
            Type::F64 => ir::Type::float(FloatKind::Double),
            Type::Ptr => ir::Type::ptr(0),
        }
    }

    /// The width of anything but a pointer, whose width is the target's.
    pub(super) fn bits(self) -> Option<u32> {
        match self {
            Type::Bool => Some(1),
            Type::I8 => Some(8),
            Type::I16 => Some(16),
            Type::I32 | Type::F32 => Some(32),
            Type::I64 | Type::F64 => Some(64),
            Type::Ptr => None,
        }
    }

    pub(super) fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// What stands for it in the name of an intrinsic.
    pub(super) fn suffix(self) -> String {
        format!("{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits().unwrap_or(0))
    }

    pub(super) fn zero(self) -> ir::Value {
        let kind = match self {
            Type::Ptr => ValueKind::Zero,
            Type::F32 | Type::F64 => ValueKind::Float(0),
            _ => ValueKind::Int(0),
        };
        ir::Value { ty: self.ir(), kind }
    }

    /// The number must fit, either with a sign or without one.
    pub(super) fn int(self, number: i64) -> Checks<ir::Value> {
        require!(!self.is_float(), "`{self}` is no integer type, so its constants are floats");
        let Some(bits) = self.bits() else {
            require!(number == 0, "the only constant `Ptr` is 0, so convert an integer to get any other");
            return Ok(self.zero());
        };
        let signed = number << (64 - bits) >> (64 - bits);
        require!(signed == number || number >> (bits - 1) == 1, "{number} doesn't fit in `{self}`");
        Ok(ir::Value { ty: self.ir(), kind: ValueKind::Int(signed) })
    }

    pub(super) fn float(self, number: f64) -> Checks<ir::Value> {
        require!(self.is_float(), "`{self}` is no float type");
        let bits = if self == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
        Ok(ir::Value { ty: self.ir(), kind: ValueKind::Float(bits) })
    }
}

/// The name of the variant.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
