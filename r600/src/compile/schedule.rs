//! Cuts a block into clauses and groups, starting first whatever has the longest chain after it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use smallvec::{SmallVec, smallvec};

use super::code::{Action, Block, Code, Home, Op, Refusal, Var};
use super::machine::Machine;
use super::order::{Constraints, constraints, has_two_stages};
use super::pack::{Output, Packed, Packer, Piece, register};
use crate::isa::Unit;
use crate::listing::{
    CLAUSE_FETCHES, CLAUSE_SLOTS, Clause, Control, Destination, Fetch, Place, Register, Resource, Write,
};

/// Five instructions and two pairs of literals.
const GROUP_SLOTS: usize = 7;
const PRIVATE_MEMORY: Register = Register { number: 0, channel: 0 };

/// The clauses of each block, over the registers of the variables' homes. Nothing starts more than `reach`
/// operations early. `weights` says how much each variable crowds its channel.
pub fn schedule(
    machine: &Machine,
    code: &mut Code,
    weights: &[usize],
    reach: usize,
) -> Result<Vec<Vec<Control>>, Refusal> {
    let mut crowding = [code.private_words as usize * weights.iter().max().unwrap_or(&0), 0, 0, 0];
    for (home, weight) in code.homes.iter().zip(weights) {
        home.channel.into_iter().for_each(|channel| crowding[usize::from(channel)] += weight);
    }
    let Code { blocks, homes, symbols, .. } = code;
    let schedule_block = |block: &Block| {
        let constraints = constraints(machine, &block.ops);
        let scheduler = Scheduler {
            machine,
            homes,
            symbols,
            weights,
            crowding: &mut crowding,
            ops: &block.ops,
            reach,
            ready: (0..block.ops.len()).filter(|&op| constraints[op].waits_for == 0).collect(),
            constraints,
            halfway: None,
            previous: [None; 5],
            clause: Clause::default(),
            out: Vec::new(),
        };
        scheduler.run()
    };
    blocks.iter().map(schedule_block).collect()
}

struct Scheduler<'a> {
    machine: &'a Machine<'a>,
    homes: &'a mut [Home],
    symbols: &'a [String],
    weights: &'a [usize],
    crowding: &'a mut [usize; 4],
    ops: &'a [Op],
    reach: usize,
    constraints: Vec<Constraints>,
    ready: BTreeSet<usize>,
    /// The operation whose second stage has to be in the next group.
    halfway: Option<usize>,
    previous: [Option<Var>; 5],
    clause: Clause,
    out: Vec<Control>,
}

