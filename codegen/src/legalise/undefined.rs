//! Operations on `undef` and `poison`.
//!
//! The graph has no `undef`. Each use of one may be any value, so where some value makes the result a constant, that
//! constant is the result. Everywhere else it is zero.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, CastOp};

use super::lanewise::Lanewise;
use super::value::Val;
use super::{Host, Legaliser, NO_FLAGS};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The result, of type `ty`, of an operation of which either operand is undefined, if the other can't matter.
    pub(crate) fn with_undefined(&mut self, operation: Lanewise, ty: ir::Type) -> Option<Val> {
        match operation {
            Lanewise::Binary(_) if ty.has_floats() => {
                // In every format, all ones are a NaN.
                let ones = self.int(ir::Type::int(self.bits(ty)), -1);
                let nan = self.cast(CastOp::Bitcast, NO_FLAGS, &ones, ty.scalar());
                Some(if ty.is_vector() { self.splat(ty, &nan) } else { nan })
            }
            Lanewise::Binary(BinaryOp::Or) | Lanewise::Integer(Op::UMax | Op::SAddSat | Op::UAddSat) => {
                Some(self.uniform(ty, -1))
            }
            Lanewise::Binary(_) | Lanewise::Integer(Op::UMin | Op::SSubSat | Op::USubSat) => {
                Some(self.zero(ty))
            }
            _ => None,
        }
    }
}
