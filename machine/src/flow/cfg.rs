//! The control-flow graph: the successors and predecessors of each reachable block.

use std::ops::Range;

use crate::mir::Run;

dag_core::id! {
    /// A reachable block, by its place in `Flow::order`. The entry is 0.
    BlockNumber(u32);
}

#[derive(Default)]
pub struct Cfg {
    blocks: Vec<Neighbours>,
    successors: Vec<BlockNumber>,
    predecessors: Vec<BlockNumber>,
}

#[derive(Clone, Copy)]
struct Neighbours {
    successors: Run,
    predecessors: Run,
}

impl Cfg {
    /// Replaces the graph, given the successors of each block in turn.
    pub fn build<S: IntoIterator<Item = BlockNumber>>(&mut self, blocks: impl IntoIterator<Item = S>) {
        self.blocks.clear();
        self.successors.clear();
        self.blocks.extend(blocks.into_iter().map(|successors| Neighbours {
            successors: Run::append(&mut self.successors, successors),
            predecessors: Run::default(),
        }));
        // This is a counting sort of the edges by their targets.
        self.successors.iter().for_each(|target| self.blocks[target.index()].predecessors.end += 1);
        let mut start = 0;
        for block in &mut self.blocks {
            start += std::mem::replace(&mut block.predecessors, Run { start, end: start }).end;
        }
        self.predecessors.resize(self.successors.len(), BlockNumber(0));
        for block in 0..self.blocks.len() {
            for target in &self.successors[self.blocks[block].successors.range()] {
                let run = &mut self.blocks[target.index()].predecessors;
                self.predecessors[run.end as usize] = BlockNumber::new(block);
                run.end += 1;
            }
        }
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockNumber> + use<> {
        (0..self.blocks.len()).map(BlockNumber::new)
    }

    /// The numbers of the edges that leave a block. The edges of the whole function are numbered densely.
    #[inline]
    pub fn edges(&self, block: BlockNumber) -> Range<usize> {
        self.blocks[block.index()].successors.range()
    }

    /// In the order of the block's edges.
    #[inline]
    pub fn successors(&self, block: BlockNumber) -> &[BlockNumber] {
        &self.successors[self.edges(block)]
    }

    /// In increasing order.
    #[inline]
    pub fn predecessors(&self, block: BlockNumber) -> &[BlockNumber] {
        &self.predecessors[self.blocks[block.index()].predecessors.range()]
    }
}
