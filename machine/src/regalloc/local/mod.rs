//! The register allocator for `-O0`. It walks the code once, and knows of each value only where it is last mentioned.
//!
//! A block with one predecessor starts with the registers that that one has left, and any other with none. A *region* is a
//! block and those that follow it as long as each has its one predecessor in the region. A value that outlives its region is
//! in its slot by the end of its block, and a parameter always is. It knows nothing of pairs.
//!
//! `instruction` gives the operands their registers, and `edges` sees to the ends of blocks. `homes` lets parameters share
//! slots, and `slots` shares the spill area.

mod edges;
mod homes;
mod instruction;
mod slots;

use self::edges::Exits;
use self::homes::Homes;
use self::slots::Slots;
use super::problem::{InstEntry, NO_CLOBBERS, Problem, Value, Width};
use super::solution::{Allocation, Move, Point, Solution};
use crate::flow::{BlockNumber, Cfg};
use crate::refill;
use crate::register::{BankId, MAX_BANKS, Mask, PReg, bit, members};

const NO_REG: u8 = u8::MAX;

#[derive(Default)]
pub struct LocalSolver {
    values: Vec<State>,
    homes: Homes,
    slots: Slots,
    exits: Exits,
    banks: Vec<Registers>,
}

#[derive(Clone, Copy)]
struct State {
    /// The last instruction, in the order of the blocks, that names it or passes it on.
    last: u32,
    last_block: BlockNumber,
    /// Of a parameter: the one whose slot it has, which may be itself. Of any other value: `Value::NONE`.
    home: Value,
    /// The last block that has passed an argument to its slot, counted from 1.
    written_by: u32,
    slot: Option<u32>,
    /// Its slot serves only within the region that defines it.
    is_local: bool,
    place: u8,
    /// The register that some instruction wants it in.
    hint: u8,
}

/// What the registers of one bank hold. A value is in at most one.
#[derive(Clone)]
struct Registers {
    occupied: Mask,
    /// The occupied ones whose values aren't in their slots.
    dirty: Mask,
    /// The ones that were filled or read since all were, which are the last to be emptied.
    recent: Mask,
    holders: [u32; Mask::BITS as usize],
}

struct Walk<'a> {
    problem: &'a Problem,
    cfg: &'a Cfg,
    values: &'a mut [State],
    slots: &'a mut Slots,
    exits: &'a mut Exits,
    banks: &'a mut [Registers; MAX_BANKS],
    /// A bit for each bank that has values.
    used_banks: Mask,
    solution: &'a mut Solution,
    /// Where the next move goes.
    point: Point,
    /// The end of the current region.
    end: u32,
}

impl LocalSolver {
    /// Gives nothing if some instruction needs more registers than there are. An edge that passes arguments must leave a
    /// block that only jumps at its end, and the successors of a branch that defines values must have no other way in.
    pub fn solve(&mut self, problem: &Problem, cfg: &Cfg, solution: &mut Solution) -> Option<()> {
        solution.moves.clear();
        solution.moves.reserve(problem.insts.len());
        refill(&mut solution.allocations, problem.operands.len(), Allocation::NONE);
        self.survey(problem, cfg);
        self.homes.share(problem, cfg, &mut self.values);
        self.slots.start_function(cfg);
        self.exits.clear();
        self.banks.resize(
            MAX_BANKS,
            Registers { occupied: 0, dirty: 0, recent: 0, holders: [0; Mask::BITS as usize] },
        );
        self.banks.iter_mut().for_each(|bank| (bank.occupied, bank.dirty, bank.recent) = (0, 0, 0));
        let mut walk = Walk {
            problem,
            cfg,
            values: &mut self.values,
            slots: &mut self.slots,
            exits: &mut self.exits,
            banks: self.banks.first_chunk_mut()?,
            used_banks: problem.banks().fold(0, |all, bank| all | 1 << bank.0),
            solution,
            point: Point::start_of(0),
            end: 0,
        };
        cfg.blocks().try_for_each(|block| walk.block(block))?;
        solution.spill_units = self.slots.size();
        Some(())
    }

    fn survey(&mut self, problem: &Problem, cfg: &Cfg) {
        let unseen = State {
            last: 0,
            last_block: BlockNumber(0),
            home: Value::NONE,
            written_by: 0,
            slot: None,
            is_local: false,
            place: NO_REG,
            hint: NO_REG,
        };
        refill(&mut self.values, problem.widths.len(), unseen);
        self.homes.start_function(problem.widths.len());
        let (values, homes) = (&mut self.values[..], &mut self.homes);
        for block in cfg.blocks() {
            for &param in problem.params_of(block) {
                (values[param.index()].home, values[param.index()].last_block) = (param, block);
            }
            let mut mention = |value: Value, inst: u32, fixed: Option<u8>| {
                let state = &mut values[value.index()];
                if state.home != Value::NONE && state.last_block != block {
                    homes.note_read(value, block);
                }
                (state.last, state.last_block, state.hint) = (inst, block, fixed.unwrap_or(state.hint));
            };
            for operand in &problem.operands[problem.operands_in(block)] {
                mention(operand.value, operand.inst, operand.fixed());
            }
            let tail = problem.insts_of(block).end as u32 - 1;
            problem.passed_along(cfg.edges(block)).iter().for_each(|&argument| mention(argument, tail, None));
        }
    }
}

