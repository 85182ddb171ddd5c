//! Decides what the registers hold on entry to a block, and makes each edge into it agree.

use super::liveness::{DEAD, LATER};
use super::moves::Location;
use super::walk::Walk;
use super::{Bank, NO_REG, Reg, bit, first, members};
use crate::flow::BlockNumber;
use crate::mir::Run;
use crate::refill;
use crate::regalloc::problem::Problem;
use crate::regalloc::solution::Point;

/// A value stays in a caller-saved register at a loop's header if the loop makes at most this many calls in each trip.
/// With a call in every trip it would be reloaded on the back edge, only to be lost again.
const MAX_CALLS_PER_TRIP: f32 = 0.9;

/// A value is in its assigned register at a join if this share of the incoming weight has it in a register.
const SHARE_TO_KEEP: f32 = 0.6;
/// The same for a value that is in its slot too. Dropping that costs at most one reload, however many edges there are.
const SHARE_TO_KEEP_CLEAN: f32 = 0.85;
/// The same for an unassigned value that the join reads.
const SHARE_TO_KEEP_UNASSIGNED: f32 = 0.5;

#[derive(Default)]
pub struct Edges {
    /// The contents of the registers at the start of each join, and at the end of each block.
    entries: Vec<Run>,
    exits: Vec<Run>,
    pool: Vec<Held>,
    /// By value, for the block being entered.
    votes: Vec<Vote>,
    candidates: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Held {
    value: u32,
    reg: Reg,
    clean: bool,
    /// It is a parameter of the join at whose start it is held.
    is_param: bool,
}

/// What the predecessors seen so far say about a value.
#[derive(Clone, Copy)]
struct Vote {
    /// The block that this is about, if the value is live into it.
    block: BlockNumber,
    first_reader: u32,
    /// Of the predecessors that have it in a register: how many, their weight, and the heaviest one's register.
    count: u32,
    weight: f32,
    best: (Reg, f32),
    agreed: bool,
    clean: bool,
    is_param: bool,
}

impl Vote {
    fn new(block: BlockNumber, first_reader: u32, is_param: bool) -> Vote {
        Vote {
            block,
            first_reader,
            count: 0,
            weight: 0.0,
            best: (NO_REG, 0.0),
            agreed: true,
            clean: !is_param,
            is_param,
        }
    }

    #[inline]
    fn add(&mut self, held: Held, weight: f32) {
        self.agreed &= self.count == 0 || self.best.0 == held.reg;
        self.clean &= held.clean;
        (self.count, self.weight) = (self.count + 1, self.weight + weight);
        if weight > self.best.1 {
            self.best = (held.reg, weight);
        }
    }
}

impl Edges {
    pub(super) fn start_function(&mut self, problem: &Problem) {
        self.entries.resize(problem.blocks.len(), Run::default());
        self.exits.resize(problem.blocks.len(), Run::default());
        refill(&mut self.votes, problem.widths.len(), Vote::new(BlockNumber(u32::MAX), DEAD, false));
    }

    pub(super) fn start_bank(&mut self) {
        self.pool.clear();
    }
}

impl Walk<'_> {
    pub fn enter(&mut self, block: BlockNumber) {
        self.end_splits(block);
        let (bank, predecessors) = (self.bank, self.bank.cfg.predecessors(block));
        if let (&[only], []) = (predecessors, bank.problem.params_of(block)) {
            return self.inherit(only, block);
        }
        self.release(self.occupied);
        let earlier = predecessors[..predecessors.partition_point(|&it| it < block)].iter().copied();
        self.elect(block, earlier.len() < predecessors.len(), earlier.clone());
        self.settle(block, earlier.len() as u32, earlier.clone().fold(0.0, |sum, it| sum + bank.weight(it)));
        let entry = self.snapshot();
        let Edges { entries, pool, votes, .. } = &mut self.buffers.edges;
        pool[entry.range()].iter_mut().for_each(|held| held.is_param = votes[held.value as usize].is_param);
        entries[block.index()] = entry;
        earlier.for_each(|predecessor| self.connect(predecessor, block));
        self.restore(entry);
        for reg in members(self.occupied) {
            let (value, vote) = (self.holder(reg), self.buffers.edges.votes[self.holder(reg)]);
            self.held[usize::from(reg)].next_reader = vote.first_reader;
            if vote.is_param && predecessors.len() > 1 {
                self.edits.defined(value, Point::start_of(bank.insts(block).start), reg, bank.weight(block));
            }
        }
    }

