//! Operands and constants.

use crate::{BlockAddressId, GlobalId, Id, InlineAsm, List, LocalId, Op, Type};
use std::num::NonZeroU32;

/// An operand. It carries its type, and a simple constant needs no table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub kind: ValueKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    /// An argument or the result of an instruction.
    Local(LocalId),
    /// A global's address plus bytes: a constant `getelementptr` is folded in. Also `no_cfi`.
    Global(GlobalId, i64),
    /// A scalar integer of any width whose signed value fits, so `i1 true` is -1.
    Int(i64),
    /// The bits of a scalar float of at most 64 bits, in its own format.
    Float(u64),
    /// The bits of any other scalar integer or float: lowest word first, spare bits zero.
    Wide(List<u64>),
    /// `null`, `none`, or a `zeroinitializer` that is no scalar integer or float.
    Zero,
    Undef,
    Poison,
    /// The members of a structure, array or vector.
    Aggregate(List<Value>),
    /// An array of `i8` written as `c"..."`.
    Bytes(List<u8>),
    /// A vector with this value in every lane.
    Splat(Id<Value>),
    /// A constant expression: an operation without side effects, on constants.
    Expression(Id<Op>),
    BlockAddress(BlockAddressId),
    DsoLocalEquivalent(GlobalId),
    /// Only as a callee.
    InlineAsm(Id<InlineAsm>),
    /// Only as an argument of an intrinsic.
    Metadata(MetadataRef),
}

/// A metadata node or string that has not been read yet: where its text lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataRef(NonZeroU32);

impl MetadataRef {
    pub(crate) fn at(offset: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(offset as u32))
    }

    /// Where the text starts in the source. Every mention of `!7` gives the place of its definition.
    pub fn offset(self) -> u32 {
        self.0.get() - 1
    }
}
