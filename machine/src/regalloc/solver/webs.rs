//! Joins values that are copied into one another, and are never live together, into webs.
//! A web is assigned one register and has one spill slot, so those copies vanish.

use super::liveness::{Liveness, Ranges};
use super::{Mask, NO_REG, Reg, highest_first, weight};
use crate::flow::Cfg;
use crate::pairs;
use crate::regalloc::problem::{Constraint, Problem, Width};

/// A copy on an edge may need a block of its own, and so a jump, which makes it dearer than another.
const EDGE_COPY_COST: f32 = 1.5;
/// What each edge adds to the weight of a parameter, as a share of an operand's. Most such copies are coalesced.
const PARAM_WEIGHT: f32 = 0.25;
/// Making a constant anew is cheaper than a reload, and needs no store.
const RECIPE_WEIGHT: f32 = 0.6;

#[derive(Default)]
pub struct Webs {
    /// For each value, the one that stands for its web.
    leaders: Vec<u32>,
    /// Each web is at its leader's index. The other entries have no ranges.
    pub list: Vec<Web>,
    /// The cost of each copy that coalescing would save, with its two values.
    copies: Vec<(f32, u32, u32)>,
    order: Vec<u64>,
}

pub struct Web {
    pub ranges: Ranges,
    pub weight: f32,
    /// The widest of its values.
    pub width: Width,
    /// The register in which it is best kept, or `NO_REG`.
    pub assigned: Reg,
    /// The registers that suit all of its operands, as far as any do.
    pub suitable: Mask,
    pub hint: Hint,
    /// Its one value is a constant that this makes. It has no slot, and joins no other web.
    pub recipe: Option<u32>,
}

/// The register that a web's fixed operands ask for most, and the weight of those operands.
#[derive(Clone, Copy)]
pub struct Hint {
    pub reg: Reg,
    pub weight: f32,
}

impl Webs {
    pub fn form(&mut self, problem: &Problem, cfg: &Cfg, liveness: &mut Liveness) {
        self.leaders.clear();
        self.leaders.extend(0..problem.widths.len() as u32);
        self.list.clear();
        let values = liveness.ranges.drain(..).zip(&liveness.weights).zip(&problem.widths);
        self.list.extend(values.map(|((ranges, &weight), &width)| Web {
            ranges,
            weight,
            width,
            assigned: NO_REG,
            suitable: if problem.has_pairs(width.bank) { pairs::of_kind(width.is_pair) } else { !0 },
            hint: Hint { reg: NO_REG, weight: 0.0 },
            recipe: None,
        }));
        for recipe in 0..problem.recipes.len() {
            let web = &mut self.list[problem.made_by(recipe).index()];
            (web.recipe, web.weight) = (Some(recipe as u32), RECIPE_WEIGHT * web.weight);
        }
        self.find_copies(problem, cfg);
        self.order.clear();
        self.order.extend(self.copies.iter().enumerate().map(|(index, copy)| highest_first(copy.0, index)));
        self.order.sort_unstable();
        for index in 0..self.order.len() {
            let (_, a, b) = self.copies[self.order[index] as u32 as usize];
            self.join(a, b);
        }
        for value in 0..self.leaders.len() {
            self.leaders[value] = self.find(value as u32);
        }
    }

    #[inline]
    pub fn leader(&self, value: usize) -> usize {
        self.leaders[value] as usize
    }

    #[inline]
    pub fn of(&self, value: usize) -> &Web {
        &self.list[self.leader(value)]
    }

    fn find_copies(&mut self, problem: &Problem, cfg: &Cfg) {
        self.copies.clear();
        if !problem.limits.is_empty() {
            for (at, operand) in problem.operands.iter().enumerate() {
                self.list[operand.value.index()].narrow(problem.limits.of(at));
            }
        }
        for block in cfg.blocks() {
            let weight = weight(problem, block);
            for operand in &problem.operands[problem.operands_in(block)] {
                let value = operand.value.index();
                match operand.constraint {
                    Constraint::Tied(input) => {
                        let input = problem.operands_of(operand.inst as usize)[usize::from(input)].value;
                        self.copies.push((weight, value as u32, input.index() as u32));
                    }
                    Constraint::Fixed(reg) => self.list[value].suggest(Hint { reg, weight }),
                    Constraint::Register | Constraint::RegisterOrSlot => {}
                }
            }
            if problem.passed_along(cfg.edges(block)).is_empty() {
                continue;
            }
            for (edge, &successor) in cfg.edges(block).zip(cfg.successors(block)) {
                for (param, argument) in problem.params_of(successor).iter().zip(problem.arguments_of(edge)) {
                    self.copies.push((
                        EDGE_COPY_COST * weight,
                        param.index() as u32,
                        argument.index() as u32,
                    ));
                    self.list[param.index()].weight += PARAM_WEIGHT * weight;
                }
            }
        }
    }

    fn find(&mut self, mut value: u32) -> u32 {
        while self.leaders[value as usize] != value {
            let grandparent = self.leaders[self.leaders[value as usize] as usize];
            self.leaders[value as usize] = grandparent;
            value = grandparent;
        }
        value
    }

    fn join(&mut self, a: u32, b: u32) {
        let (mut small, mut large) = (self.find(a) as usize, self.find(b) as usize);
        if self.list[small].ranges.len() > self.list[large].ranges.len() {
            std::mem::swap(&mut small, &mut large);
        }
        let Ok([from, into]) = self.list.get_disjoint_mut([small, large]) else { return };
        let place = |ranges: &Ranges, start: u32| ranges.partition_point(|range| range.1 <= start);
        let overlaps = |&(start, end): &(u32, u32)| {
            into.ranges.get(place(&into.ranges, start)).is_some_and(|it| it.0 < end)
        };
        if from.recipe.or(into.recipe).is_some() || from.ranges.iter().any(overlaps) {
            return;
        }
        for (start, end) in std::mem::take(&mut from.ranges) {
            let at = place(&into.ranges, start);
            if at > 0 && into.ranges[at - 1].1 == start {
                into.ranges[at - 1].1 = end;
            } else if into.ranges.get(at).is_some_and(|next| next.0 == end) {
                into.ranges[at].0 = start;
            } else {
                into.ranges.insert(at, (start, end));
            }
        }
        into.weight += from.weight;
        into.width = into.width.max(from.width);
        into.suggest(from.hint);
        into.narrow(from.suitable);
        self.leaders[small] = large as u32;
    }
}

impl Web {
    fn narrow(&mut self, limit: Mask) {
        if self.suitable & limit != 0 {
            self.suitable &= limit;
        }
    }

    fn suggest(&mut self, Hint { reg, weight }: Hint) {
        if reg == self.hint.reg {
            self.hint.weight += weight;
        } else if weight > self.hint.weight {
            self.hint = Hint { reg, weight };
        }
    }

    /// From its first position to past its last.
    pub fn hull(&self) -> (u32, u32) {
        (self.ranges.first().map_or(0, |range| range.0), self.ranges.last().map_or(0, |range| range.1))
    }
}
