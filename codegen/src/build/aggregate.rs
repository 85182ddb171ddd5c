//! Structs and arrays, which are the parts of their members in order.

use llvm_reader as ir;

use super::{Builder, Parts, Upper, Val};

impl Builder<'_> {
    /// The aggregate of these members.
    pub(super) fn aggregate(&self, ty: ir::Type, members: &[Val]) -> Val {
        Val::new(ty, members.iter().flat_map(|member| &member.parts).copied().collect(), Upper::Any)
    }

    /// One value for each of `leaves`.
    pub(super) fn split_leaves(&self, value: &Val) -> Vec<Val> {
        let mut rest = &value.parts[..];
        let take = |(ty, _)| {
            let parts;
            (parts, rest) = rest.split_at(self.part_count(ty));
            Val::new(ty, Parts::from_slice(parts), value.upper)
        };
        self.leaves(value.ty).into_iter().map(take).collect()
    }

    pub(super) fn extract_value(&mut self, aggregate: ir::Value, indices: &[u32], ty: ir::Type) -> Val {
        let first = self.first_part_of(aggregate.ty, indices);
        self.some_parts(aggregate, first..first + self.part_count(ty), ty)
    }

    pub(super) fn insert_value(
        &mut self,
        result: ir::LocalId,
        aggregate: ir::Value,
        member: &Val,
        indices: &[u32],
    ) {
        let (all, _) = self.parts_to_edit(aggregate);
        let first = all.range().start + self.first_part_of(aggregate.ty, indices);
        self.tables.parts[first..][..member.parts.len()].copy_from_slice(&member.parts);
        self.define(result, all, Upper::Any);
    }
}
