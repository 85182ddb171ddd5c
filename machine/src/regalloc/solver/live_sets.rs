//! Which values are live on entry to each block.
//!
//! Only the *global* values can be: those that another block than their own reads. They are traced backwards from their
//! readers, a word of them at a time. Values with near numbers tend to live together, so a block has few such words.
//!
//! Exact live sets can take quadratic space, so finding them has fuel. A value for which it runs out is left out of the
//! sets, and gets one of the `intervals` instead.

use super::intervals::Intervals;
use super::members;
use crate::flow::{BlockNumber, Cfg};
use crate::table::{Groups, refill};

/// The fuel: how many members the live sets may have for each instruction, and in any function. Real programs need far
/// fewer. Each value also brings a reserve, so that short lives can always be traced.
const MEMBERS_PER_INSTRUCTION: usize = 32;
const LEAST_MEMBERS: usize = 1 << 18;
const MEMBERS_PER_VALUE: usize = 16;

const WORD_BITS: usize = u64::BITS as usize;
const LOCAL: u32 = u32::MAX;

/// A part of a live set: a bit for each of the global values that are numbered from `WORD_BITS * index`.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub index: u32,
    pub bits: u64,
}

#[derive(Default)]
pub struct LiveSets {
    pub intervals: Intervals,
    /// The global values, in increasing order.
    globals: Vec<u32>,
    /// For each value, its place among those, or `LOCAL`.
    numbers: Vec<u32>,
    /// For each block, the words that aren't empty, in increasing order.
    words: Groups<Word>,
    found: Vec<(BlockNumber, Word)>,
    tracer: Tracer,
}

/// Traces one word of values.
#[derive(Default)]
struct Tracer {
    blocks: Vec<BlockBits>,
    /// The blocks that have some of them live.
    reached: Vec<BlockNumber>,
    /// A bit for each block that has `fresh` values.
    waiting: Vec<u64>,
    waiting_count: usize,
    /// The next sweep can start at this block.
    last_waiting: usize,
    fuel: usize,
}

#[derive(Clone, Copy, Default)]
struct BlockBits {
    defined: u64,
    live: u64,
    /// Those of the live ones that its predecessors haven't been told of.
    fresh: u64,
}

impl LiveSets {
    /// For each value, `readers` has the other blocks that read it, in increasing order.
    pub fn find(&mut self, cfg: &Cfg, insts: usize, defined_in: &[u32], readers: &Groups<u32>) {
        self.globals.clear();
        self.numbers.clear();
        self.numbers.extend((0..defined_in.len()).map(|value| {
            if readers.of(value).is_empty() {
                return LOCAL;
            }
            self.globals.push(value as u32);
            self.globals.len() as u32 - 1
        }));
        self.found.clear();
        self.intervals.clear();
        let tracer = &mut self.tracer;
        refill(&mut tracer.blocks, cfg.block_count(), BlockBits::default());
        refill(&mut tracer.waiting, cfg.block_count().div_ceil(WORD_BITS), 0);
        tracer.fuel = LEAST_MEMBERS + MEMBERS_PER_INSTRUCTION * insts;
        for (index, values) in (0..).zip(self.globals.chunks(WORD_BITS)) {
            tracer.fuel += MEMBERS_PER_VALUE * values.len();
            for (bit, &value) in values.iter().enumerate() {
                tracer.blocks[defined_in[value as usize] as usize].defined |= 1 << bit;
                readers.of(value as usize).iter().for_each(|&block| tracer.add(BlockNumber(block), 1 << bit));
            }
            let inexact = tracer.propagate(cfg);
            for block in tracer.reached.drain(..) {
                let bits = std::mem::take(&mut tracer.blocks[block.index()].live) & !inexact;
                self.found.extend((bits != 0).then_some((block, Word { index, bits })));
            }
            values.iter().for_each(|&value| tracer.blocks[defined_in[value as usize] as usize].defined = 0);
            for value in members(inexact).map(|bit| values[usize::from(bit)] as usize) {
                let last_use = readers.of(value).last().expect("a global value has a reader");
                self.intervals.add(value, BlockNumber(defined_in[value]), BlockNumber(*last_use));
            }
        }
        self.words.sort(cfg.block_count(), self.found.iter().map(|&(block, word)| (block.index(), word)));
        self.intervals.extend_over_loops(cfg);
    }

    /// Every `Word::index` is less than this.
    pub fn word_count(&self) -> usize {
        self.globals.len().div_ceil(WORD_BITS)
    }

    #[inline]
    pub fn words_of(&self, block: BlockNumber) -> &[Word] {
        self.words.of(block.index())
    }

