//! Every write that the allocated code makes, indexed by the storage that it changes.
//!
//! Storage is divided into *cells*: the units of the registers, and then the units of the spill area. So a write to
//! one place is seen from every place that overlaps it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::flow::{BlockNumber, Cfg, Dominators};
use crate::regalloc::problem::{Access, Problem, Timing, Value};
use crate::regalloc::solution::{Allocation, Move, Point, Solution};
use crate::register::Units;

/// Counts the writes, in the order of the blocks.
pub type Time = u32;

#[derive(Clone, Copy)]
pub struct Write {
    pub time: Time,
    pub place: Allocation,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    Result(Value),
    /// A move. A call that preserves only a part of a register counts as a narrow move from it to itself.
    Copy {
        from: Allocation,
        bytes: u8,
    },
    Clobber,
}

pub struct Read {
    pub inst: usize,
    pub operand: usize,
    pub block: BlockNumber,
    pub time: Time,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub block: BlockNumber,
    pub time: Time,
    /// Its place among the block's parameters, if it is one.
    pub param: Option<usize>,
}

pub struct History<'a> {
    cfg: &'a Cfg,
    units: &'a Units,
    spill_unit: u32,
    now: Time,
    /// For each cell, in order.
    writes: Vec<Vec<Write>>,
    spans: Vec<Range<Time>>,
    definitions: Vec<Option<Definition>>,
    edges: FxHashMap<(BlockNumber, BlockNumber), usize>,
    /// Made when the first slot is traced out of its block.
    dominance: Option<Dominance>,
}

impl<'a> History<'a> {
    pub fn record(
        problem: &Problem,
        cfg: &'a Cfg,
        units: &'a Units,
        solution: &Solution,
    ) -> (Self, Vec<Read>) {
        let mut history = History {
            cfg,
            units,
            spill_unit: problem.spill_unit,
            now: 0,
            writes: vec![Vec::new(); units.count() + solution.spill_units],
            spans: Vec::new(),
            definitions: vec![None; problem.widths.len()],
            edges: FxHashMap::default(),
            dominance: None,
        };
        let (mut reads, mut moves) = (Vec::new(), solution.moves.iter().peekable());
        for block in cfg.blocks() {
            let start = history.now;
            // Nothing happens at the very start, so that a claim about it differs from one about the first move.
            history.now += 1;
            for (param, value) in problem.params_of(block).iter().enumerate() {
                history.definitions[value.index()] =
                    Some(Definition { block, time: start, param: Some(param) });
            }
            for inst in problem.insts_of(block) {
                while let Some(&Move { from, to, width, .. }) =
                    moves.next_if(|it| it.point <= Point::before(inst))
                {
                    let made = from.as_recipe().map(|recipe| Source::Result(problem.made_by(recipe)));
                    history.write(to, width.bytes, made.unwrap_or(Source::Copy { from, bytes: width.bytes }));
                }
                for timing in [Timing::Early, Timing::Late] {
                    let operands = |access: Access| {
                        let all = problem.insts[inst].operands.range();
                        all.filter(move |&at| {
                            problem.operands[at].access == access && problem.operands[at].timing == timing
                        })
                    };
                    if timing == Timing::Late && problem.insts[inst].calls {
                        history.truncate_partly_saved(problem);
                    }
                    // A clobbered pair may have a result in one of its halves, so the results come after.
                    if let Some(clobbers) = problem.clobbers_of(inst).filter(|_| timing == Timing::Late) {
                        clobbers
                            .iter()
                            .for_each(|preg| history.write(Allocation::register(preg), 0, Source::Clobber));
                    }
                    for at in operands(Access::Def) {
                        let value = problem.operands[at].value;
                        history.definitions[value.index()] =
                            Some(Definition { block, time: history.now, param: None });
                        history.write(solution.allocations[at], 0, Source::Result(value));
                    }

                    reads.extend(operands(Access::Use).map(|operand| Read {
                        inst,
                        operand,
                        block,
                        time: history.now,
                    }));
                }
            }
            history.spans.push(start..history.now);
            history.edges.extend(cfg.successors(block).iter().map(|&to| (block, to)).zip(cfg.edges(block)));
        }
        (history, reads)
    }

    fn truncate_partly_saved(&mut self, problem: &Problem) {
        for preg in problem.partly_saved.iter() {
            let (place, bytes) = (Allocation::register(preg), problem.saved_bytes[preg.bank().index()]);
            self.write(place, bytes, Source::Copy { from: place, bytes });
        }
    }

