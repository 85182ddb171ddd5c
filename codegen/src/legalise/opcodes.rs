//! The graph's names for the operations, predicates and flags of the IR.

use dag_core::attrs::Flags;
use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, FloatPredicate, IntPredicate};

pub(crate) fn operation(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Mul => Op::Mul,
        BinaryOp::UDiv => Op::UDiv,
        BinaryOp::SDiv => Op::SDiv,
        BinaryOp::URem => Op::URem,
        BinaryOp::SRem => Op::SRem,
        BinaryOp::Shl => Op::Shl,
        BinaryOp::LShr => Op::Srl,
        BinaryOp::AShr => Op::Sra,
        BinaryOp::And => Op::And,
        BinaryOp::Or => Op::Or,
        BinaryOp::Xor => Op::Xor,
        BinaryOp::FAdd => Op::FAdd,
        BinaryOp::FSub => Op::FSub,
        BinaryOp::FMul => Op::FMul,
        BinaryOp::FDiv => Op::FDiv,
        BinaryOp::FRem => Op::FRem,
    }
}

pub(super) fn comparison(predicate: IntPredicate) -> Op {
    match predicate {
        IntPredicate::Eq => Op::Eq,
        IntPredicate::Ne => Op::Ne,
        IntPredicate::Ugt => Op::Ugt,
        IntPredicate::Uge => Op::Uge,
        IntPredicate::Ult => Op::Ult,
        IntPredicate::Ule => Op::Ule,
        IntPredicate::Sgt => Op::Sgt,
        IntPredicate::Sge => Op::Sge,
        IntPredicate::Slt => Op::Slt,
        IntPredicate::Sle => Op::Sle,
    }
}

pub(crate) fn is_signed(predicate: IntPredicate) -> bool {
    matches!(predicate, IntPredicate::Sgt | IntPredicate::Sge | IntPredicate::Slt | IntPredicate::Sle)
}

/// `None` for the two predicates that look at nothing.
pub(super) fn float_comparison(predicate: FloatPredicate) -> Option<Op> {
    use Op::*;
    const OPS: [Op; 14] =
        [FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne];
    OPS.get((predicate as usize).checked_sub(1)?).copied()
}

pub(super) fn node_flags(flags: ir::Flags) -> Flags {
    const PAIRS: [(ir::Flags, Flags); 12] = [
        (ir::Flags::NSW, Flags::NSW),
        (ir::Flags::NUW, Flags::NUW),
        (ir::Flags::EXACT, Flags::EXACT),
        (ir::Flags::DISJOINT, Flags::DISJOINT),
        (ir::Flags::NNEG, Flags::NNEG),
        (ir::Flags::NNAN, Flags::NNAN),
        (ir::Flags::NINF, Flags::NINF),
        (ir::Flags::NSZ, Flags::NSZ),
        (ir::Flags::REASSOC, Flags::REASSOC),
        (ir::Flags::ARCP, Flags::ARCP),
        (ir::Flags::AFN, Flags::AFN),
        (ir::Flags::CONTRACT, Flags::CONTRACT),
    ];
    PAIRS.iter().filter(|(from, _)| flags.contains(*from)).fold(Flags::empty(), |all, &(_, to)| all | to)
}
