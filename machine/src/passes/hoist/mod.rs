//! Moves what a loop computes alike in every trip to a block before the loop. The IR has been through this already, so these
//! are mostly the constants and addresses that instruction selection makes in each block that needs them.
//!
//! Equal instructions become one *invariant*. Each takes up a register for the whole loop, so only the busiest move.

mod preheaders;
mod unfold;

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use self::preheaders::{Preheaders, tail};
use self::unfold::{Unfolded, unfolded};
use super::aliases;
use super::insertions::{Insertions, Place, is_state_read, take};
use crate::flow::Flow;
use crate::mir::{BlockId, Function, Inst, LocalSymbol, Opcode, Operand, VReg};
use crate::target::{InstInfo, TargetMachine};

/// An invariant moves if it then runs this many times less often.
const GAIN: f32 = 2.0;
/// The same in a loop that makes calls, where it takes a register that has to be saved. It is twice this for one that
/// would be spilled, and then cost as much to reload as it does to make.
const GAIN_OVER_CALLS: f32 = 6.0;

#[derive(Default)]
pub struct Hoister {
    preheaders: Preheaders,
    /// By register.
    sources: Vec<Source>,
    /// Each comes after those that it reads.
    invariants: Vec<Invariant>,
    by_hash: FxHashMap<u64, u32>,
    instances: Vec<Instance>,
    folded: Vec<FoldedLoad>,
    ranking: Vec<u32>,
    insertions: Insertions,
}

/// Where a register gets its value.
#[derive(Clone, Copy)]
struct Source {
    /// The position of the first block that has it at the end, or 0 if that is in no loop.
    position: u32,
    instance: u32,
}

/// An instruction that computes an invariant.
struct Instance {
    at: usize,
    invariant: usize,
    frequency: f32,
    /// Some reader of its result would gain if that were in a register already. Otherwise it stays.
    is_wanted: bool,
}

/// An instance that is a part of another instruction for now, and is in no block.
struct FoldedLoad {
    instance: usize,
    /// That instruction, and what takes its place if the load moves.
    at: usize,
    reader: Inst,
}

const NONE: u32 = u32::MAX;

struct Invariant {
    /// The first instruction that computes it, and that one's result.
    at: usize,
    result: VReg,
    destination: BlockId,
    /// The outermost loop that it leaves makes calls.
    crosses_calls: bool,
    /// How often the instances that are wanted run where they are.
    frequency: f32,
    /// It depends on nothing that varies.
    is_constant: bool,
    /// It takes more than one instruction.
    is_compound: bool,
    /// The allocator can make it anywhere.
    has_recipe: bool,
    moves: bool,
}

