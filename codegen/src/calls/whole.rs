//! Aggregates that go in registers as one integer with their bytes.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp};
use smallvec::{SmallVec, smallvec};

use super::CallLowering;
use super::signature::{Leaf, Leaves, Share};
use crate::abi::{self, Assigner, Location};
use crate::legalise::{Extension, Upper, Val};

/// No cursor has room for more.
const MOST_BYTES: u64 = 256;

impl<'a> CallLowering<'_, 'a> {
    /// The one leaf of an aggregate, if the convention asks for that and `place` finds registers for all of it.
    pub(super) fn place_whole(
        &self,
        assigner: &mut Assigner<'a>,
        ty: ir::Type,
        place: impl Fn(&mut Assigner<'a>, abi::Value) -> Option<Location<'a>>,
    ) -> Option<Leaves<'a>> {
        (assigner.convention().whole_aggregates && ty.is_aggregate()).then_some(())?;
        let size = Some(self.legaliser.size_of(ty)).filter(|size| (1..=MOST_BYTES).contains(size))?;
        let (bytes, mut attempt) = (ir::Type::int(8 * size as u32), assigner.clone());
        let location = place(&mut attempt, super::describe(self.legaliser, bytes))?;
        (location.stack_pieces() == 0 && !location.indirect).then(|| {
            *assigner = attempt;
            smallvec![Leaf { ty: bytes, location, extension: Extension::NONE, share: Share::Whole }]
        })
    }

    /// A value for each of its leaves, which are the first of `leaves`.
    #[inline]
    pub(crate) fn as_leaves(&mut self, value: &Val, leaves: &[Leaf]) -> SmallVec<[Val; 1]> {
        let Some(&Leaf { ty, share: Share::Whole, .. }) = leaves.first() else {
            return self.legaliser.flatten(value);
        };
        let mut whole = self.legaliser.zero(ty);
        for (member, (_, offset)) in self.legaliser.flatten(value).iter().zip(self.legaliser.leaves(value.ty))
        {
            let bits = self.legaliser.as_integer(member);
            let frozen = self.legaliser.frozen(&bits);
            let bits = self.legaliser.int_cast(&frozen, ty, Upper::Zero);
            let placed =
                self.legaliser.shift_by(BinaryOp::Shl, &bits, self.lowest_bit(ty, member.ty, offset));
            whole = self.legaliser.apply(Op::Or, &whole, &placed);
        }
        smallvec![whole]
    }

    /// The reverse of `as_leaves`.
    #[inline]
    pub(crate) fn of_leaves(&mut self, ty: ir::Type, values: SmallVec<[Val; 1]>, leaves: &[Leaf]) -> Val {
        let Some(Leaf { share: Share::Whole, .. }) = leaves.first() else {
            return self.legaliser.unflatten(ty, values);
        };
        let members = self.legaliser.leaves(ty).into_iter().map(|(member, offset)| {
            let lowest = self.lowest_bit(values[0].ty, member, offset);
            let lowered = self.legaliser.shift_by(BinaryOp::LShr, &values[0], lowest);
            let bits = self.legaliser.int_cast(&lowered, self.legaliser.integer_like(member), Upper::Any);
            self.legaliser.integer_as(&bits, member)
        });
        let members = members.collect();
        self.legaliser.unflatten(ty, members)
    }

    fn lowest_bit(&self, whole: ir::Type, member: ir::Type, offset: u64) -> u32 {
        let (start, bytes) = (offset as u32, self.legaliser.width_of(member).div_ceil(8) as u32);
        if self.description.big_endian { self.legaliser.bits(whole) - 8 * (start + bytes) } else { 8 * start }
    }
}
