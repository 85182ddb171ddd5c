//! For debug information: notes where each IR instruction and value ends up, without affecting either.

use dag_core::graph::Role;
use dag_core::op::Op;
use llvm_reader as ir;
use rustc_hash::FxHashMap;

use super::{Builder, HeldPart, Part};
use crate::mir::Run;

/// How many times over a value is followed to its replacement.
const MAX_REPLACEMENTS: usize = 64;

impl Builder<'_> {
    #[inline]
    pub(super) fn notes_whereabouts(&self) -> bool {
        !self.body.debug_records.is_empty()
    }

    pub(super) fn start_whereabouts(&mut self) {
        let whereabouts = &mut self.mir.whereabouts;
        crate::refill(&mut whereabouts.blocks, self.body.insts.len(), None);
        crate::refill(&mut whereabouts.locals, self.body.locals.len(), Run::default());
        whereabouts.parts.clear();
    }

    /// Insertions edit aggregates and long vectors in place, so their parts may by now be those of a later value.
    fn is_followed(&self, local: ir::LocalId) -> bool {
        let ty = self.body[local].ty;
        !ty.is_aggregate() && !self.is_long_vector(ty)
    }

    /// Compiles the open graph, and finds the values that it defines among the results.
    pub(super) fn compile_noting(&mut self) {
        let mut sought = Vec::new();
        for index in 0..self.tables.defined.len() {
            let local = self.tables.defined[index];
            if !self.is_followed(local) {
                continue;
            }
            let start = self.mir.whereabouts.parts.len() as u32;
            for at in self.parts_of(local) {
                let part = self.tables.parts[at];
                let held = match self.graph.op(part) {
                    Op::Input => Some(HeldPart::Register(self.graph[part].vreg(), self.ty(part))),
                    _ => self.hold_for_free(part),
                };
                if held.is_none() {
                    sought.push((self.mir.whereabouts.parts.len(), part, self.ty(part)));
                }
                self.mir.whereabouts.parts.push(held);
            }
            self.mir.whereabouts.locals[local.index()] =
                Run { start, end: self.mir.whereabouts.parts.len() as u32 };
        }
        self.compile_graph();
        if self.error.is_some() {
            return;
        }
        let replacements: FxHashMap<Part, Part> = self.graph.replacements().iter().copied().collect();
        for (at, part, ty) in sought {
            let names = std::iter::successors(Some(part), |part| replacements.get(part).copied());
            let alive = names.take(MAX_REPLACEMENTS).find(|&part| self.graph[part].role() != Role::Deleted);
            let vreg = alive.and_then(|part| self.emitted_register(part));
            self.mir.whereabouts.parts[at] = vreg.map(|vreg| HeldPart::Register(vreg, ty));
        }
    }

    /// The form in which a value passes between blocks is the one that lasts.
    pub(super) fn finish_whereabouts(&mut self) {
        for local in (0..self.body.locals.len()).map(ir::LocalId::new) {
            if let Some(held) = self.held_of(local).filter(|_| self.is_followed(local)) {
                let parts = self.tables.held[held].iter().copied().map(Some);
                self.mir.whereabouts.locals[local.index()] =
                    Run::append(&mut self.mir.whereabouts.parts, parts);
            }
        }
    }
}
