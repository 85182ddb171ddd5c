//! The flow of control: edges, loops, how often blocks run, and the order in which they are laid out.

mod cfg;
pub mod common_ends;
mod dominators;
pub mod edges;
pub mod frequency;
pub mod layout;
pub mod loops;

use std::ops::{Index, IndexMut};

pub use self::cfg::{BlockNumber, Cfg};
pub use self::dominators::Dominators;
use crate::mir::{BlockId, Edge, Function};

#[derive(Default)]
pub struct Flow {
    /// The reachable blocks, each after those that dominate it. Once loops are found, each is in one piece.
    pub order: Vec<BlockId>,
    /// The edges between those blocks, from when loops are found until registers are allocated.
    pub cfg: Cfg,
    /// The block that starts with the prologue, unless that comes before everything.
    pub prologue: Option<BlockId>,
    blocks: Vec<BlockFlow>,
}

#[derive(Clone, Copy, Default)]
pub struct BlockFlow {
    /// How many edges lead to it.
    pub predecessors: u32,
    /// How many instructions at the end count as one for the allocator, because any of them may leave.
    pub tail: u32,
    /// The clauses that apply when the unwinder comes here.
    pub landing_pad: Option<u32>,
    /// Where it is in `order`.
    pub position: u32,
    /// The header of its innermost loop, which may be the block itself.
    pub header: Option<BlockId>,
    /// If it is a header, how many blocks its loop has, and otherwise 0.
    pub loop_size: u32,
    /// If it is a header, whether its loop, or one within that, has another way in.
    pub irreducible: bool,
    /// If it is a header, how often its loop is taken to go round.
    pub trips: f32,
    /// It makes a call that returns.
    pub calls: bool,
    /// How often it is estimated to run in one call of the function.
    pub frequency: f32,
    /// It seldom runs, and has no frequency.
    pub cold: bool,
    /// It runs before the prologue.
    pub frameless: bool,
    /// It was found to be empty, and control goes straight here.
    pub forward: Option<BlockId>,
}

impl Flow {
    pub fn reset(&mut self, blocks: usize) {
        self.order.clear();
        self.prologue = None;
        crate::refill(&mut self.blocks, blocks, BlockFlow::default());
    }

    pub fn new_block(&mut self, function: &mut Function) -> BlockId {
        self.blocks.push(BlockFlow::default());
        function.new_block()
    }

    /// Gives the blocks new ids. `old` has the former id of each.
    pub fn renumber(&mut self, old: &[u32], new: impl Fn(BlockId) -> BlockId) {
        let moved = |&old: &u32| {
            let block = self.blocks[old as usize];
            BlockFlow { header: block.header.map(&new), forward: block.forward.map(&new), ..block }
        };
        self.blocks = old.iter().map(moved).collect();
        self.order.iter_mut().for_each(|block| *block = new(*block));
    }

    /// Gives the blocks their positions as they are, with no search for loops.
    pub(crate) fn number_in_order(&mut self, function: &Function) {
        for (position, block) in self.order.iter().enumerate() {
            self.blocks[block.index()].position = position as u32;
        }
        self.build_cfg(function);
    }

    /// Makes `cfg` agree with the blocks' edges and positions.
    pub(crate) fn build_cfg(&mut self, function: &Function) {
        let number = |edge: &Edge| BlockNumber(self.blocks[edge.target.index()].position);
        self.cfg.build(self.order.iter().map(|&block| function.edges_of(block).iter().map(number)));
    }

    pub fn in_loop(&self, block: BlockId, header: BlockId) -> bool {
        self[block].position.wrapping_sub(self[header].position) < self[header].loop_size
    }

    /// Where a jump to `block` really goes.
    #[inline]
    pub fn destination(&self, block: BlockId) -> BlockId {
        self[block].forward.unwrap_or(block)
    }
}

impl Index<BlockId> for Flow {
    type Output = BlockFlow;

    #[inline]
    fn index(&self, block: BlockId) -> &BlockFlow {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Flow {
    #[inline]
    fn index_mut(&mut self, block: BlockId) -> &mut BlockFlow {
        &mut self.blocks[block.index()]
    }
}
