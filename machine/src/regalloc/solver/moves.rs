//! Turns moves that are to happen all at once into a sequence.

use rustc_hash::FxHashMap;

use super::walk::Walk;
use super::{Mask, Reg, first};
use crate::regalloc::problem::Width;

/// A register of the bank, or the slot of a web.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u32);

impl Location {
    const FIRST_SLOT: u32 = Mask::BITS;
    /// Slots of no web: one breaks cycles, and one keeps a register that is borrowed.
    const CYCLE: Location = Location(u32::MAX);
    const BORROWED: Location = Location(u32::MAX - 1);

    pub fn register(reg: Reg) -> Location {
        Location(reg.into())
    }

    pub fn slot(web: usize) -> Location {
        Location(Location::FIRST_SLOT + web as u32)
    }

    pub fn as_register(self) -> Option<Reg> {
        (self.0 < Location::FIRST_SLOT).then_some(self.0 as Reg)
    }

    /// The web whose slot this is.
    pub fn as_web(self) -> Option<usize> {
        (Location::FIRST_SLOT..Location::BORROWED.0)
            .contains(&self.0)
            .then(|| (self.0 - Location::FIRST_SLOT) as usize)
    }
}

#[derive(Default)]
pub struct ParallelMove {
    /// Destinations and sources.
    moves: Vec<(Location, Location, Width)>,
    /// For each source, how many moves have yet to read it.
    readers: FxHashMap<Location, u32>,
    done: Vec<bool>,
}

impl ParallelMove {
    #[inline]
    pub fn add(&mut self, from: Location, to: Location, width: Width) {
        if from != to {
            self.moves.push((to, from, width));
        }
    }
}

impl Walk<'_> {
    /// Makes the moves that have been added. Registers outside `busy` may be overwritten.
    #[inline]
    pub fn make_moves(&mut self, busy: Mask) {
        match self.buffers.moves.moves[..] {
            [] => return,
            [(to, from, width)] => self.make_move(from, to, width, busy),
            _ => self.order_moves(busy),
        }
        self.buffers.moves.moves.clear();
    }

    fn order_moves(&mut self, mut busy: Mask) {
        let mut work = std::mem::take(&mut self.buffers.moves);
        let ParallelMove { moves, readers, done } = &mut work;
        moves.sort_unstable();
        moves.dedup();
        crate::refill(done, moves.len(), false);
        moves.iter().for_each(|&(_, from, _)| *readers.entry(from).or_default() += 1);
        let writer = |location: Location| moves.binary_search_by_key(&location, |&(to, ..)| to).ok();
        // A move can be made once nothing reads its destination, and that may free its source in turn.
        for start in 0..moves.len() {
            let mut next = Some(start);
            while let Some(index) =
                next.filter(|&index| !done[index] && !readers.contains_key(&moves[index].0))
            {
                let (to, from, width) = moves[index];
                self.make_move(from, to, width, busy);
                done[index] = true;
                if readers.get_mut(&from).is_some_and(|count| std::mem::replace(count, *count - 1) == 1) {
                    readers.remove(&from);
                }
                next = writer(from);
            }
        }
        // What is left is cycles.
        let spare = first(self.cost_free & self.bank.available & !busy);
        busy |= spare.map_or(0, super::bit);
        let parking = spare.map_or(Location::CYCLE, Location::register);
        for start in 0..moves.len() {
            if done[start] {
                continue;
            }
            let parked = moves[start].0;
            self.make_move(parked, parking, self.bank.problem.widest(self.bank.id), busy);
            let mut next = Some(start);
            while let Some(index) = next.filter(|&index| !done[index]) {
                let (to, from, width) = moves[index];
                self.make_move(if from == parked { parking } else { from }, to, width, busy);
                done[index] = true;
                readers.remove(&from);
                next = writer(from);
            }
        }
        self.buffers.moves = work;
    }

    fn make_move(&mut self, from: Location, to: Location, width: Width, busy: Mask) {
        if from.as_register().or(to.as_register()).is_some() {
            return self.edits.copy(self.point, from, to, width);
        }
        let spare = first(self.cost_free & self.bank.available & !busy);
        let via = Location::register(spare.or(first(self.bank.available)).unwrap_or_default());
        let steps = [(via, Location::BORROWED), (from, via), (via, to), (Location::BORROWED, via)];
        for &(from, to) in if spare.is_some() { &steps[1..3] } else { &steps[..] } {
            self.edits.copy(self.point, from, to, width);
        }
    }
}
