//! Dominators and loops, over blocks that are numbered in reverse postorder.

use super::code::{BlockId, Code, Refusal};

pub struct Loops {
    pub dominator: Vec<BlockId>,
    /// The header of the innermost loop around each block. A header is in its own loop.
    pub innermost: Vec<Option<BlockId>>,
    /// Of a header: the loop around its own.
    outer: Vec<Option<BlockId>>,
}

impl Loops {
    pub fn find(code: &Code, predecessors: &[Vec<BlockId>]) -> Result<Loops, Refusal> {
        let count = code.blocks.len();
        let mut loops =
            Loops { dominator: vec![0; count], innermost: vec![None; count], outer: vec![None; count] };
        // Edges that go back don't change the dominators, unless a loop has two entries, which is refused below.
        for (block, from) in predecessors.iter().enumerate() {
            let earlier = from.iter().copied().filter(|&other| other < block);
            loops.dominator[block] = earlier.reduce(|a, b| loops.common_dominator(a, b)).unwrap_or(0);
        }
        for header in (0..count).rev() {
            let mut work: Vec<BlockId> =
                predecessors[header].iter().copied().filter(|&latch| latch >= header).collect();
            if !work.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = work.pop() {
                if block < header {
                    return Err(Refusal::new(
                        code.blocks[header].location(),
                        "a loop that has more than one entry is not supported",
                    ));
                }
                let member = match loops.around(block).last() {
                    Some(known) if known == header => continue,
                    Some(inner) => {
                        loops.outer[inner] = Some(header);
                        inner
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        block
                    }
                };
                work.extend(&predecessors[member]);
            }
        }
        Ok(loops)
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if a > b { a = self.dominator[a] } else { b = self.dominator[b] }
        }
        a
    }

    /// The headers of the loops that hold `block`, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.outer[header])
    }

    pub fn holds(&self, header: BlockId, block: BlockId) -> bool {
        self.around(block).any(|around| around == header)
    }
}
