//! Where each value is live, and when it is next read.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`.
//!
//! Exact live sets can take quadratic space, so finding them has fuel. A value for which it runs out gets one of the
//! `intervals` instead.

use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use super::intervals::Intervals;
use super::weight;
use crate::flow::{BlockNumber, Cfg};
use crate::refill;
use crate::regalloc::problem::Problem;

/// In place of the next instruction that reads a value: none does.
pub const DEAD: u32 = u32::MAX;
/// Only later blocks read it.
pub const LATER: u32 = u32::MAX - 1;

/// The fuel: how many entries the live sets may have for each instruction, and in any function. Real programs need far
/// fewer. Each value also has a reserve, so that a short life is always traced exactly.
const ENTRIES_PER_INSTRUCTION: usize = 32;
const LEAST_ENTRIES: usize = 1 << 18;
const ENTRIES_PER_VALUE: usize = 16;

/// Sorted and disjoint; each is a start and an exclusive end.
pub type Ranges = SmallVec<[(u32, u32); 2]>;

#[derive(Default)]
pub struct Liveness {
    /// For each block, the values live on entry, apart from its parameters, each with its first reader there.
    /// A value that has an interval is sure to be listed only where it is read.
    pub live_in: Vec<Vec<(u32, u32)>>,
    /// For each operand, the next instruction after its own that reads its value.
    pub next_reader: Vec<u32>,
    /// For each parameter, its first reader.
    pub first_reader: Vec<u32>,
    pub ranges: Vec<Ranges>,
    /// For each value, the weight of the instructions that name it.
    pub weights: Vec<f32>,
    /// A value and another block than its own that reads it, packed so that they sort in that order.
    far_uses: Vec<u64>,
    defined_in: Vec<u32>,
    /// For each value, the last block so far that names it.
    seen_in: Vec<u32>,
    intervals: Intervals,
    visited: Vec<u32>,
    pending: Vec<BlockNumber>,
    /// For each value, while a block is scanned backwards.
    open: Vec<OpenRange>,
}

/// A range whose start hasn't been reached.
#[derive(Clone, Copy)]
struct OpenRange {
    next_reader: u32,
    /// The one after that, for an instruction that reads the value twice.
    second_reader: u32,
    end: u32,
}

impl OpenRange {
    const NONE: OpenRange = OpenRange { next_reader: DEAD, second_reader: DEAD, end: 0 };
}

fn far_use(value: usize, block: BlockNumber) -> u64 {
    (value as u64) << 32 | u64::from(block.0)
}

impl Liveness {
    pub fn analyse(&mut self, problem: &Problem, cfg: &Cfg) {
        self.find_uses(problem, cfg);
        self.find_live_in(problem, cfg);
        let values = problem.widths.len();
        refill(&mut self.open, values, OpenRange::NONE);
        self.ranges.clear();
        self.ranges.resize_with(values, Ranges::new);
        self.first_reader.resize(values, DEAD);
        self.next_reader.resize(problem.operands.len(), DEAD);
        cfg.blocks().rev().for_each(|block| self.scan(problem, cfg, block));
        self.ranges.iter_mut().filter(|ranges| ranges.len() > 1).for_each(|ranges| ranges.reverse());
        if !self.intervals.is_empty() {
            self.extend_to_intervals(problem, cfg);
        }
    }

    #[inline]
    pub fn is_live_into(&self, block: BlockNumber, value: usize) -> bool {
        self.live_in[block.index()].binary_search_by_key(&(value as u32), |live| live.0).is_ok()
            || self.passes_through(block, value)
    }

    /// Whether the value's interval makes it live on entry to the block.
    #[inline]
    pub fn passes_through(&self, block: BlockNumber, value: usize) -> bool {
        self.intervals.of(value).is_some_and(|interval| interval.enters(block))
    }

    /// Whether one of these blocks, none of them the value's own, reads it.
    pub fn is_read_in(&self, value: usize, blocks: RangeInclusive<BlockNumber>) -> bool {
        let at = self.far_uses.partition_point(|&found| found < far_use(value, *blocks.start()));
        self.far_uses.get(at).is_some_and(|&found| found <= far_use(value, *blocks.end()))
    }

    fn find_uses(&mut self, problem: &Problem, cfg: &Cfg) {
        let Liveness { weights, defined_in, seen_in, far_uses, .. } = self;
        refill(weights, problem.widths.len(), 0.0);
        refill(defined_in, problem.widths.len(), u32::MAX);
        refill(seen_in, problem.widths.len(), u32::MAX);
        far_uses.clear();
        let (weights, defined_in, seen_in) = (&mut weights[..], &mut defined_in[..], &mut seen_in[..]);
        for block in cfg.blocks() {
            let (weight, here) = (weight(problem, block), block.0);
            for param in problem.params_of(block) {
                (defined_in[param.index()], seen_in[param.index()]) = (here, here);
            }
            for operand in &problem.operands[problem.operands_in(block)] {
                let value = operand.value.index();
                weights[value] += weight;
                let is_new_here = std::mem::replace(&mut seen_in[value], here) != here;
                if !operand.is_use() {
                    defined_in[value] = here;
                } else if is_new_here {
                    far_uses.push(far_use(value, block));
                }
            }
            for argument in problem.passed_along(cfg.edges(block)) {
                if std::mem::replace(&mut seen_in[argument.index()], here) != here {
                    far_uses.push(far_use(argument.index(), block));
                }
            }
        }
        far_uses.sort_unstable();
    }

