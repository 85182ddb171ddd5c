//! Chooses the final order of the blocks: likely edges fall through, loops stay together and test at the
//! bottom, and cold blocks come last.

use super::Flow;
use super::frequency::Odds;
use crate::mir::{BlockId, Function};

/// An edge this likely is followed even though other paths into its target have yet to be placed.
const LIKELY: f32 = 0.75;
/// Rotation moves a whole loop, so a bound on its size keeps deep nests linear.
const MAX_ROTATED: usize = 256;

#[derive(Default)]
pub struct Layout {
    pub blocks: Vec<BlockId>,
    /// For each block, whether a loop that is worth aligning starts there.
    pub starts_loop: Vec<bool>,
    placed: Vec<bool>,
    /// For each header, whether its whole loop is placed. Skipping such loops keeps deep nests linear.
    finished: Vec<bool>,
    /// For each block, its warm forward predecessors that are not placed yet.
    waiting: Vec<u32>,
    open: Vec<OpenLoop>,
}

/// A loop that is being laid out, or the whole function.
struct OpenLoop {
    header: Option<BlockId>,
    /// The positions in `Flow::order` that may still be unplaced.
    left: std::ops::Range<usize>,
    start: usize,
}

impl Layout {
    pub fn run(&mut self, function: &Function, flow: &Flow) {
        self.reset(function, flow);
        self.open.push(OpenLoop { header: None, left: 0..flow.order.len(), start: 0 });
        while let Some(open) = self.open.last_mut() {
            while let Some(&block) = flow.order[..open.left.end].get(open.left.start)
                && self.placed[block.index()]
            {
                open.left.start +=
                    if self.finished[block.index()] { flow[block].loop_size as usize } else { 1 };
            }
            if open.left.is_empty() {
                if let Some(OpenLoop { header: Some(header), start, .. }) = self.open.pop() {
                    self.finished[header.index()] = true;
                    self.rotate(function, flow, header, start);
                    self.starts_loop[self.blocks[start].index()] =
                        is_tight(flow, header, &self.blocks[start..]);
                }
                continue;
            }
            let (first, header) = (flow.order[open.left.start], open.header);
            let successor =
                self.blocks.last().and_then(|&last| self.best_successor(function, flow, last, header));
            self.place(function, flow, successor.unwrap_or(first));
        }
        let cold = flow.order.iter().filter(|&&block| flow[block].cold && flow[block].forward.is_none());
        self.blocks.extend(cold);
        // The call frame information describes the lines in order, so whatever has no frame goes before the prologue.
        if flow.prologue.is_some() {
            self.blocks.sort_by_key(|&block| (!flow[block].frameless, flow.prologue != Some(block)));
        }
    }

    /// Leaves the blocks in the order in which they were allocated. No loop is aligned.
    pub fn keep_order(&mut self, flow: &Flow) {
        self.blocks.clear();
        self.blocks.extend(flow.order.iter().filter(|&&block| flow[block].forward.is_none()));
    }

    fn reset(&mut self, function: &Function, flow: &Flow) {
        self.blocks.clear();
        crate::refill(&mut self.starts_loop, function.blocks.len(), false);
        crate::refill(&mut self.placed, function.blocks.len(), false);
        crate::refill(&mut self.finished, function.blocks.len(), false);
        crate::refill(&mut self.waiting, function.blocks.len(), 0);
        for &block in &flow.order {
            if flow[block].cold || flow[block].forward.is_some() {
                self.placed[block.index()] = true;
            } else {
                forward_successors(function, flow, block)
                    .for_each(|target| self.waiting[target.index()] += 1);
            }
        }
    }

    fn place(&mut self, function: &Function, flow: &Flow, block: BlockId) {
        if flow[block].loop_size > 0 {
            let position = flow[block].position as usize;
            let left = position..position + flow[block].loop_size as usize;
            self.open.push(OpenLoop { header: Some(block), left, start: self.blocks.len() });
        }
        self.placed[block.index()] = true;
        self.blocks.push(block);
        forward_successors(function, flow, block).for_each(|target| self.waiting[target.index()] -= 1);
    }

    fn best_successor(
        &self,
        function: &Function,
        flow: &Flow,
        block: BlockId,
        header: Option<BlockId>,
    ) -> Option<BlockId> {
        let odds = Odds::of(function, flow, block);
        let mut best = (0.0, None);
        for edge in function.edges_of(block) {
            let target = flow.destination(edge.target);
            let inside = header.is_none_or(|header| flow.in_loop(target, header));
            if self.placed[target.index()] || !inside {
                continue;
            }
            let share = odds.share(flow, edge);
            let dominant = function[block].edges.len() > 1
                && share >= LIKELY
                && flow[block].frequency * share >= flow[target].frequency * LIKELY;
            if share > best.0 && (self.waiting[target.index()] == 0 || dominant) {
                best = (share, Some(target));
            }
        }
        best.1
    }

    /// A loop that ends by jumping back is turned so that its last exit test comes last instead.
    fn rotate(&mut self, function: &Function, flow: &Flow, header: BlockId, start: usize) {
        let blocks = &mut self.blocks[start..];
        let targets = |block| function.edges_of(block).iter().map(|edge| flow.destination(edge.target));
        let exits = |block: BlockId| {
            flow[block].header == Some(header)
                && function[block].edges.len() == 2
                && targets(block).any(|target| !flow.in_loop(target, header) && !flow[target].cold)
        };
        let last = blocks[blocks.len() - 1];
        if blocks.len() > MAX_ROTATED || exits(last) || !targets(last).any(|target| target == header) {
            return;
        }
        let test =
            blocks.windows(2).rposition(|pair| exits(pair[0]) && targets(pair[0]).any(|to| to == pair[1]));
        if let Some(test) = test {
            blocks.rotate_left(test + 1);
        }
    }
}

/// Aligning a loop shortens only the fetch of its first few instructions, which a long trip or a call drowns.
fn is_tight(flow: &Flow, header: BlockId, blocks: &[BlockId]) -> bool {
    let slows = |&block: &BlockId| {
        let block = &flow[block];
        (block.calls || block.header != Some(header)) && block.frequency > 0.5 * flow[header].frequency
    };
    blocks.len() <= MAX_ROTATED && !blocks.iter().any(slows)
}

fn forward_successors(function: &Function, flow: &Flow, block: BlockId) -> impl Iterator<Item = BlockId> {
    let targets = function.edges_of(block).iter().map(|edge| flow.destination(edge.target));
    targets.filter(move |&target| flow[target].position > flow[block].position)
}