impl Walk<'_> {
    fn block(&mut self, block: BlockNumber) -> Option<()> {
        let (problem, insts) = (self.problem, self.problem.insts_of(block));
        self.enter(block);
        for (inst, entry) in insts.clone().zip(&problem.insts[insts.clone()]) {
            self.point = Point::before(inst);
            if inst + 1 == insts.end {
                self.leave(block)?;
            }
            self.any_instruction(entry, inst as u32)?;
        }
        self.note_exit(block);
        self.slots.end_block(block);
        Some(())
    }

    #[inline(always)]
    fn any_instruction(&mut self, entry: &InstEntry, inst: u32) -> Option<()> {
        if entry.is_plain && entry.banks.is_power_of_two() && self.problem.limits.is_empty() {
            return self.plain_instruction(BankId(entry.banks.trailing_zeros() as u8), entry, inst);
        }
        let banks = if entry.clobbers == NO_CLOBBERS { entry.banks.into() } else { self.used_banks };
        members(banks).try_for_each(|bank| self.instruction(BankId(bank), entry, inst))
    }

    #[inline]
    fn registers(&mut self, bank: BankId) -> &mut Registers {
        &mut self.banks[bank.index() % MAX_BANKS]
    }

    #[inline]
    fn holder(&self, bank: BankId, reg: u8) -> usize {
        self.banks[bank.index() % MAX_BANKS].holders[usize::from(reg) % Mask::BITS as usize] as usize
    }

    #[inline]
    fn occupy(&mut self, value: Value, reg: u8, is_dirty: bool) {
        self.values[value.index()].place = reg;
        let registers = self.registers(value.bank());
        registers.holders[usize::from(reg) % Mask::BITS as usize] = value.index() as u32;
        registers.occupied |= 1 << reg;
        registers.recent |= 1 << reg;
        registers.dirty |= Mask::from(is_dirty) << reg;
    }

    /// Empties registers, whatever is lost by that.
    #[inline]
    fn release(&mut self, bank: BankId, mask: Mask) {
        for reg in members(self.registers(bank).occupied & mask) {
            self.values[self.holder(bank, reg)].place = NO_REG;
        }
        let registers = self.registers(bank);
        (registers.occupied, registers.dirty) = (registers.occupied & !mask, registers.dirty & !mask);
    }

    /// Empties registers, and keeps their values in their slots.
    #[inline]
    fn evict(&mut self, bank: BankId, mask: Mask) {
        members(self.registers(bank).dirty & mask).for_each(|reg| self.store(bank, reg));
        self.release(bank, mask);
    }

    /// Frees what a value has after its last mention. One of another region keeps its slot, for a loop to come back to.
    #[inline(always)]
    fn retire(&mut self, value: Value) {
        let state = &mut self.values[value.index()];
        let kept = !bit(std::mem::replace(&mut state.place, NO_REG));
        if let Some(slot) = state.slot.take_if(|_| state.is_local) {
            self.slots.free(slot, self.problem.width(value.index()).units());
        }
        let registers = self.registers(value.bank());
        (registers.occupied, registers.dirty) = (registers.occupied & kept, registers.dirty & kept);
    }

    fn store(&mut self, bank: BankId, reg: u8) {
        let value = self.holder(bank, reg);
        let slot = self.slot_of(value);
        self.add_move(Allocation::register(PReg::new(bank, reg)), slot, self.problem.width(value));
        self.registers(bank).dirty &= !(1 << reg);
    }

    #[inline]
    fn slot_of(&mut self, value: usize) -> Allocation {
        let home = self.values[value].home;
        let owner = if home == Value::NONE { value } else { home.index() };
        let State { slot, is_local, last_block, .. } = &mut self.values[owner];
        let slot = *slot.get_or_insert_with(|| {
            let units = self.problem.width(value).units();
            if *is_local { self.slots.take(units) } else { self.slots.take_until(units, *last_block) }
        });
        Allocation::slot(slot as usize)
    }

    #[inline]
    fn add_move(&mut self, from: Allocation, to: Allocation, width: Width) {
        self.solution.moves.push(Move { point: self.point, from, to, width });
    }
}