    /// Follows each use backwards to the definition.
    fn find_live_in(&mut self, problem: &Problem, cfg: &Cfg) {
        let blocks = cfg.block_count();
        self.live_in.resize_with(blocks.max(self.live_in.len()), Vec::new);
        self.live_in[..blocks].iter_mut().for_each(Vec::clear);
        refill(&mut self.visited, blocks, u32::MAX);
        self.intervals.clear();
        let mut fuel = LEAST_ENTRIES + ENTRIES_PER_INSTRUCTION * problem.insts.len();
        for uses in self.far_uses.chunk_by(|a, b| a >> 32 == b >> 32) {
            let value = (uses[0] >> 32) as u32;
            let (defined_in, mut is_exact) = (self.defined_in[value as usize], true);
            let block_of = |packed: &u64| BlockNumber(*packed as u32);
            self.visited[defined_in as usize] = value;
            self.pending.extend(uses.iter().map(block_of));
            fuel += ENTRIES_PER_VALUE;
            while let Some(block) = self.pending.pop() {
                if std::mem::replace(&mut self.visited[block.index()], value) == value {
                    continue;
                }
                self.live_in[block.index()].push((value, LATER));
                let predecessors = cfg.predecessors(block);
                if let Some(left) = fuel.checked_sub(predecessors.len()) {
                    fuel = left;
                    for &predecessor in predecessors {
                        if self.visited[predecessor.index()] != value {
                            self.pending.push(predecessor);
                        }
                    }
                } else {
                    is_exact = false;
                }
            }
            if !is_exact {
                self.intervals.add(value as usize, BlockNumber(defined_in), block_of(&uses[uses.len() - 1]));
            }
        }
        self.intervals.extend_over_loops(cfg);
    }

    /// A value that has an interval stays live to the end of it, whatever the scan found.
    #[cold]
    fn extend_to_intervals(&mut self, problem: &Problem, cfg: &Cfg) {
        let keep_alive = |value: usize, next_reader: &mut u32| {
            if *next_reader == DEAD && self.intervals.of(value).is_some() {
                *next_reader = LATER;
            }
        };
        for block in cfg.blocks() {
            for param in problem.params_of(block) {
                keep_alive(param.index(), &mut self.first_reader[param.index()]);
            }
            for (value, first_reader) in &mut self.live_in[block.index()] {
                keep_alive(*value as usize, first_reader);
            }
        }
        for (operand, next_reader) in problem.operands.iter().zip(&mut self.next_reader) {
            keep_alive(operand.value.index(), next_reader);
        }
        for (value, ranges) in self.ranges.iter_mut().enumerate() {
            if let Some(interval) = self.intervals.of(value) {
                *ranges = smallvec![(ranges[0].0, 2 * problem.insts_of(interval.last).end as u32)];
            }
        }
    }

    fn scan(&mut self, problem: &Problem, cfg: &Cfg, block: BlockNumber) {
        let (open, ranges) = (&mut self.open[..], &mut self.ranges[..]);
        let (insts, operands) = (problem.insts_of(block), problem.operands_in(block));
        let start = 2 * insts.start as u32;
        let live_out = OpenRange { next_reader: LATER, second_reader: LATER, end: 2 * insts.end as u32 };
        for successor in cfg.successors(block) {
            self.live_in[successor.index()].iter().for_each(|&(value, _)| open[value as usize] = live_out);
        }
        problem.passed_along(cfg.edges(block)).iter().for_each(|argument| open[argument.index()] = live_out);
        let next_readers = &mut self.next_reader[operands.clone()];
        for (operand, next_reader) in problem.operands[operands].iter().zip(next_readers).rev() {
            let (value, position) = (operand.value.index(), 2 * operand.inst + u32::from(operand.is_late()));
            let range = &mut open[value];
            if operand.is_use() {
                *next_reader =
                    if range.next_reader == operand.inst { range.second_reader } else { range.next_reader };
                let end = range.end.max(position + 1);
                *range = OpenRange { next_reader: operand.inst, second_reader: *next_reader, end };
            } else {
                *next_reader = close(range, position, &mut ranges[value]);
            }
        }
        for param in problem.params_of(block).iter().map(|param| param.index()) {
            self.first_reader[param] = close(&mut open[param], start, &mut ranges[param]);
        }
        for (value, first_reader) in &mut self.live_in[block.index()] {
            *first_reader = close(&mut open[*value as usize], start, &mut ranges[*value as usize]);
        }
    }
}

/// Starts a value's open range here, adds it to those that follow it, and gives the value's next reader.
#[inline(always)]
fn close(range: &mut OpenRange, start: u32, later: &mut Ranges) -> u32 {
    let OpenRange { next_reader, end, .. } = std::mem::replace(range, OpenRange::NONE);
    let end = end.max(start + 1);
    match later.last_mut() {
        Some(following) if following.0 == end => following.0 = start,
        _ => later.push((start, end)),
    }
    next_reader
}
