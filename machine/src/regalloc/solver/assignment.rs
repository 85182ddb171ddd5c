//! Assigns registers to webs, in order of priority. No two webs that are live together get the same one, and a web that
//! finds none free, or isn't worth one, stays unassigned.
//!
//! A web that crosses calls may still get a caller-saved register, if spilling it around them is cheap.

use super::occupancy::Occupancy;
use super::partners::Partners;
use super::webs::{Web, Webs};
use super::{Bank, Mask, NO_REG, Reg, bit, first, highest_first};

/// What it costs to keep a value in a caller-saved register over a call: a reload, often a store, and more at joins.
const CALL_COST: f32 = 2.5;
/// What the first use of a callee-saved register costs, in the prologue and the epilogue.
const SAVE_COST: f32 = 0.8;

/// Other webs avoid the hinted register of a web that lives for at most this many positions. Holding a register back for
/// longer would cost more than the one copy that the hint saves.
const MAX_HINTED_LENGTH: u32 = 128;

/// Added to the length of every web for its priority, so that very short webs don't outrank much heavier ones.
const LENGTH_BIAS: f32 = 16.0;
/// A web counts as no longer than this. The state of a large interpreter would otherwise lose to the locals of its cases.
const MAX_LENGTH: u32 = 2048;

/// Bounds the weight of a call, so that a sum of them keeps the small terms that follow a deep nest of loops.
const MAX_CALL_WEIGHT: f64 = 1e9;

#[derive(Default)]
pub struct Assignment {
    /// Where each register is assigned to some web.
    pub taken: Occupancy,
    /// Where instructions other than calls insist on a register or overwrite it, or it is a web's hint.
    demanded: Occupancy,
    /// For each instruction, the weight of the calls before it.
    calls_before: Vec<f64>,
    /// The callee-saved registers that are assigned to some web.
    pub callee_saved: Mask,
    order: Vec<u64>,
    partners: Partners,
}

impl Assignment {
    pub fn clear(&mut self) {
        self.taken.reset(0);
        self.calls_before.clear();
        self.callee_saved = 0;
    }

    pub fn choose(&mut self, bank: Bank, webs: &mut Webs) {
        self.clear();
        self.survey(bank);
        self.order.clear();
        for (index, web) in webs.list.iter().enumerate() {
            if web.width.bank != bank.id || web.ranges.is_empty() {
                continue;
            }
            self.order.push(highest_first(priority(web), index));
            if web.hint.reg != NO_REG
                && let (start, end) = web.hull()
                && end - start <= MAX_HINTED_LENGTH
                && self.calls_in((start, end)) == 0.0
            {
                self.demanded.take((start, end), bank.span(web.hint.reg));
            }
        }
        self.order.sort_unstable();
        self.partners.find(bank, webs);
        for index in 0..self.order.len() {
            let index = self.order[index] as u32 as usize;
            let best = self.best(bank, webs, index);
            let web = &mut webs.list[index];
            web.assigned = best.unwrap_or(NO_REG);
            if web.assigned != NO_REG {
                let span = bank.span(web.assigned);
                web.ranges.iter().for_each(|&range| self.taken.take(range, span));
                self.callee_saved |= span & !bank.caller_saved;
            }
        }
    }

    pub fn was_made(&self) -> bool {
        !self.calls_before.is_empty()
    }

    /// The weight of the calls that a value live in this range outlasts.
    #[inline]
    pub fn calls_in(&self, (start, end): (u32, u32)) -> f32 {
        let (from, to) = (start.div_ceil(2) as usize, end as usize / 2);
        if from < to && self.was_made() {
            (self.calls_before[to] - self.calls_before[from]) as f32
        } else {
            0.0
        }
    }

    /// Finds the calls, and the registers that other instructions demand.
    fn survey(&mut self, bank: Bank) {
        self.taken.reset(2 * bank.problem.insts.len());
        self.demanded.reset(2 * bank.problem.insts.len());
        let mut calls = 0.0;
        for block in bank.blocks() {
            let weight = f64::from(bank.weight(block)).min(MAX_CALL_WEIGHT);
            for inst in bank.insts(block) {
                self.calls_before.push(calls);
                if bank.problem.insts[inst].is_plain {
                    continue;
                }
                let fixed = bank.operands(inst).filter_map(|(_, operand)| operand.fixed());
                let demanded = fixed.fold(bank.clobbers(inst), |mask, reg| mask | bank.span(reg));
                if bank.clobbers(inst) != 0 && bank.caller_saved & !demanded == 0 {
                    calls += weight;
                } else if demanded != 0 && inst > 0 {
                    self.demanded.take((2 * inst as u32, 2 * inst as u32 + 1), demanded);
                }
            }
        }
        self.calls_before.push(calls);
    }

    #[inline]
    fn free_for(&self, bank: Bank, web: &Web) -> Option<Mask> {
        web.ranges.iter().try_fold(bank.available & web.suitable, |free, &range| {
            Some(self.taken.free_in(range, free)).filter(|&free| free != 0)
        })
    }

    /// Of some free registers, one that makes a copy to or from the half of a pair needless, or may yet do so.
    fn beside_partners(
        &self,
        bank: Bank,
        webs: &Webs,
        index: usize,
        free: Mask,
        undemanded: Mask,
    ) -> Option<Reg> {
        let [assigned, hinted] = self.partners.wanted(webs, index);
        let room = |partner: &Web| match partner.assigned {
            NO_REG => self.free_for(bank, partner).unwrap_or(0),
            _ => 0,
        };
        let lined_up =
            self.partners.lined_up(webs, index, room).map(|it| it & undemanded).filter(|&it| it != 0);
        let open = lined_up.reduce(|all, it| if all & it == 0 { all } else { all & it }).unwrap_or(0);
        [assigned & open, assigned, hinted, open].into_iter().find_map(|mask| first(mask & free))
    }

    fn best(&self, bank: Bank, webs: &Webs, index: usize) -> Option<Reg> {
        let web = &webs.list[index];
        let free = self.free_for(bank, web)?;
        let calls: f32 = web.ranges.iter().map(|&range| self.calls_in(range)).sum();
        let free = if calls == 0.0 { free } else { free & !bank.too_narrow(web.width) };
        let undemanded = || web.ranges.iter().fold(free, |free, &range| self.demanded.free_in(range, free));
        let among = |mask: Mask| {
            if free & mask & bit(web.hint.reg) != 0 {
                return Some(web.hint.reg);
            }
            if bank.has_pairs
                && let Some(reg) = self.beside_partners(bank, webs, index, free & mask, undemanded() & mask)
            {
                return Some(reg);
            }
            first(undemanded() & mask).or(first(free & mask))
        };
        let fresh = || among(!bank.caller_saved).filter(|_| web.weight > SAVE_COST);
        let caller_saved = || among(bank.caller_saved).filter(|_| CALL_COST * calls < web.weight);
        if calls == 0.0 {
            caller_saved().or_else(|| among(self.callee_saved)).or_else(fresh)
        } else {
            among(self.callee_saved).or_else(fresh).or_else(caller_saved)
        }
    }
}

/// Heavy webs go first, and of two as heavy the shorter, which leaves more room for others.
fn priority(web: &Web) -> f32 {
    let length: u32 = web.ranges.iter().map(|range| range.1 - range.0).sum();
    (web.weight + web.hint.weight) / (length.min(MAX_LENGTH) as f32 + LENGTH_BIAS).sqrt()
}
