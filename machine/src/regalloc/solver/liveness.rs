//! Where each value is live, and when it is next read.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`.

use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use super::live_sets::{LiveSets, Word};
use super::weight;
use crate::flow::{BlockNumber, Cfg};
use crate::mir::Run;
use crate::regalloc::problem::Problem;
use crate::table::{Groups, refill};

/// In place of the next instruction that reads a value: none does.
pub const DEAD: u32 = u32::MAX;
/// Only later blocks read it.
pub const LATER: u32 = u32::MAX - 1;

/// Sorted and disjoint; each is a start and an exclusive end.
pub type Ranges = SmallVec<[(u32, u32); 2]>;

#[derive(Default)]
pub struct Liveness {
    pub sets: LiveSets,
    /// For each operand, the next instruction after its own that reads its value.
    pub next_reader: Vec<u32>,
    /// For each parameter, its first reader.
    pub first_reader: Vec<u32>,
    pub ranges: Vec<Ranges>,
    /// For each value, the weight of the instructions that name it.
    pub weights: Vec<f32>,
    imports: Vec<Import>,
    /// For each block, its run of those.
    imports_by_block: Vec<Run>,
    /// For each value, the blocks that import it.
    readers: Groups<u32>,
    defined_in: Vec<u32>,
    /// For each value, the last block so far that names it.
    seen_in: Vec<u32>,
    /// For each value, while the blocks are scanned backwards.
    open: Vec<OpenRange>,
    /// The words of one live set, by their indices. It is empty between blocks.
    live_out: Vec<u64>,
}

/// A block reads a value that another defines.
#[derive(Clone, Copy)]
pub struct Import {
    pub value: u32,
    block: BlockNumber,
    /// `LATER` if the block only passes it on.
    pub first_reader: u32,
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

impl Liveness {
    pub fn analyse(&mut self, problem: &Problem, cfg: &Cfg) {
        let values = problem.widths.len();
        self.find_uses(problem, cfg);
        self.readers.sort(values, self.imports.iter().map(|import| (import.value as usize, import.block.0)));
        self.sets.find(cfg, problem.insts.len(), &self.defined_in, &self.readers);
        refill(&mut self.open, values, OpenRange::NONE);
        refill(&mut self.live_out, self.sets.word_count(), 0);
        self.ranges.clear();
        self.ranges.resize_with(values, Ranges::new);
        self.first_reader.resize(values, DEAD);
        self.next_reader.resize(problem.operands.len(), DEAD);
        for block in cfg.blocks().rev() {
            self.cross_end(problem, cfg, block);
            self.scan(problem, block);
        }
        self.ranges.iter_mut().filter(|ranges| ranges.len() > 1).for_each(|ranges| ranges.reverse());
        if !self.sets.intervals.is_empty() {
            self.extend_to_intervals(problem, cfg);
        }
    }

    #[inline]
    pub fn imports_of(&self, block: BlockNumber) -> &[Import] {
        &self.imports[self.imports_by_block[block.index()].range()]
    }

    /// Whether one of these blocks, none of them the value's own, reads it.
    pub fn is_read_in(&self, value: usize, blocks: RangeInclusive<BlockNumber>) -> bool {
        let readers = self.readers.of(value);
        let at = readers.partition_point(|&reader| reader < blocks.start().0);
        readers.get(at).is_some_and(|&reader| reader <= blocks.end().0)
    }

