//! What each `atomicrmw` operation makes of the old value.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate, RmwOp};

use crate::legalise::Val;
use crate::translate::Translator;

impl Translator<'_> {
    pub(super) fn updated(&mut self, op: RmwOp, old: &Val, operand: &Val) -> Val {
        if old.ty.is_vector() && op != RmwOp::Xchg {
            let pairs = self.legaliser.lanes(old).into_iter().zip(self.legaliser.lanes(operand));
            let lanes: Vec<Val> = pairs.map(|(old, operand)| self.updated(op, &old, &operand)).collect();
            return self.legaliser.vector_from(old.ty, &lanes);
        }
        let plain = ir::Flags::empty();
        let binary = |this: &mut Self, op| this.legaliser.binary(op, plain, old, operand);
        let float = |this: &mut Self, op| this.legaliser.float_op(op, plain, &[old.clone(), operand.clone()]);
        let pick = |this: &mut Self, predicate, if_true: &Val, if_false: &Val| {
            this.pick_by(predicate, [old, operand], if_true, if_false)
        };
        match op {
            RmwOp::Xchg => operand.clone(),
            RmwOp::Add => binary(self, BinaryOp::Add),
            RmwOp::Sub => binary(self, BinaryOp::Sub),
            RmwOp::And => binary(self, BinaryOp::And),
            RmwOp::Or => binary(self, BinaryOp::Or),
            RmwOp::Xor => binary(self, BinaryOp::Xor),
            RmwOp::FAdd => binary(self, BinaryOp::FAdd),
            RmwOp::FSub => binary(self, BinaryOp::FSub),
            RmwOp::Nand => {
                let both = binary(self, BinaryOp::And);
                self.legaliser.not(&both)
            }
            RmwOp::Max => pick(self, IntPredicate::Sgt, old, operand),
            RmwOp::Min => pick(self, IntPredicate::Slt, old, operand),
            RmwOp::UMax => pick(self, IntPredicate::Ugt, old, operand),
            RmwOp::UMin => pick(self, IntPredicate::Ult, old, operand),
            RmwOp::FMax => float(self, Op::FMaxNum),
            RmwOp::FMin => float(self, Op::FMinNum),
            RmwOp::FMaximum => float(self, Op::FMaximum),
            RmwOp::FMinimum => float(self, Op::FMinimum),
            RmwOp::USubCond | RmwOp::USubSat => {
                let otherwise = if op == RmwOp::USubSat { self.legaliser.zero(old.ty) } else { old.clone() };
                let difference = binary(self, BinaryOp::Sub);
                pick(self, IntPredicate::Uge, &difference, &otherwise)
            }
            RmwOp::UIncWrap => {
                let (zero, one) = (self.legaliser.zero(old.ty), self.legaliser.int(old.ty, 1));
                let next = self.legaliser.binary(BinaryOp::Add, plain, old, &one);
                pick(self, IntPredicate::Uge, &zero, &next)
            }
            RmwOp::UDecWrap => {
                // Zero wraps to the greatest value, so one comparison covers both reasons to start again.
                let one = self.legaliser.int(old.ty, 1);
                let previous = self.legaliser.binary(BinaryOp::Sub, plain, old, &one);
                self.pick_by(IntPredicate::Uge, [&previous, operand], operand, &previous)
            }
        }
    }

    fn pick_by(&mut self, predicate: IntPredicate, [a, b]: [&Val; 2], if_true: &Val, if_false: &Val) -> Val {
        let holds = self.legaliser.compare(predicate, a, b);
        self.legaliser.select(holds, if_true, if_false)
    }
}
