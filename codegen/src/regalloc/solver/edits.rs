//! Collects the moves that the walk asks for. A value that is spilled is stored either wherever it was evicted, or
//! once where it is defined, whichever costs less. Webs whose lives don't overlap share a slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regalloc2::{Allocation, Edit, Function, Inst, PReg, ProgPoint, SpillSlot};
use rustc_hash::FxHashMap;

use super::moves::Location;
use super::webs::Webs;
use super::{Bank, Reg};
use crate::refill;

/// A place between instructions. Stores at a definition come before the other edits there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Clone, Copy)]
struct Move {
    point: Point,
    from: Location,
    to: Location,
    /// The value, if a store at its definition would make this needless.
    spills: Option<u32>,
}

#[derive(Clone, Copy)]
struct Definition {
    point: Point,
    reg: Reg,
    /// Of a store here, and of those at the evictions.
    cost: f32,
    eviction_cost: f32,
}

#[derive(Default)]
pub struct Edits {
    moves: Vec<Move>,
    definitions: Vec<Definition>,
    /// For each slot in use, the positions that it spans, and then its number.
    spans: FxHashMap<Location, (u32, u32)>,
    finished: Vec<(Point, Edit)>,
}

impl Edits {
    pub fn start(&mut self) {
        self.finished.clear();
    }

    pub fn start_bank(&mut self, values: usize) {
        self.moves.clear();
        let nowhere = Definition { point: Point(0), reg: 0, cost: f32::INFINITY, eviction_cost: 0.0 };
        refill(&mut self.definitions, values, nowhere);
    }

    #[inline]
    pub fn copy(&mut self, point: Point, from: Location, to: Location) {
        self.moves.push(Move { point, from, to, spills: None });
    }

    pub fn spill(&mut self, point: Point, value: usize, (reg, slot): (Reg, Location), cost: f32) {
        self.definitions[value].eviction_cost += cost;
        self.moves.push(Move { point, from: Location::register(reg), to: slot, spills: Some(value as u32) });
    }

    /// Notes where a value could be stored once and for all.
    #[inline]
    pub fn defined(&mut self, value: usize, point: Point, reg: Reg, cost: f32) {
        self.definitions[value] = Definition { point, reg, cost, eviction_cost: 0.0 };
    }

    pub(super) fn finish_bank(&mut self, bank: Bank, webs: &Webs, spill_units: &mut usize) {
        self.hoist_stores();
        let count = self.number_slots(webs);
        let size = bank.problem.spillslot_size(bank.class);
        let base = if count == 0 { *spill_units } else { spill_units.next_multiple_of(size) };
        *spill_units = base + count as usize * size;
        let allocation = |location: Location| match location.as_register() {
            Some(reg) => Allocation::reg(PReg::new(reg.into(), bank.class)),
            None => Allocation::stack(SpillSlot::new(base + self.spans[&location].0 as usize * size)),
        };
        let edits = self
            .moves
            .iter()
            .map(|it| (it.point, Edit::Move { from: allocation(it.from), to: allocation(it.to) }));
        self.finished.extend(edits);
    }

    pub fn finish(&mut self, edits: &mut Vec<(ProgPoint, Edit)>) {
        self.finished.sort_by_key(|&(point, _)| point);
        edits.clear();
        edits.extend(self.finished.drain(..).map(|(point, edit)| {
            let inst = Inst(point.inst());
            (
                if point < Point::just_after(inst.index()) {
                    ProgPoint::before(inst)
                } else {
                    ProgPoint::after(inst)
                },
                edit,
            )
        }));
    }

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

    /// Gives the number of slots.
    fn number_slots(&mut self, webs: &Webs) -> u32 {
        self.spans.clear();
        self.spans.shrink_to(self.moves.len().max(64));
        for it in &self.moves {
            for slot in [it.from, it.to].into_iter().filter(|location| location.as_register().is_none()) {
                // An edge may fill a slot before or after all of its web's own ranges.
                let hull = || slot.as_web().map_or((0, u32::MAX), |web| webs.list[web].hull());
                let span = self.spans.entry(slot).or_insert_with(hull);
                *span = (span.0.min(2 * it.point.inst()), span.1.max(2 * it.point.inst() + 2));
            }
        }
        let mut order: Vec<((u32, u32), Location)> =
            self.spans.iter().map(|(&slot, &span)| (span, slot)).collect();
        order.sort_unstable();
        let mut in_use: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
        for ((start, end), slot) in order {
            let reusable = in_use.peek().filter(|it| it.0.0 <= start).map(|it| it.0.1);
            let number = reusable.inspect(|_| _ = in_use.pop()).unwrap_or(in_use.len() as u32);
            in_use.push(Reverse((end, number)));
            self.spans.insert(slot, (number, 0));
        }
        in_use.len() as u32
    }
}