    fn find_uses(&mut self, problem: &Problem, cfg: &Cfg) {
        let Liveness { weights, defined_in, seen_in, imports, imports_by_block, .. } = self;
        refill(weights, problem.widths.len(), 0.0);
        refill(defined_in, problem.widths.len(), u32::MAX);
        refill(seen_in, problem.widths.len(), u32::MAX);
        imports.clear();
        imports_by_block.clear();
        let (weights, defined_in, seen_in) = (&mut weights[..], &mut defined_in[..], &mut seen_in[..]);
        for block in cfg.blocks() {
            let (weight, here, start) = (weight(problem, block), block.0, imports.len() as u32);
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
                    imports.push(Import { value: value as u32, block, first_reader: operand.inst });
                }
            }
            for value in problem.passed_along(cfg.edges(block)).iter().map(|argument| argument.index()) {
                if std::mem::replace(&mut seen_in[value], here) != here {
                    imports.push(Import { value: value as u32, block, first_reader: LATER });
                }
            }
            imports_by_block.push(Run { start, end: imports.len() as u32 });
        }
    }

    /// A value that has an interval stays live to the end of it, whatever the scan found.
    #[cold]
    fn extend_to_intervals(&mut self, problem: &Problem, cfg: &Cfg) {
        let intervals = &self.sets.intervals;
        let keep_alive = |value: usize, next_reader: &mut u32| {
            if *next_reader == DEAD && intervals.of(value).is_some() {
                *next_reader = LATER;
            }
        };
        for param in cfg.blocks().flat_map(|block| problem.params_of(block)) {
            keep_alive(param.index(), &mut self.first_reader[param.index()]);
        }
        for (operand, next_reader) in problem.operands.iter().zip(&mut self.next_reader) {
            keep_alive(operand.value.index(), next_reader);
        }
        for (value, ranges) in self.ranges.iter_mut().enumerate() {
            if let Some(interval) = intervals.of(value) {
                *ranges = smallvec![(ranges[0].0, 2 * problem.insts_of(interval.last).end as u32)];
            }
        }
    }

    /// Goes back from the start of the next block to the end of this one. A value that is live at both costs nothing.
    fn cross_end(&mut self, problem: &Problem, cfg: &Cfg, block: BlockNumber) {
        let Liveness { sets, open, ranges, live_out, .. } = self;
        let (end, next) = (2 * problem.insts_of(block).end as u32, BlockNumber(block.0 + 1));
        let ending_here = OpenRange { next_reader: LATER, second_reader: LATER, end };
        if cfg.successors(block) != [next] {
            for &successor in cfg.successors(block) {
                sets.words_of(successor).iter().for_each(|word| live_out[word.index as usize] |= word.bits);
            }
            for &Word { index, bits } in
                if next.index() < cfg.block_count() { sets.words_of(next) } else { &[] }
            {
                for value in sets.values_in(Word { index, bits: bits & !live_out[index as usize] }) {
                    close(&mut open[value], end, &mut ranges[value]);
                }
                live_out[index as usize] &= !bits;
            }
            for &successor in cfg.successors(block) {
                for &Word { index, .. } in sets.words_of(successor) {
                    let bits = std::mem::take(&mut live_out[index as usize]);
                    sets.values_in(Word { index, bits }).for_each(|value| open[value] = ending_here);
                }
            }
        }
        for argument in problem.passed_along(cfg.edges(block)) {
            if open[argument.index()].next_reader == DEAD {
                open[argument.index()] = ending_here;
            }
        }
    }

    fn scan(&mut self, problem: &Problem, block: BlockNumber) {
        let (open, ranges) = (&mut self.open[..], &mut self.ranges[..]);
        let (insts, operands) = (problem.insts_of(block), problem.operands_in(block));
        let seen_from_here =
            |reader: u32| if reader >= insts.end as u32 { reader.max(LATER) } else { reader };
        let next_readers = &mut self.next_reader[operands.clone()];
        for (operand, next_reader) in problem.operands[operands].iter().zip(next_readers).rev() {
            let (value, position) = (operand.value.index(), 2 * operand.inst + u32::from(operand.is_late()));
            let range = &mut open[value];
            let is_read_twice = range.next_reader == operand.inst;
            *next_reader =
                seen_from_here(if is_read_twice { range.second_reader } else { range.next_reader });
            if operand.is_use() {
                let end = range.end.max(position + 1);
                *range = OpenRange { next_reader: operand.inst, second_reader: *next_reader, end };
            } else {
                close(range, position, &mut ranges[value]);
            }
        }
        for param in problem.params_of(block).iter().map(|param| param.index()) {
            self.first_reader[param] = seen_from_here(open[param].next_reader);
            close(&mut open[param], 2 * insts.start as u32, &mut ranges[param]);
        }
    }
}

/// Starts a value's open range here, and adds it to those that follow it.
#[inline(always)]
fn close(range: &mut OpenRange, start: u32, later: &mut Ranges) {
    let end = std::mem::replace(range, OpenRange::NONE).end.max(start + 1);
    match later.last_mut() {
        Some(following) if following.0 == end => following.0 = start,
        _ => later.push((start, end)),
    }
}
