//! Judges an allocation, knowing nothing of how it was found.
//!
//! `constraints` checks each operand and each move on its own. Then every input is traced backwards from where it is
//! read: through moves, and through block parameters along every edge, it must lead to the definition of its value with
//! nothing else written there on the way. No claim is traced twice, and `history` finds the last write to a place
//! without visiting the code in between, so the work is near-linear even where many values are live in many blocks.

mod constraints;
mod history;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::history::{Definition, History, Source, Time};
use super::problem::{Problem, Value};
use super::solution::{Allocation, Solution};
use crate::flow::{BlockNumber, Cfg};
use crate::register::Units;

#[derive(Debug, PartialEq, Eq)]
pub struct Error {
    /// The instruction at or next to which the fault shows.
    pub inst: usize,
    pub place: Allocation,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The place is reserved, of another bank or outside the spill area.
    Unavailable,
    NeedsRegister,
    NotFixedRegister,
    NotTied,
    OutsideSubset,
    ResultsOverlap,
    /// A move is out of order, or follows the end of a block.
    MisplacedMove,
    /// On some path, the place doesn't hold the value that is read from it.
    WrongValue,
    /// On some path, a move or a call keeps only a part of the value.
    Truncated,
}

pub fn check(problem: &Problem, cfg: &Cfg, units: &Units, solution: &Solution) -> Result<(), Error> {
    constraints::check(problem, units, solution)?;
    let (history, reads) = History::record(problem, cfg, units, solution);
    let mut tracer =
        Tracer { problem, cfg, units, history, traced: FxHashSet::default(), pending: Vec::new() };
    for read in reads {
        let (value, place) = (problem.operands[read.operand].value, solution.allocations[read.operand]);
        let bytes = problem.width(value.index()).bytes;
        tracer.pending.push(Claim { place, half: None, value, bytes, block: read.block, time: read.time });
        while let Some(claim) = tracer.pending.pop() {
            tracer.trace(claim).map_err(|fault| Error { inst: read.inst, place, fault })?;
        }
    }
    Ok(())
}

/// Says that a place holds the low bytes of a value, just before some time in a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Claim {
    place: Allocation,
    /// The place holds a whole pair, and the value is in this half of it.
    half: Option<u8>,
    value: Value,
    bytes: u8,
    block: BlockNumber,
    time: Time,
}

struct Tracer<'a> {
    problem: &'a Problem,
    cfg: &'a Cfg,
    units: &'a Units,
    history: History<'a>,
    /// The claims that have been traced, or are being. Round a loop, a claim may rest on itself.
    traced: FxHashSet<Claim>,
    pending: Vec<Claim>,
}

impl Tracer<'_> {
    /// Refutes a claim, proves it, or replaces it by claims about earlier times.
    fn trace(&mut self, claim: Claim) -> Result<(), Fault> {
        let definition = self.history.definition(claim.value).ok_or(Fault::WrongValue)?;
        let span = self.history.span(claim.block);
        let Some(write) = self.history.last_write(claim.place, claim.bytes, span.start..claim.time) else {
            return self.trace_from_start(Claim { time: span.start, ..claim }, definition);
        };
        // What was written before the value was defined can only be its value from an earlier trip round a loop.
        let is_stale =
            definition.block == claim.block && (write.time + 1..claim.time).contains(&definition.time);
        // A value in a single register goes along when its pair is moved.
        let halves = write.place.as_register().map(|pair| [0, 1].map(|half| self.units.half(pair, half)));
        let half = halves
            .and_then(|it| it.iter().position(|half| half.map(Allocation::register) == Some(claim.place)));
        let claim = half.map_or(claim, |half| Claim {
            place: write.place,
            half: Some(half as u8),
            bytes: 2 * claim.bytes,
            ..claim
        });
        match write.source {
            _ if is_stale || write.place != claim.place => Err(Fault::WrongValue),
            Source::Result(_) if claim.half.is_some() => Err(Fault::WrongValue),
            Source::Result(value) if value == claim.value => Ok(()),
            Source::Result(_) | Source::Clobber => Err(Fault::WrongValue),
            Source::Copy { bytes, .. } if bytes < claim.bytes => Err(Fault::Truncated),
            Source::Copy { from, .. } => {
                let mut earlier = Claim { place: from, time: write.time, ..claim };
                if let Some((pair, half)) = from.as_register().zip(claim.half) {
                    let place =
                        Allocation::register(self.units.half(pair, half.into()).ok_or(Fault::WrongValue)?);
                    earlier = Claim { place, half: None, bytes: claim.bytes / 2, ..earlier };
                }
                self.pending.extend(self.traced.insert(earlier).then_some(earlier));
                Ok(())
            }
        }
    }

    /// Traces a claim about a place that its block has not written so far.
    fn trace_from_start(&mut self, claim: Claim, definition: Definition) -> Result<(), Fault> {
        if !self.traced.insert(claim) {
            return Ok(());
        }
        let is_defined_here = definition.block == claim.block;
        if is_defined_here && definition.param.is_none() || claim.block == BlockNumber(0) {
            return Err(Fault::WrongValue);
        }
        if !is_defined_here
            && let Some(block) =
                self.history.unchanged_since(claim.place, claim.bytes, claim.block, definition.block)
        {
            self.pending.push(Claim { block, time: self.history.span(block).end, ..claim });
            return Ok(());
        }
        for &block in self.cfg.predecessors(claim.block) {
            let value = match definition.param.filter(|_| is_defined_here) {
                Some(param) => self.problem.arguments_of(self.history.edge(block, claim.block))[param],
                None => claim.value,
            };
            let bytes = claim.bytes.min(self.problem.width(value.index()).bytes);
            self.pending.push(Claim { value, bytes, block, time: self.history.span(block).end, ..claim });
        }
        Ok(())
    }
}