    /// Starts a block with those values of its one predecessor that are still live.
    fn inherit(&mut self, predecessor: BlockNumber, block: BlockNumber) {
        if predecessor.index() + 1 != block.index() {
            self.restore(self.buffers.edges.exits[predecessor.index()]);
        }
        for reg in members(self.occupied) {
            match self.liveness.sets.is_live_into(block, self.holder(reg)) {
                true => self.held[usize::from(reg)].next_reader = LATER,
                false => self.release(bit(reg)),
            }
        }
        for import in self.liveness.imports_of(block) {
            // A value of another bank is in no register.
            if let Some(reg) = self.place(import.value as usize) {
                self.held[usize::from(reg)].next_reader = import.first_reader;
            }
        }
    }

    /// The registers keep their values, for the next block to inherit.
    pub fn leave(&mut self, block: BlockNumber) {
        let exit = self.snapshot();
        self.buffers.edges.exits[block.index()] = exit;
        if let [successor] = *self.bank.cfg.successors(block)
            && successor <= block
        {
            self.connect(block, successor);
        }
    }

    /// Notes what the registers hold.
    fn snapshot(&mut self) -> Run {
        let pool = &mut self.buffers.edges.pool;
        let start = pool.len() as u32;
        for reg in members(self.occupied) {
            let (value, clean) = (self.held[usize::from(reg)].value, self.clean & bit(reg) != 0);
            pool.push(Held { value, reg, clean, is_param: false });
        }
        Run { start, end: pool.len() as u32 }
    }

    fn restore(&mut self, run: Run) {
        self.release(self.occupied);
        for index in run.range() {
            let held = self.buffers.edges.pool[index];
            self.occupy(held.reg, held.value as usize, DEAD, held.clean);
        }
    }

    /// Lists the candidates for the registers at the start of a join, with the votes of its `earlier` predecessors.
    /// Only a loop's header loads a value that none of them has in a register.
    fn elect(&mut self, block: BlockNumber, is_header: bool, earlier: impl Iterator<Item = BlockNumber>) {
        let (bank, liveness) = (self.bank, self.liveness);
        let Edges { exits, pool, votes, candidates, .. } = &mut self.buffers.edges;
        candidates.clear();
        for param in bank.params(block) {
            votes[param] = Vote::new(block, liveness.first_reader[param], true);
            candidates.extend((liveness.first_reader[param] != DEAD).then_some(param));
        }
        let params = candidates.len();
        for &word in if is_header { liveness.sets.words_of(block) } else { &[] } {
            for value in
                liveness.sets.values_in(word).filter(|&value| bank.problem.width(value).bank == bank.id)
            {
                votes[value] = Vote::new(block, LATER, false);
                candidates.push(value);
            }
        }
        for predecessor in earlier {
            let (exit, weight) = (&pool[exits[predecessor.index()].range()], bank.weight(predecessor));
            for &held in exit {
                let (value, vote) = (held.value as usize, &mut votes[held.value as usize]);
                if vote.block != block && liveness.sets.is_live_into(block, value) {
                    *vote = Vote::new(block, LATER, false);
                    candidates.push(value);
                }
                if vote.block == block && !vote.is_param {
                    vote.add(held, weight);
                }
            }
            for (param, argument) in passed(bank, predecessor, block) {
                let holding = exit.iter().filter(|held| held.value as usize == argument);
                holding.for_each(|&held| votes[param].add(held, weight));
            }
        }
        candidates[params..].sort_unstable();
        for import in liveness.imports_of(block) {
            votes[import.value as usize].first_reader = import.first_reader;
        }
    }

