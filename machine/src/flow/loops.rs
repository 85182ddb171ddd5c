//! Finds the loops, and orders the blocks so that each loop is in one piece with its header first.
//!
//! A loop is what reaches a back edge without leaving the header's part of the depth-first tree. So a side
//! entrance to an irreducible loop is ignored, which only costs a worse order.

use super::{BlockNumber, Flow};
use crate::mir::{BlockId, Function};
use crate::refill;

#[derive(Default)]
pub struct LoopFinder {
    nodes: Vec<Node>,
    preorder: Vec<BlockId>,
    postorder: Vec<BlockId>,
    stack: Vec<(BlockId, u32)>,
    pending: Vec<BlockId>,
}

#[derive(Clone, Copy)]
struct Node {
    /// Its number in preorder, and one past that of its last descendant.
    number: u32,
    end: u32,
    /// Leads to the outermost header found so far.
    leader: Option<BlockId>,
    /// The header of the innermost loop around it, not counting its own.
    parent: Option<BlockId>,
    /// Of a header: the next free position inside its loop.
    next_position: u32,
}

const NONE: u32 = u32::MAX;

impl LoopFinder {
    pub fn run(&mut self, function: &Function, flow: &mut Flow) {
        let has_loops = self.search(function);
        self.order_blocks(function, flow);
        if has_loops {
            // Inner loops come later in preorder, and so are gathered first.
            for index in (0..self.preorder.len()).rev() {
                self.gather(self.preorder[index], flow);
            }
            self.order_blocks(function, flow);
        }
    }

    /// Puts the blocks in reverse postorder, but with each loop that has been found in one piece.
    fn order_blocks(&mut self, function: &Function, flow: &mut Flow) {
        let mut outermost = 0;
        for &block in self.postorder.iter().rev() {
            let parent = self.nodes[block.index()].parent;
            let next = parent.map_or(&mut outermost, |parent| &mut self.nodes[parent.index()].next_position);
            let position = *next;
            *next += flow[block].loop_size.max(1);
            self.nodes[block.index()].next_position = position + 1;
            flow[block].position = position;
            flow[block].header = if flow[block].loop_size > 0 { Some(block) } else { parent };
            flow.order[position as usize] = block;
        }
        flow.build_cfg(function);
    }

    /// Numbers the blocks, and says whether there is any back edge.
    fn search(&mut self, function: &Function) -> bool {
        let unseen = Node { number: NONE, end: NONE, leader: None, parent: None, next_position: 0 };
        refill(&mut self.nodes, function.blocks.len(), unseen);
        self.preorder.clear();
        self.postorder.clear();
        self.enter(function, BlockId(0));
        let mut has_loops = false;
        while let Some((block, left)) = self.stack.last_mut() {
            let block = *block;
            // The last edge is taken first, so that the first comes first in the end.
            let Some(edge) = left.checked_sub(1) else {
                self.nodes[block.index()].end = self.preorder.len() as u32;
                self.postorder.push(block);
                self.stack.pop();
                continue;
            };
            *left = edge;
            let target = function.edges_of(block)[edge as usize].target;
            let node = self.nodes[target.index()];
            if node.number == NONE {
                self.enter(function, target);
            } else {
                has_loops |= node.end == NONE;
            }
        }
        has_loops
    }

    fn enter(&mut self, function: &Function, block: BlockId) {
        self.nodes[block.index()].number = self.preorder.len() as u32;
        self.preorder.push(block);
        self.stack.push((block, function[block].edges.len() as u32));
    }

    fn gather(&mut self, header: BlockId, flow: &mut Flow) {
        self.queue_predecessors(header, header, flow);
        if !self.pending.is_empty() {
            flow[header].loop_size = 1;
        }
        while let Some(block) = self.pending.pop() {
            let member = self.leader(block);
            if member != header {
                let node = &mut self.nodes[member.index()];
                (node.leader, node.parent) = (Some(header), Some(header));
                flow[header].loop_size += flow[member].loop_size.max(1);
                let has_side_entrance = self.queue_predecessors(member, header, flow);
                flow[header].irreducible |= has_side_entrance || flow[member].irreducible;
            }
        }
    }

    /// Queues those that descend from the header, and says whether there are others.
    fn queue_predecessors(&mut self, block: BlockId, header: BlockId, flow: &Flow) -> bool {
        let descendants = self.nodes[header.index()].number..self.nodes[header.index()].end;
        let predecessors = flow.cfg.predecessors(BlockNumber(flow[block].position));
        let with_all = self.pending.len() + predecessors.len();
        let predecessors = predecessors.iter().map(|number| flow.order[number.index()]);
        self.pending.extend(predecessors.filter(|it| descendants.contains(&self.nodes[it.index()].number)));
        self.pending.len() < with_all
    }

    fn leader(&mut self, mut block: BlockId) -> BlockId {
        while let Some(next) = self.nodes[block.index()].leader {
            self.nodes[block.index()].leader = self.nodes[next.index()].leader.or(Some(next));
            block = next;
        }
        block
    }
}
