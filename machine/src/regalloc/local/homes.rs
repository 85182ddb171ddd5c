//! Gives a parameter the slot of one that it is passed to or from, so that the edge needs no move. Optimised IR has
//! many such, where a variable goes unchanged through several joins.
//!
//! A parameter's slot is written only on the way into its block. So two may share one unless some block starts with both live.

use super::State;
use crate::flow::{BlockNumber, Cfg};
use crate::refill;
use crate::regalloc::problem::{Problem, Value};

const NONE: u32 = u32::MAX;
/// The steps that may be taken for each instruction and argument. After that, parameters keep their own slots.
const FUEL: usize = 32;
/// How many of its partners' slots a parameter tries.
const TRIES: usize = 4;

#[derive(Default)]
pub struct Homes {
    /// For each value, the first of its notes. Only a parameter has any, and those of its partners come first.
    first_notes: Vec<u32>,
    /// Each with the next of the same value.
    notes: Vec<(Note, u32)>,
    /// For each value whose slot may be shared, where its set of blocks starts in `taken`.
    sets: Vec<u32>,
    /// A bit for each block at whose start the slot holds a value.
    taken: Vec<u64>,
    /// The blocks that start with the current parameter live.
    live: Vec<BlockNumber>,
    /// For each block, the last parameter that was found live there.
    seen: Vec<Value>,
}

#[derive(Clone, Copy)]
enum Note {
    Partner(Value),
    ReadIn(BlockNumber),
}

impl Homes {
    pub fn start_function(&mut self, values: usize) {
        self.notes.clear();
        refill(&mut self.first_notes, values, NONE);
    }

    #[inline]
    pub fn note_read(&mut self, param: Value, block: BlockNumber) {
        self.note(param, Note::ReadIn(block));
    }

    /// Every read has been noted.
    pub fn share(&mut self, problem: &Problem, cfg: &Cfg, values: &mut [State]) {
        let reads = self.notes.len();
        self.note_partners(problem, cfg, values);
        if self.notes.len() == reads {
            return;
        }
        refill(&mut self.sets, values.len(), NONE);
        refill(&mut self.seen, cfg.block_count(), Value::NONE);
        self.taken.clear();
        let (words, mut fuel) =
            (cfg.block_count().div_ceil(64), FUEL * (problem.insts.len() + problem.values.len()));
        for block in cfg.blocks() {
            for &param in problem.params_of(block) {
                if self.partners(param).next().is_none() {
                    continue;
                }
                let steps = self.find_live_blocks(cfg, param, block);
                let home = self.free_home(param, values).unwrap_or(param);
                let Some(left) = fuel.checked_sub(steps + if home == param { words } else { 0 }) else {
                    return;
                };
                fuel = left;
                if home == param {
                    self.sets[param.index()] = self.taken.len() as u32;
                    self.taken.resize(self.taken.len() + words, 0);
                }
                let set = &mut self.taken[self.sets[home.index()] as usize..];
                self.live.iter().for_each(|block| set[block.index() / 64] |= 1 << (block.0 % 64));
                values[param.index()].home = home;
                values[home.index()].last_block =
                    values[home.index()].last_block.max(values[param.index()].last_block);
            }
        }
    }

    fn note_partners(&mut self, problem: &Problem, cfg: &Cfg, values: &[State]) {
        for block in cfg.blocks() {
            let &[successor] = cfg.successors(block) else { continue };
            for (&param, &argument) in
                problem.params_of(successor).iter().zip(problem.passed_along(cfg.edges(block)))
            {
                let is_partner = values[argument.index()].home != Value::NONE && argument != param;
                if is_partner && problem.width(param.index()) == problem.width(argument.index()) {
                    self.note(param, Note::Partner(argument));
                    self.note(argument, Note::Partner(param));
                }
            }
        }
    }

    fn partners(&self, param: Value) -> impl Iterator<Item = Value> {
        let partner = |note| if let Note::Partner(it) = note { Some(it) } else { None };
        notes_from(&self.notes, self.first_notes[param.index()]).map_while(partner)
    }

    #[inline]
    fn note(&mut self, value: Value, note: Note) {
        let next = std::mem::replace(&mut self.first_notes[value.index()], self.notes.len() as u32);
        self.notes.push((note, next));
    }

    /// Walks back from each read to the parameter's own block. It gives the number of steps.
    fn find_live_blocks(&mut self, cfg: &Cfg, param: Value, own: BlockNumber) -> usize {
        let Homes { first_notes, notes, live, seen, .. } = self;
        let mut add = |live: &mut Vec<BlockNumber>, block: BlockNumber| {
            if std::mem::replace(&mut seen[block.index()], param) != param {
                live.push(block);
            }
        };
        live.clear();
        add(live, own);
        for note in notes_from(notes, first_notes[param.index()]) {
            if let Note::ReadIn(block) = note {
                add(live, block);
            }
        }
        let (mut done, mut steps) = (1, 0);
        while let Some(&block) = live.get(done) {
            cfg.predecessors(block).iter().for_each(|&predecessor| add(live, predecessor));
            (done, steps) = (done + 1, steps + cfg.predecessors(block).len());
        }
        steps
    }

    /// The home of a partner, if its slot is free wherever the parameter is live.
    fn free_home(&self, param: Value, values: &[State]) -> Option<Value> {
        let homes = self.partners(param).map(|partner| values[partner.index()].home);
        homes.filter(|home| self.sets[home.index()] != NONE).take(TRIES).find(|home| {
            let set = &self.taken[self.sets[home.index()] as usize..];
            self.live.iter().all(|block| set[block.index() / 64] >> (block.0 % 64) & 1 == 0)
        })
    }
}

fn notes_from(notes: &[(Note, u32)], first: u32) -> impl Iterator<Item = Note> {
    std::iter::successors(notes.get(first as usize), |&&(_, next)| notes.get(next as usize))
        .map(|&(note, _)| note)
}