    /// Fills the registers for the start of a join, given the number and weight of the predecessors seen.
    fn settle(&mut self, block: BlockNumber, count: u32, weight: f32) {
        let bank = self.bank;
        let is_header = count as usize != bank.cfg.predecessors(block).len();
        let last = bank.problem.loop_end(block);
        let body = bank.insts(block).start..bank.insts(last).end;
        let span = (2 * body.start as u32, 2 * body.end as u32);
        let calls = self.assignment.calls_in(span) / bank.weight(block);
        let candidates = std::mem::take(&mut self.buffers.edges.candidates);
        if is_header {
            self.split_around_loop(block, &candidates);
        }
        // Values that are needed in their assigned registers choose first, then the rest.
        for is_first_round in [true, false] {
            for &value in &candidates {
                let (vote, assigned) = (self.buffers.edges.votes[value], self.assigned(value));
                let is_everywhere = vote.count == count;
                let is_read_here = (vote.first_reader as usize) < body.end;
                let choice = if is_header {
                    let is_needed = || vote.is_param || self.liveness.is_read_in(value, block..=last);
                    let survives = |limit: f32| bank.caller_saved & bit(assigned) == 0 || calls <= limit;
                    let stays = if is_first_round {
                        is_needed() && survives(MAX_CALLS_PER_TRIP)
                    } else {
                        is_everywhere && survives(0.0)
                    };
                    if stays { bit(assigned) } else { 0 }
                } else if is_everywhere && vote.agreed {
                    if is_first_round == (vote.best.0 == assigned) {
                        bit(vote.best.0) | bit(assigned)
                    } else {
                        0
                    }
                } else if assigned != NO_REG {
                    let needed = if vote.clean { SHARE_TO_KEEP_CLEAN } else { SHARE_TO_KEEP };
                    let is_likely =
                        vote.weight > needed * weight || vote.is_param || is_read_here && vote.count > 0;
                    if is_first_round && is_likely { bit(assigned) } else { 0 }
                } else if !is_first_round
                    && (is_everywhere && !vote.clean
                        || is_read_here && vote.weight > SHARE_TO_KEEP_UNASSIGNED * weight)
                {
                    bit(vote.best.0) | if vote.is_param { self.cost_free } else { 0 }
                } else {
                    0
                };
                let free = choice & self.free() & bank.fitting(value);
                if let Some(reg) =
                    first(free & bit(vote.best.0)).or(first(free)).filter(|_| self.place(value).is_none())
                {
                    self.occupy(reg, value, vote.first_reader, vote.clean);
                }
            }
        }
        self.buffers.edges.candidates = candidates;
    }

    /// Takes the registers from how a block leaves them to how its successor expects them.
    fn connect(&mut self, from: BlockNumber, to: BlockNumber) {
        let bank = self.bank;
        self.restore(self.buffers.edges.exits[from.index()]);
        let is_only_way_out = bank.cfg.successors(from).len() == 1 && bank.cfg.predecessors(to).len() > 1;
        self.point =
            Point::before(if is_only_way_out { bank.insts(from).end - 1 } else { bank.insts(to).start });
        self.weight = bank.weight(if is_only_way_out { from } else { to });
        let entry = self.buffers.edges.entries[to.index()];
        let (mut targets, mut dirty) = (0, 0);
        for index in entry.range() {
            let held = self.buffers.edges.pool[index];
            targets |= bit(held.reg);
            if !held.is_param {
                self.add_move(held.value as usize, Location::register(held.reg));
                dirty |= if held.clean { 0 } else { bit(self.buffers.places[held.value as usize]) };
            }
        }
        for reg in members(self.occupied & !self.clean & !dirty) {
            if self.liveness.sets.is_live_into(to, self.holder(reg)) {
                self.spill(reg);
            }
        }
        for (param, argument) in passed(bank, from, to) {
            let held =
                self.buffers.edges.pool[entry.range()].iter().find(|held| held.value as usize == param);
            let slot = self.slot(param);
            match held.copied() {
                Some(held) => self.add_move(argument, Location::register(held.reg)),
                None if self.liveness.first_reader[param] == DEAD => {}
                None if slot == self.slot(argument) => {
                    self.place(argument).into_iter().for_each(|reg| self.spill(reg))
                }
                None => self.add_move(argument, slot),
            }
        }
        self.make_moves(self.occupied | targets);
    }
}

/// The parameters of a block, with what a predecessor passes to them.
#[inline(always)]
fn passed(bank: Bank<'_>, from: BlockNumber, to: BlockNumber) -> impl Iterator<Item = (usize, usize)> {
    // A switch may have very many successors to search, but they seldom have parameters.
    let successors = if bank.problem.params_of(to).is_empty() { &[] } else { bank.cfg.successors(from) };
    successors.iter().position(|&it| it == to).into_iter().flat_map(move |index| bank.bindings(from, index))
}
