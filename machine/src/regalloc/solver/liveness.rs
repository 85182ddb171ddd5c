//! Where each value is live, and when it is next read.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`.
//!
//! Exact live sets can take quadratic space, so finding them has fuel. A value for which it runs out gets one of the
//! `intervals` instead.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::Bank;
use super::intervals::Intervals;
use crate::flow::BlockNumber;
use crate::refill;
use crate::regalloc::problem::Timing;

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
    /// A value and an instruction that reads it outside its own block, packed so that they sort in that order.
    far_uses: Vec<u64>,
    defined_in: Vec<u32>,
    intervals: Intervals,
    block_of: Vec<u32>,
    visited: Vec<u32>,
    pending: Vec<BlockNumber>,
    /// While a block is scanned backwards: each live value's next reader, and where its range ends.
    open: Vec<(u32, u32)>,
}

fn far_use(value: usize, inst: usize) -> u64 {
    (value as u64) << 32 | inst as u64
}

impl Liveness {
    pub fn analyse(&mut self, bank: Bank) {
        self.find_uses(bank);
        self.find_live_in(bank);
        let values = bank.problem.widths.len();
        refill(&mut self.open, values, (DEAD, 0));
        refill(&mut self.ranges, values, Ranges::new());
        self.first_reader.resize(values, DEAD);
        self.next_reader.resize(bank.problem.operands.len(), DEAD);
        bank.blocks().rev().for_each(|block| self.scan(bank, block));
        self.ranges.iter_mut().for_each(|ranges| ranges.reverse());
        if !self.intervals.is_empty() {
            self.extend_to_intervals(bank);
        }
    }

    /// If the value is live on entry to the block, its first reader there.
    #[inline]
    pub fn on_entry(&self, block: BlockNumber, value: usize) -> Option<u32> {
        let live_in = &self.live_in[block.index()];
        match live_in.binary_search_by_key(&(value as u32), |live| live.0) {
            Ok(at) => Some(live_in[at].1),
            Err(_) => self.intervals.of(value)?.enters(block).then_some(LATER),
        }
    }

    /// Whether one of these instructions, none of them in the value's own block, reads it.
    pub fn is_read_in(&self, value: usize, insts: Range<usize>) -> bool {
        let at = self.far_uses.partition_point(|&found| found < far_use(value, insts.start));
        self.far_uses.get(at).is_some_and(|&found| found < far_use(value, insts.end))
    }

    fn find_uses(&mut self, bank: Bank) {
        refill(&mut self.weights, bank.problem.widths.len(), 0.0);
        refill(&mut self.defined_in, bank.problem.widths.len(), u32::MAX);
        self.far_uses.clear();
        self.block_of.clear();
        for block in bank.blocks() {
            let (weight, here, insts) = (bank.weight(block), block.0, bank.insts(block));
            self.block_of.resize(insts.end, here);
            bank.params(block).for_each(|param| self.defined_in[param] = here);
            for inst in insts.clone() {
                for (_, operand) in bank.operands(inst) {
                    let value = operand.value.index();
                    self.weights[value] += weight;
                    if !operand.is_use() {
                        self.defined_in[value] = here;
                    } else if self.defined_in[value] != here {
                        self.far_uses.push(far_use(value, inst));
                    }
                }
            }
            for successor in 0..bank.cfg.successors(block).len() {
                let far = bank
                    .bindings(block, successor)
                    .filter(|&(_, argument)| self.defined_in[argument] != here);
                self.far_uses.extend(far.map(|(_, argument)| far_use(argument, insts.end - 1)));
            }
        }
        self.far_uses.sort_unstable();
    }

