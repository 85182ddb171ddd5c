//! Structs and arrays, which are the parts of their members in order.

use std::ops::Range;

use llvm_reader::{self as ir, ValueKind};

use super::{Builder, Parts, Upper, Val};
use crate::mir::Run;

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

    /// Where the parts of an aggregate are, without copying those of a local.
    fn locate_parts(&mut self, aggregate: ir::Value) -> Range<usize> {
        if let ValueKind::Local(local) = aggregate.kind {
            return self.bring_in(local).0;
        }
        let parts = self.constant_value(aggregate).parts;
        Run::append(&mut self.tables.parts, parts).range()
    }

    pub(super) fn extract_value(&mut self, aggregate: ir::Value, indices: &[u32], ty: ir::Type) -> Val {
        let first = self.locate_parts(aggregate).start + self.first_part_of(aggregate.ty, indices);
        Val::new(ty, Parts::from_slice(&self.tables.parts[first..][..self.part_count(ty)]), Upper::Any)
    }

    /// Edits an aggregate that has no other use in place, which keeps a long run of insertions linear.
    pub(super) fn insert_value(
        &mut self,
        result: ir::LocalId,
        aggregate: ir::Value,
        member: &Val,
        indices: &[u32],
    ) {
        let mut range = self.locate_parts(aggregate);
        let is_shared =
            |local: ir::LocalId| self.body[local].uses > 1 || self.tables.usage[local.index()].elsewhere;
        if matches!(aggregate.kind, ValueKind::Local(local) if is_shared(local)) {
            let start = self.tables.parts.len();
            self.tables.parts.extend_from_within(range);
            range = start..self.tables.parts.len();
        }
        let first = range.start + self.first_part_of(aggregate.ty, indices);
        self.tables.parts[first..][..member.parts.len()].copy_from_slice(&member.parts);
        self.define(result, Run { start: range.start as u32, end: range.end as u32 }, Upper::Any);
    }
}