impl Scheduler<'_> {
    fn run(mut self) -> Result<Vec<Control>, Refusal> {
        while self.halfway.is_some() || !self.ready.is_empty() {
            let candidates = self.candidates();
            match candidates.first().filter(|_| self.halfway.is_none()).map(|&op| (op, self.ops[op].action)) {
                Some((_, Action::Fetch { .. })) => self.fetch_clause(&candidates),
                Some((op, Action::Write { opcode, kind, .. })) => {
                    self.end_clause();
                    let registers: SmallVec<[u32; 5]> =
                        self.ops[op].uses().map(|var| self.homes[var].register).collect();
                    let (data, index) = (registers[0], registers[registers.len() - 1]);
                    self.out.push(Control::Write(Write {
                        opcode,
                        kind,
                        data,
                        index,
                        ends_program: false,
                        is_marked: false,
                    }));
                    self.start(op);
                    self.finish(op);
                }
                _ if self.group().is_some() => {}
                _ if self.clause.groups.is_empty() => {
                    return Err(Refusal::new(
                        self.ops[candidates[0]].location,
                        "no group can read all of this instruction's sources",
                    ));
                }
                _ => self.end_clause(),
            }
        }
        self.end_clause();
        Ok(self.out)
    }

    /// The operations that may start, most urgent first.
    fn candidates(&self) -> Vec<usize> {
        let end = self.ready.first().map_or(0, |oldest| oldest + self.reach);
        let mut candidates: Vec<usize> = self.ready.range(..end).copied().collect();
        candidates.sort_by_key(|&op| {
            (Reverse(self.constraints[op].height), !matches!(self.ops[op].action, Action::Alu(_)))
        });
        candidates
    }

    fn start(&mut self, op: usize) {
        self.ready.remove(&op);
        let beside = std::mem::take(&mut self.constraints[op].beside);
        self.release(beside);
    }

    fn finish(&mut self, op: usize) {
        let after = std::mem::take(&mut self.constraints[op].after);
        self.release(after);
    }

    fn release(&mut self, ops: Vec<usize>) {
        for op in ops {
            self.constraints[op].waits_for -= 1;
            self.ready.extend((self.constraints[op].waits_for == 0).then_some(op));
        }
    }

    fn end_clause(&mut self) {
        self.previous = [None; 5];
        if !self.clause.groups.is_empty() {
            self.out.push(Control::Alu(std::mem::take(&mut self.clause)));
        }
    }

    /// X comes last among equals, because stores and local memory need it.
    fn channels(&self) -> [u8; 4] {
        let mut channels = [3, 2, 1, 0];
        channels.sort_by_key(|&channel| self.crowding[usize::from(channel)]);
        channels
    }

    /// Gives `var` a channel, unless it has one.
    fn settle(&mut self, var: Var, channel: u8) -> Register {
        if self.homes[var].channel.is_none() {
            self.homes[var].channel = Some(channel);
            self.crowding[usize::from(channel)] += self.weights[var] + 1;
        }
        register(self.homes, var)
    }

    fn fetch_clause(&mut self, candidates: &[usize]) {
        self.end_clause();
        let mut fetches = Vec::new();
        for &index in candidates {
            let op = &self.ops[index];
            if let (Action::Fetch { bytes, offset, resource }, Some(address)) = (op.action, op.uses().next())
                && fetches.len() < CLAUSE_FETCHES
            {
                let (address, result) =
                    (register(self.homes, address), self.settle(op.results[0], self.channels()[0]));
                let resource = Resource::Bytes(resource);
                fetches.push(Fetch { bytes, result, address, offset, resource, line: op.location });
                self.start(index);
                self.finish(index);
            }
        }
        self.out.push(Control::Fetch(fetches));
    }

    /// Adds a group to the clause, unless nothing fits in it.
    fn group(&mut self) -> Option<()> {
        let room = (CLAUSE_SLOTS - self.clause.slots()).checked_sub(GROUP_SLOTS)?;
        let resumed = self.halfway.take();
        let mut pieces: Vec<Piece> = resumed.map(|op| self.second_stage(&self.ops[op])).into_iter().collect();
        let mut packed = resumed.and_then(|_| self.pack(&pieces));
        let (mut finishing, mut refused) = (Vec::from_iter(resumed), Vec::new());
        let uses_address = resumed.is_some_and(|op| self.machine.unit(&self.ops[op]) == Unit::Indexed);
        while pieces.len() < 5
            && let Some(index) = self.candidates().into_iter().find(|op| !refused.contains(op))
        {
            refused.push(index);
            let op = &self.ops[index];
            let (unit, has_two_stages, before) =
                (self.machine.unit(op), has_two_stages(self.machine, op), pieces.len());
            let is_barred = unit == Unit::Barrier && before > 0 || unit == Unit::Indexed && uses_address;
            if is_barred || has_two_stages && room < GROUP_SLOTS {
                continue;
            }
            pieces.extend(self.first_stage(op));
            let Some(fuller) = (pieces.len() > before).then(|| self.pack(&pieces)).flatten() else {
                pieces.truncate(before);
                continue;
            };
            packed = Some(fuller);
            self.start(index);
            if has_two_stages {
                self.halfway = Some(index)
            } else {
                finishing.push(index)
            }
            if unit == Unit::Barrier {
                break;
            }
        }
        self.commit(packed?);
        finishing.into_iter().for_each(|op| self.finish(op));
        Some(())
    }

    fn pack(&self, pieces: &[Piece]) -> Option<Packed> {
        let Scheduler { machine, symbols, previous, .. } = *self;
        Packer {
            machine,
            homes: self.homes,
            symbols,
            windows: self.clause.windows,
            previous,
            channels: self.channels(),
        }
        .pack(pieces)
    }

    fn commit(&mut self, Packed { group, windows, results }: Packed) {
        results.into_iter().flatten().for_each(|(var, channel)| _ = self.settle(var, channel));
        self.previous = results.map(|result| result.map(|(var, _)| var));
        // A reduction forwards its result in PV.X, whichever channel it writes.
        if self.machine.isa[group.insts[0].opcode].unit == Unit::Reduction {
            self.previous[..4].sort_by_key(Option::is_none);
        }
        self.clause.windows = windows;
        self.clause.groups.push(group);
    }

    /// Nothing for what doesn't run in an ALU clause.
    fn first_stage(&mut self, op: &Op) -> SmallVec<[Piece; 4]> {
        let Action::Alu(opcode) = op.action else { return SmallVec::new() };
        let unit = self.machine.unit(op);
        let piece = |result, sources: &[_]| Piece {
            opcode,
            unit,
            result,
            sources: SmallVec::from_slice(sources),
            special: None,
            location: op.location,
        };
        let result = match (unit, op.results.first()) {
            (Unit::Reduction, Some(&var)) => {
                let home = self.settle(var, self.channels()[0]);
                let lane = |channel: u8| {
                    let masked = Output::Fixed(Destination::Masked(Register { channel, ..home }));
                    let sources = [0, 4].map(|first| op.sources[first + usize::from(channel)]);
                    piece(if channel == home.channel { Output::Var(var) } else { masked }, &sources)
                };
                return (0..4).map(lane).collect();
            }
            (Unit::Indexed, _) if let Some(number) = self.machine.private_word(op) => {
                let word = Register { number, ..PRIVATE_MEMORY };
                let access = self.transfer(op, Place::Register(word), Destination::Register(word));
                return smallvec![Piece { unit: Unit::AnySlot, ..access }];
            }
            (Unit::Indexed, _) => {
                let index = piece(Output::Fixed(Destination::Address), &op.sources[..1]);
                return smallvec![Piece { opcode: self.machine.set_address, ..index }];
            }
            (Unit::Local, Some(_)) => Output::Fixed(Destination::Queue),
            (_, Some(&var)) => Output::Var(var),
            (_, None) if self.machine.isa[opcode].is_predicate => Output::Fixed(Destination::ExecMask),
            (_, None) => Output::Fixed(Destination::None),
        };
        smallvec![piece(result, &op.sources)]
    }

    fn second_stage(&self, op: &Op) -> Piece {
        let from =
            if self.machine.unit(op) == Unit::Local { Place::Queue } else { Place::Indexed(PRIVATE_MEMORY) };
        self.transfer(op, from, Destination::Indexed(PRIVATE_MEMORY))
    }

    /// The move that gives `op` its result, or else writes its value.
    fn transfer(&self, op: &Op, from: Place, to: Destination) -> Piece {
        let (result, sources, special) = match op.results.first() {
            Some(&var) => (Output::Var(var), SmallVec::new(), Some(from)),
            None => (Output::Fixed(to), smallvec![op.sources[1]], None),
        };
        Piece {
            opcode: self.machine.mov,
            unit: Unit::Vector,
            result,
            sources,
            special,
            location: op.location,
        }
    }
}
