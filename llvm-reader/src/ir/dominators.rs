//! The dominator tree, by Lengauer and Tarjan's method with path compression, without recursion.

use crate::{BlockId, Body};

const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Dominators {
    /// Each block's place in depth-first order, or `NONE` if it is unreachable.
    number: Vec<u32>,
    /// In that order, which is also how vertices refer to one another.
    vertices: Vec<Vertex>,
    stack: Vec<(u32, u32)>,
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Vertex {
    block: BlockId,
    parent: u32,
    semi: u32,
    dominator: u32,
    /// The forest of finished vertices, and the least semidominator on the way up it.
    ancestor: u32,
    best: u32,
    /// A linked list of the vertices whose semidominator this is.
    bucket: u32,
    next_in_bucket: u32,
    /// The vertices that this one dominates have the `size` positions from its own on.
    position: u32,
    size: u32,
    next_free: u32,
    /// How many reachable predecessors it does not dominate.
    ways_in: u32,
}

impl Dominators {
    /// Also gives the body its reverse postorder and marks the blocks that are reachable.
    pub fn compute(&mut self, body: &mut Body<'_>) {
        self.search(body);
        self.find_dominators(body);
        self.place_subtrees();
        for index in 0..self.vertices.len() {
            let block = self.vertices[index].block;
            let from_outside = |&&from: &&BlockId| body[from].reachable && !self.dominates(block, from);
            self.vertices[index].ways_in =
                body[body[block].predecessors].iter().filter(from_outside).count() as u32;
        }
    }

    /// False if either block is unreachable.
    #[inline]
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.vertex(a).zip(self.vertex(b)).is_some_and(|(a, b)| b.position.wrapping_sub(a.position) < a.size)
    }

    /// The entry has none, and nor has a block that is unreachable.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        let vertex = self.vertex(block).filter(|_| block.index() != 0)?;
        Some(self.vertices[vertex.dominator as usize].block)
    }

    /// Whether all but one of the edges into a block come round from the block itself.
    pub fn has_one_way_in(&self, block: BlockId) -> bool {
        self.vertex(block).is_some_and(|vertex| vertex.ways_in == 1)
    }

    #[inline]
    fn vertex(&self, block: BlockId) -> Option<&Vertex> {
        self.vertices.get(self.number[block.index()] as usize)
    }

    fn at(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }

    fn search(&mut self, body: &mut Body<'_>) {
        self.number.clear();
        self.number.resize(body.blocks.len(), NONE);
        self.vertices.clear();
        body.reverse_postorder.clear();
        self.enter(body, BlockId::new(0), 0);
        // Taking successors last to first puts the first one next in reverse postorder.
        while let Some((number, remaining)) = self.stack.last_mut() {
            let (number, block) = (*number, self.vertices[*number as usize].block);
            if *remaining == 0 {
                body.reverse_postorder.push(block);
                self.stack.pop();
                continue;
            }
            *remaining -= 1;
            let target = body[body[block].successors][*remaining as usize];
            if self.number[target.index()] == NONE {
                self.enter(body, target, number);
            }
        }
        body.reverse_postorder.reverse();
    }

    fn enter(&mut self, body: &mut Body<'_>, block: BlockId, parent: u32) {
        let number = self.vertices.len() as u32;
        self.number[block.index()] = number;
        body.blocks[block.index()].reachable = true;
        self.stack.push((number, body[block].successors.len() as u32));
        self.vertices.push(Vertex {
            block,
            parent,
            semi: number,
            dominator: 0,
            ancestor: NONE,
            best: number,
            bucket: NONE,
            next_in_bucket: NONE,
            position: 0,
            size: 1,
            next_free: 1,
            ways_in: 0,
        });
    }

    fn find_dominators(&mut self, body: &Body<'_>) {
        for number in (1..self.vertices.len() as u32).rev() {
            let Vertex { block, parent, mut semi, .. } = *self.at(number);
            for from in &body[body[block].predecessors] {
                let from = self.number[from.index()];
                if from != NONE {
                    let best = self.least_above(from);
                    semi = semi.min(self.at(best).semi);
                }
            }
            let next_in_bucket = std::mem::replace(&mut self.at(semi).bucket, number);
            let vertex = self.at(number);
            (vertex.semi, vertex.ancestor, vertex.next_in_bucket) = (semi, parent, next_in_bucket);
            let mut waiting = std::mem::replace(&mut self.at(parent).bucket, NONE);
            while waiting != NONE {
                let best = self.least_above(waiting);
                self.at(waiting).dominator =
                    if self.at(best).semi < self.at(waiting).semi { best } else { parent };
                waiting = self.at(waiting).next_in_bucket;
            }
        }
        for number in 1..self.vertices.len() as u32 {
            let Vertex { dominator, semi, .. } = *self.at(number);
            if dominator != semi {
                self.at(number).dominator = self.at(dominator).dominator;
            }
        }
    }

    /// The vertex of least semidominator between this one and the root of its tree in the forest.
    #[inline]
    fn least_above(&mut self, start: u32) -> u32 {
        let mut number = start;
        while let ancestor = self.at(number).ancestor
            && ancestor != NONE
            && self.at(ancestor).ancestor != NONE
        {
            self.path.push(number);
            number = ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (Vertex { best, ancestor, .. }, own) = (*self.at(number), self.at(below).best);
            if self.at(best).semi < self.at(own).semi {
                self.at(below).best = best;
            }
            self.at(below).ancestor = ancestor;
            number = below;
        }
        self.at(start).best
    }

    /// A dominator comes before all that it dominates, so one pass each way is enough.
    fn place_subtrees(&mut self) {
        let numbers = 1..self.vertices.len() as u32;
        for number in numbers.clone().rev() {
            let Vertex { dominator, size, .. } = *self.at(number);
            self.at(dominator).size += size;
        }
        for number in numbers {
            let Vertex { dominator, size, .. } = *self.at(number);
            let position = self.at(dominator).next_free;
            self.at(dominator).next_free += size;
            let vertex = self.at(number);
            (vertex.position, vertex.next_free) = (position, position + 1);
        }
    }
}
