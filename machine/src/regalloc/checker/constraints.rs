//! Checks that each operand and each move is somewhere that it may be, whatever is held there.

use super::{Error, Fault};
use crate::regalloc::problem::{Constraint, Problem, Width};
use crate::regalloc::solution::{Allocation, Point, Solution};
use crate::register::{PReg, RegSet, Units};

pub fn check(problem: &Problem, units: &Units, solution: &Solution) -> Result<(), Error> {
    for inst in 0..problem.insts.len() {
        let places = &solution.allocations[problem.insts[inst].operands.range()];
        for (at, &place) in places.iter().enumerate() {
            if let Some(fault) = operand_fault(problem, units, solution, inst, at) {
                return Err(Error { inst, place, fault });
            }
        }
    }
    check_moves(problem, units, solution)
}

/// A pair is a register that others lie inside.
fn is_of_kind(problem: &Problem, units: &Units, preg: PReg, width: Width) -> bool {
    !problem.has_pairs(preg.bank()) || width.is_pair == units.half(preg, 0).is_some()
}

fn operand_fault(
    problem: &Problem,
    units: &Units,
    solution: &Solution,
    inst: usize,
    at: usize,
) -> Option<Fault> {
    let operands = problem.operands_of(inst);
    let places = &solution.allocations[problem.insts[inst].operands.range()];
    let (operand, place) = (operands[at], places[at]);
    let Some(preg) = place.as_register() else {
        let is_first_slot = places[..at].iter().all(|other| other.as_register().is_some());
        if operand.constraint != Constraint::RegisterOrSlot || !is_first_slot {
            return Some(Fault::NeedsRegister);
        }
        return (!is_slot(solution, place, problem.width(operand.value.index())))
            .then_some(Fault::Unavailable);
    };
    let overlaps = |other: usize| {
        !operands[other].is_use() && places[other].as_register().is_some_and(|it| units.overlap(it, preg))
    };
    match operand.constraint {
        _ if preg.bank() != operand.value.bank() => Some(Fault::Unavailable),
        _ if !is_of_kind(problem, units, preg, problem.width(operand.value.index())) => {
            Some(Fault::Unavailable)
        }
        _ if !operand.is_use() && (0..at).any(overlaps) => Some(Fault::ResultsOverlap),
        _ if !operand.is_use() && problem.clobbers_of(inst).is_some_and(|it| it.contains(preg)) => {
            Some(Fault::ResultsOverlap)
        }
        Constraint::Fixed(number) => (preg.number() != number).then_some(Fault::NotFixedRegister),
        Constraint::Tied(input) if places[usize::from(input)] != place => Some(Fault::NotTied),
        _ if !problem.available.contains(preg) => Some(Fault::Unavailable),
        _ => (problem.limits.of(problem.first_operand(inst) + at) & preg.bit() == 0)
            .then_some(Fault::OutsideSubset),
    }
}

fn check_moves(problem: &Problem, units: &Units, solution: &Solution) -> Result<(), Error> {
    let fixed = problem.operands.iter().filter_map(|it| Some(PReg::new(it.value.bank(), it.fixed()?)));
    let usable = problem.available | fixed.collect::<RegSet>();
    let mut previous = Point::start_of(0);
    for step in &solution.moves {
        let inst = step.point.inst() as usize;
        let block = problem.blocks.get(problem.blocks.partition_point(|it| it.insts.range().end <= inst));
        let is_inside = block.is_some_and(|block| step.point <= Point::before(block.insts.range().end - 1));
        let exists = |place: Allocation| match place.as_register() {
            Some(preg) => usable.contains(preg) && is_of_kind(problem, units, preg, step.width),
            None => is_slot(solution, place, step.width) || place == step.from && place.as_recipe().is_some(),
        };
        let fault = match (step.from.as_register(), step.to.as_register()) {
            _ if !is_inside || step.point < std::mem::replace(&mut previous, step.point) => {
                Fault::MisplacedMove
            }
            (None, None) => Fault::NeedsRegister,
            (Some(from), Some(to)) if from.bank() != to.bank() => Fault::Unavailable,
            _ if !exists(step.from) || !exists(step.to) => Fault::Unavailable,
            _ => continue,
        };
        return Err(Error { inst, place: step.to, fault });
    }
    Ok(())
}

fn is_slot(solution: &Solution, place: Allocation, width: Width) -> bool {
    place.as_slot().is_some_and(|offset| offset + width.units() <= solution.spill_units)
}
