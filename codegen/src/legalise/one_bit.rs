//! Integer functions of `i1` and its vectors, which are all logic. Read as signed, true is -1.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp};
use smallvec::{SmallVec, smallvec};

use super::lanewise::Lanewise;
use super::value::Val;
use super::{Host, Legaliser};

/// The bitwise operation that this is on one bit.
pub(super) fn as_logic(operation: Lanewise) -> Option<BinaryOp> {
    use Lanewise::{Binary, Integer};
    match operation {
        Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor) => Some(BinaryOp::Xor),
        Binary(BinaryOp::Mul | BinaryOp::And) | Integer(Op::SMax | Op::UMin) => Some(BinaryOp::And),
        Binary(BinaryOp::Or) | Integer(Op::SMin | Op::UMax | Op::SAddSat | Op::UAddSat) => Some(BinaryOp::Or),
        _ => None,
    }
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The results of an integer function, if its operands have one bit.
    pub(super) fn on_one_bit(&mut self, operation: Lanewise, operands: &[Val]) -> Option<SmallVec<[Val; 2]>> {
        let (a, b) = (&operands[0], &operands[1.min(operands.len() - 1)]);
        if a.ty.scalar() != ir::Type::BOOL {
            return None;
        }
        Some(match operation {
            Lanewise::Integer(Op::Abs | Op::Ctpop | Op::BitReverse) => smallvec![a.clone()],
            Lanewise::Integer(Op::Ctlz | Op::Cttz) => smallvec![self.opposite(a)],
            Lanewise::Integer(Op::SSubSat | Op::USubSat) => smallvec![self.and_not(a, b)],
            Lanewise::Integer(_) => smallvec![self.lanewise_binary(as_logic(operation)?, a, b)],
            Lanewise::WithOverflow { op, signed } => {
                let overflows = match op {
                    Op::Sub => self.and_not(b, a),
                    Op::Mul if !signed => self.zero(a.ty),
                    _ => self.lanewise_binary(BinaryOp::And, a, b),
                };
                let logic = if op == Op::Mul { BinaryOp::And } else { BinaryOp::Xor };
                smallvec![self.lanewise_binary(logic, a, b), overflows]
            }
            _ => return None,
        })
    }

    fn opposite(&mut self, value: &Val) -> Val {
        let ones = self.uniform(value.ty, -1);
        self.lanewise_binary(BinaryOp::Xor, value, &ones)
    }

    fn and_not(&mut self, kept: &Val, cleared: &Val) -> Val {
        let rest = self.opposite(cleared);
        self.lanewise_binary(BinaryOp::And, kept, &rest)
    }
}
