//! Collects the moves that the walk asks for. A value that is spilled is stored either wherever it was evicted, or
//! once where it is defined, whichever costs less.

use super::moves::Location;
use super::slots::Slots;
use super::webs::Webs;
use super::{Bank, Reg};
use crate::refill;
use crate::regalloc::problem::Width;
use crate::regalloc::solution::{Allocation, Move, Point, Solution};
use crate::register::PReg;

/// A move whose slots have no offsets yet.
#[derive(Clone, Copy)]
struct Edit {
    point: Point,
    from: Location,
    to: Location,
    width: Width,
    /// The value, if a store at its definition would make this needless.
    spills: Option<u32>,
}

#[derive(Clone, Copy)]
struct Definition {
    point: Point,
    reg: Reg,
    /// The cost of one store here.
    cost: f32,
    /// The cost of all the stores where the value is evicted.
    eviction_cost: f32,
}

#[derive(Default)]
pub struct Edits {
    moves: Vec<Edit>,
    definitions: Vec<Definition>,
    /// The operands that are read from a slot.
    slot_reads: Vec<(usize, Point, Location)>,
    slots: Slots,
}

impl Edits {
    pub fn start_function(&mut self, values: usize) {
        let nowhere =
            Definition { point: Point::start_of(0), reg: 0, cost: f32::INFINITY, eviction_cost: 0.0 };
        refill(&mut self.definitions, values, nowhere);
    }

    pub fn start_bank(&mut self) {
        self.moves.clear();
        self.slot_reads.clear();
    }

    #[inline]
    pub fn copy(&mut self, point: Point, from: Location, to: Location, width: Width) {
        self.moves.push(Edit { point, from, to, width, spills: None });
    }

    pub fn spill(&mut self, point: Point, value: usize, reg: Reg, slot: Location, width: Width, cost: f32) {
        self.definitions[value].eviction_cost += cost;
        self.moves.push(Edit {
            point,
            from: Location::register(reg),
            to: slot,
            width,
            spills: Some(value as u32),
        });
    }

    pub fn read_slot(&mut self, operand: usize, point: Point, slot: Location) {
        self.slot_reads.push((operand, point, slot));
    }

    /// Notes where a value could be stored once and for all.
    #[inline]
    pub fn defined(&mut self, value: usize, point: Point, reg: Reg, cost: f32) {
        self.definitions[value] = Definition { point, reg, cost, eviction_cost: 0.0 };
    }

    pub(super) fn finish_bank(&mut self, bank: Bank, webs: &Webs, solution: &mut Solution) {
        let recipe = |location: Location| webs.list[location.as_web()?].recipe;
        self.moves.retain(|it| recipe(it.to).is_none());
        self.hoist_stores();
        let moved = self.moves.iter().flat_map(|it| [(it.from, it.point), (it.to, it.point)]);
        let moved = moved.filter(|&(location, _)| recipe(location).is_none());
        let accesses = moved.chain(self.slot_reads.iter().map(|&(_, point, slot)| (slot, point)));
        self.slots.pack(bank, webs, accesses, &mut solution.spill_units);
        let place = |location: Location| match location.as_register() {
            Some(reg) => (Allocation::register(PReg::new(bank.id, reg)), None),
            None if let Some(recipe) = recipe(location) => (Allocation::recipe(recipe as usize), None),
            None => {
                let (offset, width) = self.slots.place(location);
                // A slot of no web may serve a pair at one time, and a single register at another.
                (
                    Allocation::slot(offset),
                    Some(width).filter(|_| !bank.has_pairs || location.as_web().is_some()),
                )
            }
        };
        self.slot_reads.iter().for_each(|&(operand, _, slot)| solution.allocations[operand] = place(slot).0);
        solution.moves.extend(self.moves.iter().map(|it| {
            // A slot is always written and read whole, since its values may differ in width.
            let ((from, read), (to, written)) = (place(it.from), place(it.to));
            Move { point: it.point, from, to, width: read.or(written).unwrap_or(it.width) }
        }));
    }

    /// Replaces the spills of a value by one store at its definition, where that costs no more.
    fn hoist_stores(&mut self) {
        const HOISTED: f32 = -1.0;
        self.moves.retain_mut(|store| {
            let Some(definition) = store.spills.map(|value| &mut self.definitions[value as usize]) else {
                return true;
            };
            if definition.cost > definition.eviction_cost {
                return true;
            }
            (store.point, store.from) = (definition.point, Location::register(definition.reg));
            std::mem::replace(&mut definition.cost, HOISTED) != HOISTED
        });
    }
}
