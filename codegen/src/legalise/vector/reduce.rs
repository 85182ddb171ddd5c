//! Combining the lanes of a vector into one scalar.

use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use super::packed::is_mask;
use crate::legalise::lanewise::Lanewise;
use crate::legalise::one_bit::as_logic;
use crate::legalise::value::Val;
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// `start`, if there is one, and then the lanes: in order, unless the order can't matter.
    pub(crate) fn reduce(
        &mut self,
        operation: Lanewise,
        flags: ir::Flags,
        start: Option<Val>,
        vector: &Val,
    ) -> Val {
        let rounds = matches!(operation, Lanewise::Binary(BinaryOp::FAdd | BinaryOp::FMul));
        let scalars = match self.reduce_mask(operation, vector) {
            Some(result) => vec![result],
            None if rounds && !flags.contains(ir::Flags::REASSOC) => self.lanes(vector),
            None => self.fold_halves(operation, flags, vector.clone()),
        };
        let all = start.into_iter().chain(scalars);
        let result =
            all.reduce(|so_far, next| self.lanewise(operation, flags, &[so_far, next], vector.ty.scalar()));
        result.expect("a vector has lanes")
    }

    fn reduce_mask(&mut self, operation: Lanewise, mask: &Val) -> Option<Val> {
        let (predicate, bits) = match as_logic(operation)? {
            BinaryOp::Or => (IntPredicate::Ne, 0),
            BinaryOp::And => (IntPredicate::Eq, -1),
            _ => return None,
        };
        self.register_for(mask.ty).filter(|_| is_mask(mask.ty))?;
        let integer = self.integer_like(mask.ty);
        let (lanes, bits) = (self.vector_bitcast(mask, integer), self.int(integer, bits));
        Some(self.icmp(predicate, &lanes, &bits))
    }

    /// Combines the two halves of a packed vector for as long as it has halves, and gives the lanes that remain.
    fn fold_halves(&mut self, operation: Lanewise, flags: ir::Flags, mut vector: Val) -> Vec<Val> {
        let mut count = self.lane_count(vector.ty);
        while count.is_multiple_of(2) && self.register_for(vector.ty).is_some() {
            count /= 2;
            // A vector of one lane would leave its register before the last step.
            let half = ir::Type::vector(vector.ty.scalar(), count.max(2), false);
            let halves = [0, count].map(|first| {
                self.shuffle(std::slice::from_ref(&vector), half, |lane| {
                    (lane < count).then_some(first + lane)
                })
            });
            vector = self.lanewise(operation, flags, &halves, half);
        }
        (0..count).map(|lane| self.lane(&vector, lane)).collect()
    }
}
