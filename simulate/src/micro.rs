//! The micro-operations that instructions are translated to.

use assembly::hardware::HostCall;
use dag_core::meaning::Primitive;

use crate::cells::Index;

#[derive(Clone, Copy)]
pub struct MicroOp {
    pub kind: Kind,
    /// The width of the first operand, or the bytes of an access.
    pub size: u8,
    pub to: Index,
    pub operands: [Index; 3],
    /// The bits of the result, or of an address.
    pub mask: u64,
}

/// Up to `Select`, these are the common primitives on at most 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Srl,
    Sra,
    Eq,
    Ult,
    Slt,
    SignExtend,
    Concat,
    Select,
    Copy,
    /// These two have the width of their result.
    Noise(u8),
    Any(Primitive, u8),
    /// The address is the sum of the first two operands, and must have none of these bits.
    Load(u8),
    /// The same, for the value of the third operand.
    Store(u8),
    /// It passes over the next micro-operation unless its operand is set.
    Guard,
    /// If the first operand is this, the instruction jumps to the second.
    Jump(bool),
    /// If its operand is set, the next instruction doesn't run.
    Skip,
    Host(HostCall),
    /// `to` is the position of its reason.
    Stop,
}

impl Kind {
    /// The quick form of a primitive that takes its operands as they are.
    pub fn of(primitive: Primitive) -> Option<Kind> {
        Some(match primitive {
            Primitive::Add => Kind::Add,
            Primitive::Sub => Kind::Sub,
            Primitive::Mul => Kind::Mul,
            Primitive::And => Kind::And,
            Primitive::Or => Kind::Or,
            Primitive::Xor => Kind::Xor,
            Primitive::Shl => Kind::Shl,
            Primitive::Srl => Kind::Srl,
            Primitive::Sra => Kind::Sra,
            Primitive::Eq => Kind::Eq,
            Primitive::Ult => Kind::Ult,
            Primitive::Slt => Kind::Slt,
            Primitive::SignExtend => Kind::SignExtend,
            Primitive::Concat => Kind::Concat,
            Primitive::If => Kind::Select,
            _ => return None,
        })
    }

    pub fn may_stop(self) -> bool {
        matches!(self, Kind::Load(_) | Kind::Store(_) | Kind::Host(_) | Kind::Stop)
    }

    pub fn has_result(self) -> bool {
        !matches!(self, Kind::Store(_) | Kind::Guard | Kind::Jump(_) | Kind::Skip | Kind::Stop)
    }
}
