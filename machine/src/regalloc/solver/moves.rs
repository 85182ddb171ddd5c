//! Turns moves that are to happen all at once into a sequence.

use rustc_hash::FxHashMap;

use super::walk::Walk;
use super::{Mask, Reg, bit, first};
use crate::pairs;
use crate::regalloc::problem::Width;

/// A register of the bank, or the slot of a web.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u32);

impl Location {
    const FIRST_SLOT: u32 = Mask::BITS;
    /// Slots of no web: one breaks cycles, one keeps a register that is borrowed, and each register has one in which
    /// it can wait while another that overlaps it is written.
    const CYCLE: Location = Location(u32::MAX);
    const BORROWED: Location = Location(u32::MAX - 1);
    const FIRST_WAITING: u32 = Location::BORROWED.0 - Mask::BITS;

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
        (Location::FIRST_SLOT..Location::FIRST_WAITING)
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
        let busy = self.bank.overlapping(busy);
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
        if self.bank.has_pairs {
            self.untangle_pairs(moves, &mut busy);
        }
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
        let before_cycles = busy;
        for start in 0..moves.len() {
            if done[start] {
                continue;
            }
            let parked = moves[start].0;
            let width =
                if self.bank.has_pairs { moves[start].2 } else { self.bank.problem.widest(self.bank.id) };
            let spare = self.spare(width, before_cycles);
            busy = before_cycles | spare.map_or(0, |reg| self.bank.span(reg));
            let parking = spare.map_or(Location::CYCLE, Location::register);
            self.make_move(parked, parking, width, busy);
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

    /// Goes on until no move reads a register that another writes only a part of, or more than.
    fn untangle_pairs(&mut self, moves: &mut Vec<(Location, Location, Width)>, busy: &mut Mask) {
        let mask = |location: Location| location.as_register().map_or(0, bit);
        loop {
            let (written, read) =
                moves.iter().fold((0, 0), |(to, from), it| (to | mask(it.0), from | mask(it.1)));
            let across = pairs::overlapping(written & pairs::SINGLES) & pairs::PAIRS
                | pairs::units(written & pairs::PAIRS);
            let Some(tangled) = first(read & across) else { return };
            let is_ready = |&(to, from, _): &(Location, Location, Width)| match to.as_register() {
                Some(reg) => read & self.bank.span(reg) == 0,
                None => from.as_register().is_some() && moves.iter().all(|other| other.1 != to),
            };
            if let Some(ready) = moves.iter().position(is_ready) {
                let (to, from, width) = moves.remove(ready);
                self.make_move(from, to, width, *busy);
                continue;
            }
            let source = Location::register(tangled);
            let width = moves.iter().filter(|it| it.1 == source).map(|it| it.2).max().expect("it is read");
            let spare = self.spare(width, *busy);
            *busy |= spare.map_or(0, |reg| self.bank.span(reg));
            let waiting =
                spare.map_or(Location(Location::FIRST_WAITING + u32::from(tangled)), Location::register);
            self.make_move(source, waiting, width, *busy);
            moves.iter_mut().filter(|it| it.1 == source).for_each(|it| it.1 = waiting);
        }
    }

    /// A register that can hold a value for a moment at no cost.
    fn spare(&self, width: Width, busy: Mask) -> Option<Reg> {
        let fitting = if self.bank.has_pairs { pairs::of_kind(width.is_pair) } else { !0 };
        first(self.cost_free & self.bank.available & fitting & !busy)
    }

    fn make_move(&mut self, from: Location, to: Location, width: Width, busy: Mask) {
        if from.as_register().or(to.as_register()).is_some() {
            return self.edits.copy(self.point, from, to, width);
        }
        let spare = self.spare(width, busy);
        // A single register may be a half of a value, so a whole pair is borrowed if any value is one.
        let widest = self.bank.problem.widest(self.bank.id);
        let borrowed =
            first(self.bank.available & if widest.is_pair { pairs::PAIRS } else { !0 }).unwrap_or_default();
        let own = if widest.is_pair && !width.is_pair { borrowed - pairs::FIRST_PAIR } else { borrowed };
        let (borrowed, via) = (Location::register(borrowed), Location::register(spare.unwrap_or(own)));
        let steps = [
            (borrowed, Location::BORROWED, widest),
            (from, via, width),
            (via, to, width),
            (Location::BORROWED, borrowed, widest),
        ];
        for &(from, to, width) in if spare.is_some() { &steps[1..3] } else { &steps[..] } {
            self.edits.copy(self.point, from, to, width);
        }
    }
}