impl Hoister {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        if flow.order.iter().all(|&block| flow[block].loop_size == 0) {
            return;
        }
        self.preheaders.find(machine, function, flow);
        crate::refill(&mut self.sources, function.classes.len(), Source { position: 0, instance: NONE });
        self.invariants.clear();
        self.instances.clear();
        self.by_hash = FxHashMap::default();
        for &block in flow.order.iter().filter(|&&block| flow[block].header.is_some()) {
            self.find_invariants(machine, function, flow, block);
        }
        self.choose(machine, function, flow);
        self.unfold_chosen(function);
        self.move_chosen(function, flow);
    }

    fn find_invariants(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &Flow,
        block: BlockId,
    ) {
        let varying = Source { position: flow[block].position, instance: NONE };
        function.params_of(block).iter().for_each(|param| self.sources[param.index()] = varying);
        for at in function[block].insts.range() {
            let inst = function.insts[at];
            let info = machine.info(&inst);
            if inst.opcode == Opcode::Removed
                || info.is_some_and(|info| info.movable || info.only_loads)
                    && self.add_invariant(machine, function, flow, block, at).is_some()
            {
                continue;
            }
            if info.is_some_and(|info| !info.pure) && !flow[block].calls && !flow[block].cold {
                self.add_folded_load(machine, function, flow, block, at);
            }
            let mut is_first = true;
            for operand in function.operands_of(&inst) {
                if let Some(vreg) = operand.defined() {
                    self.sources[vreg.index()] = varying;
                } else if let Some(vreg) = operand.used() {
                    if let Some(instance) =
                        self.instances.get_mut(self.sources[vreg.index()].instance as usize)
                    {
                        let invariant = &mut self.invariants[instance.invariant];
                        let gains =
                            invariant.is_compound || info.is_some_and(|info| reads_in_place(info, is_first));
                        if gains && !std::mem::replace(&mut instance.is_wanted, true) {
                            invariant.frequency += instance.frequency;
                        }
                    }
                    is_first = false;
                }
            }
        }
    }

    fn add_folded_load(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &Flow,
        block: BlockId,
        at: usize,
    ) {
        let Some(Unfolded { load, reader }) = unfolded(machine, function, function.insts[at]) else { return };
        self.sources.push(Source { position: 0, instance: NONE });
        function.insts.push(load);
        if self.add_invariant(machine, function, flow, block, function.insts.len() - 1).is_none() {
            function.insts.pop();
            return;
        }
        let index = self.instances.len() - 1;
        let instance = &mut self.instances[index];
        instance.is_wanted = true;
        self.invariants[instance.invariant].frequency += instance.frequency;
        self.folded.push(FoldedLoad { instance: index, at, reader });
    }

    fn unfold_chosen(&mut self, function: &mut Function) {
        for FoldedLoad { instance, at, reader } in self.folded.drain(..) {
            let instance = &mut self.instances[instance];
            instance.is_wanted = self.invariants[instance.invariant].moves;
            if instance.is_wanted {
                function.insts[at] = reader;
            } else {
                function.insts[instance.at].opcode = Opcode::Removed;
            }
        }
    }

    /// Gives nothing if the instruction has to stay.
    #[inline]
    fn add_invariant(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        flow: &Flow,
        block: BlockId,
        at: usize,
    ) -> Option<()> {
        let inst = &function.insts[at];
        let (info, operands) = (machine.info(inst)?, function.operands_of(inst));
        let inputs = || operands.iter().filter_map(|operand| operand.used());
        let earliest = inputs().map(|vreg| self.sources[vreg.index()].position).max().unwrap_or(0);
        if earliest >= flow[flow[block].header?].position {
            return None;
        }
        let result = machine.lone_result(operands)?;
        let is_constant = inputs().all(|vreg| match self.invariant_of(vreg) {
            Some(invariant) => invariant.is_constant,
            None => function.entry_values.iter().any(|&(_, value)| value == vreg),
        });
        if info.only_loads && !(is_constant && operands.iter().any(|it| names_constant(function, it)))
            || is_state_read(
                machine,
                info.writes_states,
                function.insts.get(at + 1..function[block].insts.end as usize).unwrap_or_default(),
            )
        {
            return None;
        }
        let accepts = |to: BlockId| {
            flow[to].position >= earliest
                && !is_state_read(machine, info.writes_states, tail(function, flow, to))
        };
        let (destination, crosses_calls) = self.preheaders.destination(flow, block, accepts)?;
        let is_compound = inputs().any(|vreg| self.invariant_of(vreg).is_some());

        let mut hasher = FxHasher::default();
        (destination, if let Opcode::Target(id) = inst.opcode { id.index() } else { 0 }).hash(&mut hasher);
        self.inputs(function, inst).for_each(|operand| operand.hash(&mut hasher));
        let mut index = *self.by_hash.entry(hasher.finish()).or_insert(self.invariants.len() as u32);
        let is_equal = |known: &Invariant| {
            let first = &function.insts[known.at];
            (known.destination, first.opcode) == (destination, inst.opcode)
                && self.inputs(function, first).eq(self.inputs(function, inst))
        };
        if !self.invariants.get(index as usize).is_some_and(is_equal) {
            index = self.invariants.len() as u32;
            let is_in_frame = operands.iter().any(|it| matches!(it, Operand::Slot(_)));
            let has_recipe =
                inputs().next().is_none() && !is_in_frame && info.writes_states == 0 && !info.limited;
            let (frequency, moves) = Default::default();
            self.invariants.push(Invariant {
                at,
                result,
                destination,
                crosses_calls,
                frequency,
                is_constant,
                is_compound,
                has_recipe,
                moves,
            });
        }
        self.sources[result.index()] =
            Source { position: flow[destination].position, instance: self.instances.len() as u32 };
        let frequency = if flow[block].cold { 0.0 } else { flow[block].frequency };
        self.instances.push(Instance { at, invariant: index as usize, frequency, is_wanted: false });
        Some(())
    }

    fn invariant_of(&self, vreg: VReg) -> Option<&Invariant> {
        Some(&self.invariants[self.instances.get(self.sources[vreg.index()].instance as usize)?.invariant])
    }

    /// The operands after the result, with one name for each invariant.
    fn inputs(&self, function: &Function, inst: &Inst) -> impl Iterator<Item = Operand> {
        function.operands_of(inst)[1..].iter().map(|&operand| {
            operand
                .used()
                .and_then(|vreg| self.invariant_of(vreg))
                .map_or(operand, |it| Operand::Use(it.result))
        })
    }

    /// Takes the busiest invariants for each preheader and bank, up to half of the registers that they could have.
    fn choose(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow) {
        let invariants = &mut self.invariants;
        let gains = |it: &Invariant| {
            let ratio = match (it.crosses_calls, it.has_recipe || it.is_compound) {
                (true, true) => GAIN_OVER_CALLS,
                (true, false) => 2.0 * GAIN_OVER_CALLS,
                _ => GAIN,
            };
            it.frequency * (if it.is_compound { 2.0 } else { 1.0 }) > ratio * flow[it.destination].frequency
        };
        let group = |it: &Invariant| (it.destination, machine.bank(function.classes[it.result.index()]).0);
        self.ranking.clear();
        self.ranking.extend((0..invariants.len() as u32).filter(|&index| gains(&invariants[index as usize])));
        self.ranking.sort_by(|&a, &b| {
            let (a, b) = (&invariants[a as usize], &invariants[b as usize]);
            group(a).cmp(&group(b)).then(b.frequency.total_cmp(&a.frequency))
        });
        let (mut current, mut room) = (None, 0);
        for &index in &self.ranking {
            let invariant = &mut invariants[index as usize];
            if current.replace(group(invariant)) != current {
                let bank = machine.bank(function.classes[invariant.result.index()]);
                let mut usable = machine.allocatable - function.reserved;
                if invariant.crosses_calls {
                    usable = usable - machine.call_clobbers[0];
                }
                room = usable.mask(bank).count_ones() / 2;
            }
            invariant.moves = room > 0;
            room = room.saturating_sub(1);
        }
    }

    /// What the chosen ones are made of goes with them.
    fn move_chosen(&mut self, function: &mut Function, flow: &Flow) {
        if !self.invariants.iter().any(|it| it.moves) {
            return;
        }
        for index in (0..self.instances.len()).rev() {
            let Instance { at, invariant, is_wanted, .. } = self.instances[index];
            if is_wanted && self.invariants[invariant].moves {
                for vreg in function.operands_of(&function.insts[at]).iter().filter_map(|it| it.used()) {
                    if let Some(part) = self.instances.get_mut(self.sources[vreg.index()].instance as usize) {
                        (part.is_wanted, self.invariants[part.invariant].moves) = (true, true);
                    }
                }
            }
        }
        // The first instance to move stands for the others. It comes after the first of each that it reads.
        let mut moved: Vec<Option<VReg>> = vec![None; self.invariants.len()];
        for instance in self.instances.iter().filter(|it| it.is_wanted && self.invariants[it.invariant].moves)
        {
            let (inst, invariant) =
                (take(&mut function.insts[instance.at]), &self.invariants[instance.invariant]);
            let Operand::Def(result) = function.operands_of(&inst)[0] else {
                unreachable!("it has a result")
            };
            if let Some(first) = moved[instance.invariant] {
                function.alias(result, first);
                continue;
            }
            moved[instance.invariant] = Some(result);
            // It no longer belongs to one line of the source.
            self.insertions.add(invariant.destination, Inst { location: 0, ..inst });
            function.remade.extend(invariant.has_recipe.then_some((invariant.destination, result)));
        }
        if moved.iter().flatten().count() < self.instances.iter().filter(|it| it.is_wanted).count() {
            aliases::resolve(function);
        }
        self.insertions.apply(function, flow, Place::BeforeTail);
    }
}

/// An input that goes to a call, or is overwritten, would have to be copied, which is no better than making it.
fn reads_in_place(info: &InstInfo, is_first: bool) -> bool {
    let is_overwritten = is_first && info.overwrites_first && info.facts.swap.is_none();
    !info.calls && !is_overwritten
}

fn names_constant(function: &Function, operand: &Operand) -> bool {
    let Operand::Symbol { symbol, .. } = *operand else { return false };
    matches!(function.local_symbol(symbol), Some(LocalSymbol::Constant { .. } | LocalSymbol::Bytes { .. }))
}