    /// Follows each use backwards to the definition.
    fn find_live_in(&mut self, bank: Bank) {
        let blocks = bank.cfg.block_count();
        self.live_in.resize_with(blocks.max(self.live_in.len()), Vec::new);
        self.live_in[..blocks].iter_mut().for_each(Vec::clear);
        refill(&mut self.visited, blocks, u32::MAX);
        self.intervals.clear();
        let mut fuel = LEAST_ENTRIES + ENTRIES_PER_INSTRUCTION * bank.problem.insts.len();
        for uses in self.far_uses.chunk_by(|a, b| a >> 32 == b >> 32) {
            let value = (uses[0] >> 32) as u32;
            let (defined_in, mut is_exact) = (self.defined_in[value as usize], true);
            let block_of = |packed: &u64| BlockNumber(self.block_of[*packed as u32 as usize]);
            self.visited[defined_in as usize] = value;
            self.pending.extend(uses.iter().map(block_of));
            fuel += ENTRIES_PER_VALUE;
            while let Some(block) = self.pending.pop() {
                if std::mem::replace(&mut self.visited[block.index()], value) == value {
                    continue;
                }
                self.live_in[block.index()].push((value, LATER));
                let predecessors = bank.cfg.predecessors(block);
                if let Some(left) = fuel.checked_sub(predecessors.len()) {
                    fuel = left;
                    self.pending.extend(predecessors.iter().filter(|it| self.visited[it.index()] != value));
                } else {
                    is_exact = false;
                }
            }
            if !is_exact {
                self.intervals.add(value as usize, BlockNumber(defined_in), block_of(&uses[uses.len() - 1]));
            }
        }
        self.intervals.extend_over_loops(bank);
    }

    /// A value that has an interval stays live to the end of it, whatever the scan found.
    #[cold]
    fn extend_to_intervals(&mut self, bank: Bank) {
        let keep_alive = |value: usize, next_reader: &mut u32| {
            if *next_reader == DEAD && self.intervals.of(value).is_some() {
                *next_reader = LATER;
            }
        };
        for block in bank.blocks() {
            bank.params(block).for_each(|param| keep_alive(param, &mut self.first_reader[param]));
            for (value, first_reader) in &mut self.live_in[block.index()] {
                keep_alive(*value as usize, first_reader);
            }
            for (at, operand) in bank.insts(block).flat_map(|inst| bank.operands(inst)) {
                keep_alive(operand.value.index(), &mut self.next_reader[at]);
            }
        }
        for (value, ranges) in self.ranges.iter_mut().enumerate() {
            if let Some(interval) = self.intervals.of(value) {
                *ranges = smallvec![(ranges[0].0, 2 * bank.insts(interval.last).end as u32)];
            }
        }
    }

    fn scan(&mut self, bank: Bank, block: BlockNumber) {
        let insts = bank.insts(block);
        let (start, end) = (2 * insts.start as u32, 2 * insts.end as u32);
        for (index, successor) in bank.cfg.successors(block).iter().enumerate() {
            self.live_in[successor.index()]
                .iter()
                .for_each(|&(value, _)| self.open[value as usize] = (LATER, end));
            bank.bindings(block, index).for_each(|(_, argument)| self.open[argument] = (LATER, end));
        }
        for inst in insts.rev() {
            let position = |timing: Timing| 2 * inst as u32 + u32::from(timing == Timing::Late);
            for (at, operand) in bank.operands(inst) {
                self.next_reader[at] = self.open[operand.value.index()].0;
            }
            for (_, operand) in bank.operands(inst) {
                let value = operand.value.index();
                if !operand.is_use() {
                    self.close(value, position(operand.timing));
                } else {
                    let (next, end) = self.open[value];
                    self.open[value] =
                        (inst as u32, if next == DEAD { position(operand.timing) + 1 } else { end });
                }
            }
        }
        for param in bank.params(block) {
            self.first_reader[param] = self.close(param, start);
        }
        for index in 0..self.live_in[block.index()].len() {
            let value = self.live_in[block.index()][index].0;
            self.live_in[block.index()][index].1 = self.close(value as usize, start);
        }
    }

    /// Starts the value's open range here, and gives its next reader.
    #[inline]
    fn close(&mut self, value: usize, start: u32) -> u32 {
        let (next, end) = std::mem::replace(&mut self.open[value], (DEAD, 0));
        let end = end.max(start + 1);
        match self.ranges[value].last_mut() {
            Some(following) if following.0 == end => following.0 = start,
            _ => self.ranges[value].push((start, end)),
        }
        next
    }
}
