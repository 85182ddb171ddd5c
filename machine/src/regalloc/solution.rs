//! What the allocator decides: a place for each operand, and the moves between the instructions.

use super::problem::Width;
use crate::register::PReg;

#[derive(Default)]
pub struct Solution {
    /// For each operand of the problem.
    pub allocations: Vec<Allocation>,
    /// In the order in which they run. None is from a slot to a slot.
    pub moves: Vec<Move>,
    /// The size of all the spill slots together.
    pub spill_units: usize,
}

/// A register or a spill slot. The source of a move may also be a recipe.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Allocation(u32);

impl Allocation {
    /// Of an operand that has no place yet.
    pub const NONE: Allocation = Allocation(u32::MAX);
    const FIRST_SLOT: u32 = PReg::COUNT as u32;
    const FIRST_RECIPE: u32 = 1 << 31;

    #[inline]
    pub fn register(preg: PReg) -> Allocation {
        Allocation(preg.index() as u32)
    }

    /// The slot that starts this many units into the spill area.
    #[inline]
    pub fn slot(offset: usize) -> Allocation {
        Allocation(Allocation::FIRST_SLOT + offset as u32)
    }

    pub fn recipe(index: usize) -> Allocation {
        Allocation(Allocation::FIRST_RECIPE + index as u32)
    }

    #[inline]
    pub fn as_recipe(self) -> Option<usize> {
        (Allocation::FIRST_RECIPE..Allocation::NONE.0)
            .contains(&self.0)
            .then(|| (self.0 - Allocation::FIRST_RECIPE) as usize)
    }

    #[inline]
    pub fn as_register(self) -> Option<PReg> {
        (self.0 < Allocation::FIRST_SLOT).then(|| PReg::from_index(self.0 as usize))
    }

    #[inline]
    pub fn as_slot(self) -> Option<usize> {
        (Allocation::FIRST_SLOT..Allocation::FIRST_RECIPE)
            .contains(&self.0)
            .then(|| (self.0 - Allocation::FIRST_SLOT) as usize)
    }
}

impl std::fmt::Debug for Allocation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.as_register(), self.as_slot()) {
            (Some(preg), _) => write!(f, "register {} of bank {}", preg.number(), preg.bank().0),
            (_, Some(offset)) => write!(f, "slot {offset}"),
            _ => f.write_str("no place"),
        }
    }
}

/// A copy, a spill or a reload.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub point: Point,
    pub from: Allocation,
    pub to: Allocation,
    pub width: Width,
}

/// A place between instructions. There are two on each side of an instruction, so that a value can be spilled where it
/// is defined, before any other move there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(u32);

impl Point {
    pub fn start_of(inst: usize) -> Point {
        Point(4 * inst as u32)
    }

    pub fn before(inst: usize) -> Point {
        Point(4 * inst as u32 + 1)
    }

    pub fn just_after(inst: usize) -> Point {
        Point(4 * inst as u32 + 2)
    }

    pub fn after(inst: usize) -> Point {
        Point(4 * inst as u32 + 3)
    }

    pub fn inst(self) -> u32 {
        self.0 / 4
    }
}
