//! The dominator tree, by Lengauer and Tarjan's algorithm, and dominance frontiers.
//!
//! A block dominates another if every path from the entry to that one goes through it.

use std::ops::Range;

use super::{BlockNumber, Cfg};

pub struct Dominators {
    /// The immediate dominator of each block. The entry stands for its own.
    parents: Vec<BlockNumber>,
    subtrees: Vec<Range<u32>>,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Dominators {
        let search = Search::of(cfg);
        let immediate = search.immediate_dominators(cfg);
        let mut sizes = vec![1; immediate.len()];
        (1..immediate.len()).rev().for_each(|node| sizes[immediate[node]] += sizes[node]);
        let mut parents = vec![BlockNumber(0); cfg.block_count()];
        let mut subtrees = vec![0..sizes[0]; cfg.block_count()];
        // For each node, where the subtree of its next child starts.
        let mut next = vec![1; immediate.len()];
        for (node, &parent) in immediate.iter().enumerate().skip(1) {
            let (block, start) = (search.blocks[node].index(), next[parent]);
            (next[node], next[parent]) = (start + 1, start + sizes[node]);
            (parents[block], subtrees[block]) = (search.blocks[parent], start..start + sizes[node]);
        }
        Dominators { parents, subtrees }
    }

    /// The nearest other block that dominates this one. The entry has none.
    pub fn parent(&self, block: BlockNumber) -> Option<BlockNumber> {
        (block.0 != 0).then(|| self.parents[block.index()])
    }

    /// The places, in a preorder walk of the tree, of the blocks that this one dominates. Its own is the first.
    pub fn subtree(&self, block: BlockNumber) -> Range<u32> {
        self.subtrees[block.index()].clone()
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: BlockNumber, below: BlockNumber) -> bool {
        self.subtrees[above.index()].contains(&self.subtrees[below.index()].start)
    }

    /// For each block, the joins where its dominance ends, for use in finding iterated frontiers. A join is left out if
    /// it is also in the frontier of a loop header that is listed, which keeps the lists short in a deep nest of loops.
    pub fn frontiers(&self, cfg: &Cfg) -> Vec<Vec<BlockNumber>> {
        let mut frontiers = vec![Vec::new(); cfg.block_count()];
        for join in cfg.blocks() {
            for mut block in cfg.predecessors(join).iter().copied() {
                while block != self.parents[join.index()] && frontiers[block.index()].last() != Some(&join) {
                    frontiers[block.index()].push(join);
                    block = self.parents[block.index()];
                }
            }
        }
        for (block, frontier) in cfg.blocks().zip(&mut frontiers) {
            let headers =
                frontier.iter().copied().filter(|&join| join != block && self.dominates(join, block));
            if let Some(header) = headers.max_by_key(|&header| self.subtree(header).start) {
                frontier.retain(|&join| join == header || self.dominates(header, self.parents[join.index()]));
            }
        }
        frontiers
    }
}

/// A depth-first search. A node is a block's place in its preorder.
struct Search {
    blocks: Vec<BlockNumber>,
    /// For each block, its node.
    nodes: Vec<Option<usize>>,
    parents: Vec<usize>,
}

impl Search {
    fn of(cfg: &Cfg) -> Search {
        let mut search =
            Search { blocks: Vec::new(), nodes: vec![None; cfg.block_count()], parents: Vec::new() };
        let mut pending = vec![(BlockNumber(0), 0)];
        while let Some((block, parent)) = pending.pop() {
            if search.nodes[block.index()].is_none() {
                let node = search.blocks.len();
                search.nodes[block.index()] = Some(node);
                search.blocks.push(block);
                search.parents.push(parent);
                pending.extend(cfg.successors(block).iter().map(|&successor| (successor, node)));
            }
        }
        search
    }

    fn immediate_dominators(&self, cfg: &Cfg) -> Vec<usize> {
        let count = self.blocks.len();
        let mut forest = Forest {
            ancestors: vec![None; count],
            least: (0..count).collect(),
            semidominators: (0..count).collect(),
            path: Vec::new(),
        };
        let (mut immediate, mut buckets) = (vec![0; count], vec![Vec::new(); count]);
        for node in (1..count).rev() {
            for predecessor in
                cfg.predecessors(self.blocks[node]).iter().filter_map(|it| self.nodes[it.index()])
            {
                let least = forest.least_above(predecessor);
                forest.semidominators[node] = forest.semidominators[node].min(forest.semidominators[least]);
            }
            let parent = self.parents[node];
            buckets[forest.semidominators[node]].push(node);
            forest.ancestors[node] = Some(parent);
            for waiting in std::mem::take(&mut buckets[parent]) {
                let least = forest.least_above(waiting);
                immediate[waiting] = if forest.semidominators[least] < parent { least } else { parent };
            }
        }
        for node in 1..count {
            if immediate[node] != forest.semidominators[node] {
                immediate[node] = immediate[immediate[node]];
            }
        }
        immediate
    }
}

/// The part of the search tree that has been processed, with its paths compressed.
struct Forest {
    ancestors: Vec<Option<usize>>,
    /// For each node, the one with the least semidominator on the way to its entry in `ancestors`.
    least: Vec<usize>,
    semidominators: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator on the path up from this one, leaving out the root.
    fn least_above(&mut self, start: usize) -> usize {
        let mut node = start;
        while let Some(ancestor) = self.ancestors[node].filter(|&it| self.ancestors[it].is_some()) {
            self.path.push((node, ancestor));
            node = ancestor;
        }
        while let Some((node, ancestor)) = self.path.pop() {
            if self.semidominators[self.least[ancestor]] < self.semidominators[self.least[node]] {
                self.least[node] = self.least[ancestor];
            }
            self.ancestors[node] = self.ancestors[ancestor];
        }
        self.least[start]
    }
}

#[cfg(test)]
mod tests {
    use super::{BlockNumber, Cfg, Dominators};

    fn is_reached_without(cfg: &Cfg, goal: BlockNumber, avoided: BlockNumber) -> bool {
        let (mut seen, mut pending) = (vec![avoided], vec![BlockNumber(0)]);
        while let Some(block) = pending.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                pending.extend(cfg.successors(block));
            }
        }
        seen[1..].contains(&goal)
    }

    #[test]
    fn dominance_agrees_with_its_definition_on_random_graphs() {
        const BLOCKS: usize = 10;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut successors = vec![Vec::new(); BLOCKS];
            for block in 1..BLOCKS {
                successors[random.usize(..block)].push(BlockNumber::new(block));
                if random.bool() {
                    successors[block].push(BlockNumber::new(random.usize(1..BLOCKS)));
                }
            }
            let mut cfg = Cfg::default();
            cfg.build(successors.clone());
            let dominators = Dominators::of(&cfg);
            for (above, below) in cfg.blocks().flat_map(|above| cfg.blocks().map(move |below| (above, below)))
            {
                let expected = !is_reached_without(&cfg, below, above);
                assert_eq!(
                    dominators.dominates(above, below),
                    expected,
                    "{above:?}, {below:?} in {successors:?}"
                );
            }
        }
    }
}