    fn write(&mut self, place: Allocation, bytes: u8, source: Source) {
        for cell in self.cells(place, bytes) {
            self.writes[cell].push(Write { time: self.now, place, source });
        }
        self.now += 1;
    }

    /// `bytes` matters only for a slot: a register is always taken whole.
    fn cells(&self, place: Allocation, bytes: u8) -> SmallVec<[usize; 4]> {
        if let Some(preg) = place.as_register() {
            return self.units.of(preg).iter().map(|unit| unit.index()).collect();
        }
        let start = self.units.count() + place.as_slot().expect("every operand has a place");
        (start..start + u32::from(bytes).div_ceil(self.spill_unit) as usize).collect()
    }

    pub fn span(&self, block: BlockNumber) -> Range<Time> {
        self.spans[block.index()].clone()
    }

    pub fn definition(&self, value: Value) -> Option<Definition> {
        self.definitions[value.index()]
    }

    pub fn edge(&self, from: BlockNumber, to: BlockNumber) -> usize {
        self.edges[&(from, to)]
    }

    /// The last write during these times to anything that overlaps the place.
    pub fn last_write(&self, place: Allocation, bytes: u8, times: Range<Time>) -> Option<Write> {
        let last = |cell: usize| {
            let writes = &self.writes[cell];
            writes[..writes.partition_point(|write| write.time < times.end)].last().copied()
        };
        let writes = self.cells(place, bytes).into_iter().filter_map(last);
        writes.max_by_key(|write| write.time).filter(|write| write.time >= times.start)
    }

    /// A dominator of `block`, no higher than `limit`, from whose end the place is unchanged on every path to the start
    /// of `block`. Registers are few enough to be followed block by block, so this answers only for slots.
    pub fn unchanged_since(
        &mut self,
        place: Allocation,
        bytes: u8,
        block: BlockNumber,
        limit: BlockNumber,
    ) -> Option<BlockNumber> {
        place.as_slot()?;
        let cells = self.cells(place, bytes);
        let Dominance { tree, frontiers, slots } = self.dominance.get_or_insert_with(|| {
            let tree = Dominators::of(self.cfg);
            Dominance { frontiers: tree.frontiers(self.cfg), tree, slots: FxHashMap::default() }
        });
        let changes = slots.entry((place, bytes)).or_insert_with(|| {
            let writes = cells.iter().flat_map(|&cell| &self.writes[cell]);
            let block_of =
                |write: &Write| BlockNumber::new(self.spans.partition_point(|it| it.end <= write.time));
            Changes::of(writes.map(block_of).collect(), tree, frontiers)
        });
        if changes.joins.contains(&block) || !tree.dominates(limit, block) {
            return None;
        }
        let place_in_tree = tree.subtree(tree.parent(block)?).start;
        let nearest = changes.nearest[changes.nearest.partition_point(|it| it.0 <= place_in_tree) - 1].1;
        Some(if tree.dominates(limit, nearest) { nearest } else { limit })
    }
}

struct Dominance {
    tree: Dominators,
    frontiers: Vec<Vec<BlockNumber>>,
    slots: FxHashMap<(Allocation, u8), Changes>,
}

/// The blocks in which the contents of one slot may change: where it is written, and where its SSA form would have a phi.
struct Changes {
    joins: FxHashSet<BlockNumber>,
    /// From each of these places in the dominator tree's preorder up to the next, the nearest such block above.
    nearest: Vec<(u32, BlockNumber)>,
}

impl Changes {
    fn of(mut blocks: Vec<BlockNumber>, tree: &Dominators, frontiers: &[Vec<BlockNumber>]) -> Changes {
        blocks.dedup();
        let (mut joins, mut next) = (FxHashSet::default(), 0);
        while let Some(&block) = blocks.get(next) {
            blocks.extend(frontiers[block.index()].iter().filter(|&&join| joins.insert(join)));
            next += 1;
        }
        blocks.sort_unstable_by_key(|&block| tree.subtree(block).start);
        let (mut nearest, mut open) = (vec![(0, BlockNumber(0))], Vec::new());
        for block in blocks.into_iter().map(Some).chain([None]) {
            while let Some(left) =
                open.pop_if(|above| block.is_none_or(|block| !tree.dominates(*above, block)))
            {
                nearest.push((tree.subtree(left).end, open.last().copied().unwrap_or(BlockNumber(0))));
            }
            open.extend(block);
            nearest.extend(block.map(|block| (tree.subtree(block).start, block)));
        }
        Changes { joins, nearest }
    }
}
