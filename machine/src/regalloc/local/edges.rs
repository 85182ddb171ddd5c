//! What the walk does where a block starts and where it ends.

use super::{NO_REG, Walk};
use crate::flow::BlockNumber;
use crate::regalloc::problem::Value;
use crate::regalloc::solution::{Allocation, Point};
use crate::register::{BankId, PReg, members};

/// What the registers held at the end of each block so far, where a successor is going to need that.
#[derive(Default)]
pub struct Exits {
    held: Vec<Held>,
    /// For each block, where its entries end.
    ends: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Held {
    value: Value,
    reg: u8,
    is_dirty: bool,
}

impl Exits {
    pub fn clear(&mut self) {
        self.held.clear();
        self.ends.clear();
    }

    fn of(&self, block: BlockNumber) -> std::ops::Range<usize> {
        block.index().checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[block.index()] as usize
    }
}

impl Walk<'_> {
    pub(super) fn enter(&mut self, block: BlockNumber) {
        let (start, only) = (self.problem.insts_of(block).start, self.only_predecessor(block));
        if start as u32 == self.end {
            let is_inside = |&later: &BlockNumber| self.only_predecessor(later).is_some_and(|it| it >= block);
            let later = (block.index() + 1..self.cfg.block_count()).map(BlockNumber::new);
            self.end = self.problem.insts_of(later.take_while(is_inside).last().unwrap_or(block)).end as u32;
        }
        if only.is_none_or(|only| only.0 + 1 != block.0) {
            members(self.used_banks).for_each(|bank| self.release(BankId(bank), !0));
            for at in only.map_or(0..0, |only| self.exits.of(only)) {
                let Held { value, reg, is_dirty } = self.exits.held[at];
                let state = &self.values[value.index()];
                if state.last >= start as u32 || is_dirty && !state.is_local {
                    self.occupy(value, reg, is_dirty);
                }
            }
        }
        // No store can follow the branch that has defined a value, so each way on has one.
        if only.is_some_and(|only| self.tail_defines(only)) {
            self.point = Point::start_of(start);
            self.store_outliving();
        }
    }

    /// Before the tail: stores what later regions need, and passes the arguments.
    pub(super) fn leave(&mut self, block: BlockNumber) -> Option<()> {
        self.store_outliving();
        let arguments = self.problem.passed_along(self.cfg.edges(block));
        match *self.cfg.successors(block) {
            _ if arguments.is_empty() => Some(()),
            [successor] => self.pass(block, arguments, self.problem.params_of(successor)),
            _ => None,
        }
    }

    /// After the tail.
    pub(super) fn note_exit(&mut self, block: BlockNumber) {
        let is_later_heir = |&successor: &BlockNumber| {
            successor.0 != block.0 + 1 && self.only_predecessor(successor).is_some()
        };
        if self.cfg.successors(block).iter().any(is_later_heir) {
            for bank in members(self.used_banks).map(BankId) {
                let dirty = self.registers(bank).dirty;
                for reg in members(self.registers(bank).occupied) {
                    let value = Value::new(self.holder(bank, reg), bank);
                    self.exits.held.push(Held { value, reg, is_dirty: dirty >> reg & 1 != 0 });
                }
            }
        }
        self.exits.ends.push(self.exits.held.len() as u32);
    }

    #[inline]
    fn only_predecessor(&self, block: BlockNumber) -> Option<BlockNumber> {
        if let &[only] = self.cfg.predecessors(block) { Some(only) } else { None }
    }

    #[inline]
    fn tail_defines(&self, block: BlockNumber) -> bool {
        self.problem.operands_of(self.problem.insts_of(block).end - 1).iter().any(|it| !it.is_use())
    }

    #[inline]
    fn store_outliving(&mut self) {
        for bank in members(self.used_banks).map(BankId) {
            for reg in members(self.registers(bank).dirty) {
                if !self.values[self.holder(bank, reg)].is_local {
                    self.store(bank, reg);
                }
            }
        }
    }

    fn pass(&mut self, block: BlockNumber, arguments: &[Value], params: &[Value]) -> Option<()> {
        let (bindings, stamp) = (params.iter().copied().zip(arguments.iter().copied()), block.0 + 1);
        let home = |walk: &Self, value: Value| walk.values[value.index()].home;
        for (param, argument) in bindings.clone() {
            if home(self, param) != home(self, argument) {
                self.values[home(self, param).index()].written_by = stamp;
            }
        }
        let is_written = |walk: &Self, value| {
            home(walk, value) != Value::NONE && walk.values[home(walk, value).index()].written_by == stamp
        };
        // An argument whose own slot is written waits in another.
        let mut waiting = Vec::new();
        for (param, argument) in bindings.clone() {
            if is_written(self, argument) {
                let (from, width) = (self.load(argument)?, self.problem.width(argument.index()));
                let slot = self.slots.take(width.units());
                self.add_move(from, Allocation::slot(slot as usize), width);
                waiting.push((param, slot, width));
            }
        }
        for (param, argument) in bindings {
            if is_written(self, param) && !is_written(self, argument) {
                let (from, to) = (self.load(argument)?, self.slot_of(param.index()));
                self.add_move(from, to, self.problem.width(param.index()));
            }
        }
        for (param, slot, width) in waiting {
            let via = Allocation::register(PReg::new(param.bank(), self.claim(param.bank(), !0, NO_REG)?));
            self.add_move(Allocation::slot(slot as usize), via, width);
            let to = self.slot_of(param.index());
            self.add_move(via, to, self.problem.width(param.index()));
            self.slots.free(slot, width.units());
        }
        let tail = self.problem.insts_of(block).end as u32 - 1;
        arguments.iter().for_each(|&argument| self.retire_at(argument, tail));
        Some(())
    }

    /// Brings a value into any register.
    fn load(&mut self, value: Value) -> Option<Allocation> {
        Some(Allocation::register(PReg::new(value.bank(), self.bring_in(value, !0, 0)?)))
    }
}
