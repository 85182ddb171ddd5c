//! The lanes that a mask and a length leave active.

use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use crate::legalise::lanewise::Lanewise;
use crate::legalise::value::Val;
use crate::legalise::{Host, Legaliser, NO_FLAGS};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn choose_lanes(&mut self, mask: &Val, if_true: &Val, if_false: &Val) -> Val {
        self.lanewise(
            Lanewise::Select,
            NO_FLAGS,
            &[mask.clone(), if_true.clone(), if_false.clone()],
            if_true.ty,
        )
    }

    /// A mask of the shape of `like` that has the first `count` lanes.
    pub(crate) fn first_lanes(&mut self, like: ir::Type, count: &Val) -> Val {
        let numbers = like.with_scalar(ir::Type::int(32));
        let count = self.clamp_to(count, numbers.scalar(), false);
        let operands = [self.lane_numbers(numbers), self.splat(numbers, &count)];
        self.lanewise(
            Lanewise::ICmp(IntPredicate::Ult),
            NO_FLAGS,
            &operands,
            like.with_scalar(ir::Type::BOOL),
        )
    }

    /// The lanes of `mask` that lie below `length`.
    pub(crate) fn active_lanes(&mut self, mask: &Val, length: &Val) -> Val {
        let within = self.first_lanes(mask.ty, length);
        self.lanewise_binary(BinaryOp::And, mask, &within)
    }
}
