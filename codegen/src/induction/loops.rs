//! Finds the innermost loops of the IR that have one edge in and one edge back.

use llvm_reader::{BlockId, Body, InstId, Op};
use smallvec::{SmallVec, smallvec};

/// A larger loop spends little of its time on addresses. The bound also keeps the search linear.
const MAX_BLOCKS: usize = 32;
const UNREACHABLE: u32 = u32::MAX;

pub struct Loop {
    pub header: BlockId,
    /// The block that leads into the loop. It may lead elsewhere too.
    pub entry: BlockId,
    /// The block that leads back to the header.
    pub latch: BlockId,
    /// Each after those that dominate it.
    pub blocks: SmallVec<[BlockId; 8]>,
}

#[derive(Default)]
pub struct LoopFinder {
    /// For each block, its place in reverse postorder.
    ranks: Vec<u32>,
}

impl LoopFinder {
    pub fn start(&mut self, body: &Body) {
        machine::refill(&mut self.ranks, body.blocks.len(), UNREACHABLE);
        body.reverse_postorder.iter().zip(0..).for_each(|(block, rank)| self.ranks[block.index()] = rank);
    }

    #[inline]
    pub fn loop_at(&self, body: &Body, header: BlockId) -> Option<Loop> {
        let rank = |block: BlockId| self.ranks[block.index()];
        let [a, b] = body[body[header].predecessors] else { return None };
        let (entry, latch) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
        let branches = |block| {
            matches!(body[terminator(body, block)].op, Op::Br(_) | Op::CondBr { .. } | Op::Switch { .. })
        };
        if !(rank(header)..UNREACHABLE).contains(&rank(latch)) || !branches(entry) || !branches(latch) {
            return None;
        }
        let mut blocks: SmallVec<[BlockId; 8]> = smallvec![latch];
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            next += 1;
            for &predecessor in body[body[block].predecessors].iter().filter(|_| block != header) {
                // An edge from before the header is a second way in, and one from further on closes an inner loop.
                if !(rank(header)..rank(block)).contains(&rank(predecessor)) || blocks.len() > MAX_BLOCKS {
                    return None;
                }
                if !blocks.contains(&predecessor) {
                    blocks.push(predecessor);
                }
            }
        }
        blocks.sort_unstable_by_key(|&block| rank(block));
        Some(Loop { header, entry, latch, blocks })
    }
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        self.blocks.contains(&block)
    }

    pub fn leaves_only_from_latch(&self, body: &Body) -> bool {
        let stays = |&block: &BlockId| body[body[block].successors].iter().all(|&next| self.contains(next));
        self.blocks.iter().filter(|&&block| block != self.latch).all(stays)
    }
}

pub fn terminator(body: &Body, block: BlockId) -> InstId {
    InstId::new(body[block].insts.range().end - 1)
}