    /// In increasing order.
    #[inline]
    pub fn values_in(&self, word: Word) -> impl Iterator<Item = usize> {
        members(word.bits)
            .map(move |bit| self.globals[WORD_BITS * word.index as usize + usize::from(bit)] as usize)
    }

    /// Whether the value is live on entry to the block, by its set or by an interval.
    #[inline]
    pub fn is_live_into(&self, block: BlockNumber, value: usize) -> bool {
        let (words, number) = (self.words_of(block), self.numbers[value]);
        let word = words.binary_search_by_key(&(number / u64::BITS), |word| word.index);
        word.is_ok_and(|at| words[at].bits >> (number % u64::BITS) & 1 != 0)
            || self.intervals.of(value).is_some_and(|interval| interval.enters(block))
    }
}

impl Tracer {
    /// Makes values live on entry to a block, unless it defines them.
    #[inline]
    fn add(&mut self, block: BlockNumber, values: u64) {
        let bits = &mut self.blocks[block.index()];
        let new = values & !bits.live & !bits.defined;
        if new == 0 {
            return;
        }
        if bits.live == 0 {
            self.reached.push(block);
        }
        self.waiting_count += usize::from(bits.fresh == 0);
        (bits.live, bits.fresh) = (bits.live | new, bits.fresh | new);
        self.waiting[block.index() / WORD_BITS] |= 1 << (block.index() % WORD_BITS);
        self.last_waiting = self.last_waiting.max(block.index());
    }

    /// Sweeps from the last block to the first until nothing changes. Gives the values for which the fuel ran out.
    fn propagate(&mut self, cfg: &Cfg) -> u64 {
        let mut inexact = 0;
        while self.waiting_count > 0 {
            let mut word = std::mem::take(&mut self.last_waiting) / WORD_BITS + 1;
            while word > 0 && self.waiting_count > 0 {
                (word, self.fuel) = (word - 1, self.fuel.saturating_sub(1));
                while let Some(bit) = self.waiting[word].checked_ilog2() {
                    self.waiting[word] ^= 1 << bit;
                    self.waiting_count -= 1;
                    let block = BlockNumber::new(WORD_BITS * word + bit as usize);
                    let fresh = std::mem::take(&mut self.blocks[block.index()].fresh) & !inexact;
                    let predecessors = cfg.predecessors(block);
                    match self.fuel.checked_sub(predecessors.len() * fresh.count_ones() as usize) {
                        Some(left) if fresh != 0 => {
                            self.fuel = left;
                            predecessors.iter().for_each(|&predecessor| self.add(predecessor, fresh));
                        }
                        _ => inexact |= fresh,
                    }
                }
            }
        }
        self.last_waiting = 0;
        inexact
    }
}

#[cfg(test)]
mod tests {
    use super::LiveSets;
    use crate::flow::{BlockNumber, Cfg};
    use crate::table::Groups;

    #[test]
    fn a_value_is_live_wherever_a_reader_can_be_reached_before_its_definition() {
        let mut sets = LiveSets::default();
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (blocks, values) = (random.usize(2..300), random.usize(1..200));
            let mut cfg = Cfg::default();
            cfg.build((0..blocks).map(|block| {
                let far = (random.u8(..4) == 0).then(|| random.usize(1..blocks));
                (block + 1..blocks).take(1).chain(far).map(BlockNumber::new)
            }));
            let defined_in = Vec::from_iter((0..values).map(|_| random.u32(..blocks as u32)));
            let mut reads =
                Vec::from_iter((0..values).map(|_| (random.usize(..values), random.u32(..blocks as u32))));
            reads.retain(|&(value, block)| block > defined_in[value]);
            reads.sort_unstable();
            let mut readers = Groups::default();
            readers.sort(values, reads.into_iter());
            sets.find(&cfg, 0, &defined_in, &readers);

            let mut expected = vec![Vec::new(); blocks];
            for (value, &home) in defined_in.iter().enumerate() {
                let mut pending = Vec::from_iter(readers.of(value).iter().map(|&block| BlockNumber(block)));
                while let Some(block) = pending.pop() {
                    if block.0 != home && !expected[block.index()].contains(&value) {
                        expected[block.index()].push(value);
                        pending.extend(cfg.predecessors(block));
                    }
                }
            }
            for (block, expected) in cfg.blocks().zip(expected) {
                let listed = sets.words_of(block).iter().flat_map(|&word| sets.values_in(word));
                assert_eq!(Vec::from_iter(listed), expected, "seed {seed}, {block:?}");
                assert_eq!(Vec::from_iter((0..values).filter(|&it| sets.is_live_into(block, it))), expected);
            }
        }
    }
}
