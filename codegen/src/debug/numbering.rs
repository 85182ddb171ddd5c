//! Ties each allocated instruction to its block, to what it was before allocation, and to the bindings that change there.

use llvm_reader::Body;

use super::bindings::{Bindings, Bound};
use super::places::Virtual;
use machine::flow::Flow;
use machine::mir::{BlockId, Function, Inst};

/// An instruction's *position* is its index among the function's instructions just after allocation.
pub struct Numbering {
    pub before: Virtual,
    /// By stable id.
    origins: Vec<Origin>,
    /// A position, and a binding that holds from just before it. In order.
    pub changes: Vec<(u32, Bound)>,
    pub blocks: usize,
}

#[derive(Clone, Copy, Default)]
struct Origin {
    /// Its block and its position, unless allocation dropped it.
    place: Option<(BlockId, u32)>,
    /// What it was before allocation, unless allocation added it.
    original: Option<Inst>,
}

impl Numbering {
    pub fn new(
        before: Virtual,
        body: &Body,
        bindings: &Bindings,
        function: &mut Function,
        flow: &Flow,
    ) -> Self {
        let mut origins = vec![Origin::default(); function.assign_ids()];
        let index = |inst: &Inst| inst.id.expect("every instruction has been given an id").index();
        before.insts.iter().for_each(|inst| origins[index(inst)].original = Some(*inst));
        for &block in &flow.order {
            for at in function[block].insts.range() {
                origins[index(&function.insts[at])].place = Some((block, at as u32));
            }
        }
        let mut numbering = Numbering { before, origins, changes: Vec::new(), blocks: function.blocks.len() };
        numbering.place_changes(body, bindings, function, flow);
        numbering
    }

    /// Code is scheduled in source order, so a change goes before the first instruction that comes from later on.
    fn place_changes(&mut self, body: &Body, bindings: &Bindings, function: &Function, flow: &Flow) {
        let source = |at: usize| function.insts[at].location;
        // For each block: where the search goes on, and where a change would go.
        let mut cursors: Vec<_> = function.blocks.iter().map(|it| (it.insts.start, it.insts.start)).collect();
        for &(before, binding) in &bindings.changes {
            let Some(&Some(block)) = function.source_map.blocks.get(before.index()) else { continue };
            let insts = function[block].insts;
            if flow.order.get(flow[block].position as usize) != Some(&block) {
                continue;
            }
            let own = &body.blocks[body.blocks.partition_point(|it| it.insts.range().end <= before.index())];
            let later = body[before].offset..=body.insts[own.insts.range().end - 1].offset;
            let tail = insts.end.saturating_sub(flow[block].tail).max(insts.start);
            let (next, place) = &mut cursors[block.index()];
            while *next < tail && !later.contains(&source(*next as usize)) {
                *next += 1;
                if (own.offset..*later.start()).contains(&source(*next as usize - 1)) {
                    *place = *next;
                }
            }
            self.changes.extend((!insts.is_empty()).then_some((*place, binding)));
        }
        self.changes.sort_by_key(|&(at, _)| at);
    }

    /// What was added after allocation, such as a prologue, has none.
    pub fn block(&self, inst: &Inst) -> Option<BlockId> {
        Some(self.origins[inst.id?.index()].place?.0)
    }

    pub fn position(&self, inst: &Inst) -> Option<u32> {
        Some(self.origins[inst.id?.index()].place?.1)
    }

    pub fn original(&self, inst: &Inst) -> Option<&Inst> {
        self.origins[inst.id?.index()].original.as_ref()
    }
}
