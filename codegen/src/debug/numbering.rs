//! Ties each allocated instruction to its block, to what it was before allocation, and to the bindings that change there.

use llvm_reader::Body;

use super::bindings::{Bindings, Bound};
use super::places::Virtual;
use machine::flow::Flow;
use machine::mir::Line;
use machine::mir::{BlockId, Function, Inst};

/// The allocated instructions. From here on, an instruction's location is its number among them, plus one.
pub struct Numbering {
    pub before: Virtual,
    /// For each: its block, and what it was before allocation.
    origins: Vec<(BlockId, Option<Inst>)>,
    /// An instruction, and a binding that holds from just before it. In order.
    pub changes: Vec<(u32, Bound)>,
    pub blocks: usize,
}

impl Numbering {
    pub fn new(
        before: Virtual,
        body: &Body,
        bindings: &Bindings,
        function: &mut Function,
        flow: &Flow,
    ) -> Self {
        let mut origins = vec![(BlockId(0), None); function.insts.len()];
        for &block in &flow.order {
            for at in function[block].insts.range() {
                let number = std::mem::replace(&mut function.insts[at].location, at as u32 + 1);
                origins[at] = (block, number.checked_sub(1).map(|number| before.insts[number as usize]));
            }
        }
        let mut numbering = Numbering { before, origins, changes: Vec::new(), blocks: function.blocks.len() };
        numbering.place_changes(body, bindings, function, flow);
        numbering
    }

    /// Code is scheduled in source order, so a change goes before the first instruction that comes from later on.
    fn place_changes(&mut self, body: &Body, bindings: &Bindings, function: &Function, flow: &Flow) {
        let source = |at: usize| self.origins[at].1.map_or(0, |inst: Inst| inst.location);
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

    /// Gives the instructions their places in the source again.
    pub fn restore(&self, lines: &mut [Line]) {
        for line in lines {
            if let Line::Inst(inst) = line {
                inst.location = self.original(inst).map_or(0, |original| original.location);
            }
        }
    }

    pub fn block(&self, inst: &Inst) -> Option<BlockId> {
        Some(self.origins[inst.location.checked_sub(1)? as usize].0)
    }

    pub fn original(&self, inst: &Inst) -> Option<&Inst> {
        self.origins[inst.location.checked_sub(1)? as usize].1.as_ref()
    }
}
