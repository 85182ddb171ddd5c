//! `extractvalue` and `insertvalue`.

use llvm_reader as ir;

use super::Translator;
use crate::legalise::{Upper, Val};

impl Translator<'_> {
    pub(super) fn extract_value(&mut self, aggregate: ir::Value, indices: &[u32], ty: ir::Type) -> Val {
        let first = self.legaliser.first_part_of(aggregate.ty, indices);
        self.some_parts(aggregate, first..first + self.legaliser.part_count(ty), ty)
    }

    pub(super) fn insert_value(
        &mut self,
        result: ir::LocalId,
        aggregate: ir::Value,
        member: &Val,
        indices: &[u32],
    ) {
        let (all, _) = self.parts_to_edit(aggregate);
        let first = all.range().start + self.legaliser.first_part_of(aggregate.ty, indices);
        self.tables.parts[first..][..member.parts.len()].copy_from_slice(&member.parts);
        self.define(result, all, Upper::Any);
    }
}
