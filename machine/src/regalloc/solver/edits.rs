//! Collects the moves that the walk asks for. A value that is spilled is stored either wherever it was evicted, or
//! once where it is defined, whichever costs less.

use dag_core::id::ClassId;
use regalloc2::{Allocation, Edit, Inst, Output, PReg, ProgPoint, SpillSlot};

use super::moves::Location;
use super::slots::Slots;
use super::webs::Webs;
use super::{Answer, Bank, Reg};
use crate::refill;
use crate::regalloc::problem::Width;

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
    width: Width,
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
    /// The operands that are read from a slot.
    slot_reads: Vec<(usize, Point, Location)>,
    slots: Slots,
    finished: Vec<(Point, Edit, ClassId)>,
}

impl Edits {
    pub fn start(&mut self) {
        self.finished.clear();
    }

    pub fn start_bank(&mut self, values: usize) {
        self.moves.clear();
        self.slot_reads.clear();
        let nowhere = Definition { point: Point(0), reg: 0, cost: f32::INFINITY, eviction_cost: 0.0 };
        refill(&mut self.definitions, values, nowhere);
    }

    #[inline]
    pub fn copy(&mut self, point: Point, from: Location, to: Location, width: Width) {
        self.moves.push(Move { point, from, to, width, spills: None });
    }

    pub fn spill(
        &mut self,
        point: Point,
        value: usize,
        (reg, slot): (Reg, Location),
        width: Width,
        cost: f32,
    ) {
        self.definitions[value].eviction_cost += cost;
        self.moves.push(Move {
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

    pub(super) fn finish_bank(&mut self, bank: Bank, webs: &Webs, output: &mut Output) {
        self.hoist_stores();
        let moved = self.moves.iter().flat_map(|it| [(it.from, it.point), (it.to, it.point)]);
        let accesses = moved.chain(self.slot_reads.iter().map(|&(_, point, slot)| (slot, point)));
        self.slots.pack(bank, webs, accesses, &mut output.num_spillslots);
        let place = |location: Location| match location.as_register() {
            Some(reg) => (Allocation::reg(PReg::new(reg.into(), bank.class)), None),
            None => {
                let (offset, width) = self.slots.place(location);
                (Allocation::stack(SpillSlot::new(offset)), Some(width))
            }
        };
        self.slot_reads.iter().for_each(|&(operand, _, slot)| output.allocs[operand] = place(slot).0);
        self.finished.extend(self.moves.iter().map(|it| {
            // A slot is always written and read whole, since its values may differ in width.
            let ((from, read), (to, written)) = (place(it.from), place(it.to));
            (it.point, Edit::Move { from, to }, read.or(written).unwrap_or(it.width).class)
        }));
    }

    pub fn finish(&mut self, answer: &mut Answer) {
        self.finished.sort_by_key(|&(point, ..)| point);
        answer.output.edits.clear();
        answer.classes.clear();
        for (point, edit, class) in self.finished.drain(..) {
            let inst = Inst(point.inst());
            let is_before = point < Point::just_after(inst.index());
            answer
                .output
                .edits
                .push((if is_before { ProgPoint::before(inst) } else { ProgPoint::after(inst) }, edit));
            answer.classes.push(class);
        }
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
}
