//! For debug information: notes where each IR instruction and value ends up, without affecting either.

use dag_core::graph::Role;
use dag_core::op::Op;
use llvm_reader as ir;
use machine::mir::{Run, ValueLocation};
use rustc_hash::FxHashMap;

use super::Translator;
use crate::blocks::without_register;
use crate::legalise::Part;

/// How many times over a value is followed to its replacement.
const MAX_REPLACEMENTS: usize = 64;

impl Translator<'_> {
    #[inline]
    pub(super) fn maps_source(&self) -> bool {
        !self.body.debug_records.is_empty()
    }

    pub(super) fn start_source_map(&mut self) {
        let source_map = &mut self.legaliser.host.mir.source_map;
        machine::refill(&mut source_map.blocks, self.body.insts.len(), None);
        machine::refill(&mut source_map.locals, self.body.locals.len(), Run::default());
        source_map.parts.clear();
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
            let start = self.legaliser.host.mir.source_map.parts.len() as u32;
            for at in self.parts_of(local) {
                let part = self.tables.parts[at];
                let held = match self.legaliser.graph.op(part) {
                    Op::Input => Some(ValueLocation::Register(
                        self.legaliser.graph[part].vreg(),
                        self.legaliser.ty(part),
                    )),
                    _ => without_register(self.legaliser.graph, part),
                };
                if held.is_none() {
                    sought.push((
                        self.legaliser.host.mir.source_map.parts.len(),
                        part,
                        self.legaliser.ty(part),
                    ));
                }
                self.legaliser.host.mir.source_map.parts.push(held);
            }
            self.legaliser.host.mir.source_map.locals[local.index()] =
                Run { start, end: self.legaliser.host.mir.source_map.parts.len() as u32 };
        }
        self.compile_graph();
        if self.legaliser.error.is_some() {
            return;
        }
        let replacements: FxHashMap<Part, Part> =
            self.legaliser.graph.replacements().iter().copied().collect();
        for (at, part, ty) in sought {
            let names = std::iter::successors(Some(part), |part| replacements.get(part).copied());
            let alive =
                names.take(MAX_REPLACEMENTS).find(|&part| self.legaliser.graph[part].role() != Role::Deleted);
            let vreg =
                alive.and_then(|part| self.legaliser.host.selection.register_of(self.legaliser.graph, part));
            self.legaliser.host.mir.source_map.parts[at] = vreg.map(|vreg| ValueLocation::Register(vreg, ty));
        }
    }

    /// The form in which a value passes between blocks is the one that lasts.
    pub(super) fn finish_source_map(&mut self) {
        for local in (0..self.body.locals.len()).map(ir::LocalId::new) {
            if let Some(held) = self.held_of(local).filter(|_| self.is_followed(local)) {
                let parts = self.tables.held[held].iter().copied().map(Some);
                self.legaliser.host.mir.source_map.locals[local.index()] =
                    Run::append(&mut self.legaliser.host.mir.source_map.parts, parts);
            }
        }
    }
}
