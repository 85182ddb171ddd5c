//! Arrays and structures, as the parts of their members one after another.

use llvm_reader as ir;
use smallvec::{SmallVec, smallvec};

use super::value::{Parts, Upper, Val};
use super::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The aggregate of these members.
    pub(crate) fn aggregate(&self, ty: ir::Type, members: &[Val]) -> Val {
        Val::new(ty, members.iter().flat_map(|member| &member.parts).copied().collect(), Upper::Any)
    }

    /// One value for each of `leaves`.
    pub(crate) fn split_leaves(&self, value: &Val) -> Vec<Val> {
        let mut rest = &value.parts[..];
        let take = |(ty, _)| {
            let parts;
            (parts, rest) = rest.split_at(self.part_count(ty));
            Val::new(ty, Parts::from_slice(parts), value.upper)
        };
        self.leaves(value.ty).into_iter().map(take).collect()
    }

    /// The scalars and vectors of a value, one for each of its leaves.
    pub(crate) fn flatten(&mut self, value: &Val) -> SmallVec<[Val; 1]> {
        if value.ty.is_aggregate() { self.split_leaves(value).into() } else { smallvec![value.clone()] }
    }

    pub(crate) fn unflatten(&mut self, ty: ir::Type, mut leaves: SmallVec<[Val; 1]>) -> Val {
        match leaves.pop() {
            Some(only) if !ty.is_aggregate() => only,
            last => {
                leaves.extend(last);
                self.aggregate(ty, &leaves)
            }
        }
    }
}
