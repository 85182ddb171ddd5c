//! Gives the stack slots their places in private memory, except for those that can be variables.
//!
//! Unoptimised code keeps every value in a slot. If all accesses of a small slot are at known addresses, each of its
//! words becomes a variable in SSA form. It then takes no register while it is dead, and a result that is stored
//! but never read is seen to be unused.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{BlockId, Code, ID_REGISTERS, Input, Op, Refusal, Var};
use super::machine::Machine;
use crate::isa::Unit;
use crate::listing::REGISTERS;

/// The size of OpenCL's largest vector of words. Anything larger is an array, which seldom has only known indices.
const MOST_PROMOTED_BYTES: u64 = 64;
/// Where every slot is taken to lie while its uses are followed.
const TRIAL_ADDRESS: u32 = 1 << 16;

/// A stack slot of one inlined copy of a function.
pub struct Slot {
    /// It is defined as a copy of a constant, which is yet to be chosen.
    pub address: Var,
    pub size: u64,
    pub align_log2: u8,
    /// The slot that it follows on the stack.
    pub below: Option<usize>,
    pub location: u32,
}

/// A constant, and the slot whose address it was computed from, if any.
type Known = (u32, Option<usize>);

/// An operation's block, and its position there.
type Site = (BlockId, usize);

pub fn place(machine: &Machine, code: &mut Code, slots: &[Slot]) -> Result<(), Refusal> {
    if slots.is_empty() {
        return Ok(());
    }
    code.sort_blocks();
    let mut uses = Uses::new(machine, slots);
    uses.find(code);
    let predecessors = code.predecessors();
    let mut live_words = vec![0; code.blocks.len()];
    for (&(slot, _), sites) in uses.accesses.iter().filter(|((slot, _), _)| !uses.escapes[*slot]) {
        for block in promote(machine, code, &predecessors, sites) {
            live_words[block] += 1;
            // To stop here, and not at allocation, keeps the work linear.
            if live_words[block] > 4 * REGISTERS {
                let message = format!("its variables need more than the {REGISTERS} registers");
                return Err(Refusal::new(slots[slot].location, message));
            }
        }
    }

    let (mut ends, mut addresses) = (Vec::new(), FxHashMap::default());
    for (slot, escapes) in slots.iter().zip(uses.escapes) {
        let mut end = slot.below.map_or(u64::from(ID_REGISTERS) * 4, |below| ends[below]);
        if escapes {
            let start = end.next_multiple_of(1 << slot.align_log2.clamp(2, 32));
            end = start.saturating_add(slot.size);
            addresses.insert(slot.address, start as u32);
        }
        if end > u64::from(REGISTERS) * 4 {
            let most = (REGISTERS - ID_REGISTERS) * 4;
            let message = format!("private memory lies in registers, which hold at most {most} bytes of it");
            return Err(Refusal::new(slot.location, message));
        }
        code.private_words = code.private_words.max(end.div_ceil(4) as u32 - ID_REGISTERS);
        ends.push(end);
    }
    for op in code.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        if let Some(&address) = op.results.first().and_then(|result| addresses.get(result)) {
            op.sources[0].place = Input::Bits(address);
        }
    }
    Ok(())
}

struct Uses<'a> {
    machine: &'a Machine<'a>,
    slots: &'a [Slot],
    known: FxHashMap<Var, Known>,
    /// For each slot, whether it needs an address.
    escapes: Vec<bool>,
    /// The reads and writes of each word of each slot, in order.
    accesses: BTreeMap<(usize, u32), Vec<Site>>,
}

impl<'a> Uses<'a> {
    fn new(machine: &'a Machine, slots: &'a [Slot]) -> Self {
        let known =
            slots.iter().enumerate().map(|(index, slot)| (slot.address, (TRIAL_ADDRESS, Some(index))));
        let escapes = slots.iter().map(|slot| slot.size > MOST_PROMOTED_BYTES).collect();
        Uses { machine, slots, known: known.collect(), escapes, accesses: BTreeMap::new() }
    }

    /// The blocks must be in reverse postorder, so that each definition is seen before its uses.
    fn find(&mut self, code: &Code) {
        for (id, block) in code.blocks.iter().enumerate() {
            block.ops.iter().enumerate().for_each(|(position, op)| self.visit(op, (id, position)));
            block.edges.iter().flat_map(|edge| &edge.arguments).for_each(|&argument| self.escape(argument));
        }
    }

    fn visit(&mut self, op: &Op, site: Site) {
        let mut sources = &op.sources[..];
        if self.machine.unit(op) == Unit::Indexed
            && let Some((index, Some(slot))) = self.value(sources[0].place)
            && let Some(word) = index.checked_sub(TRIAL_ADDRESS / 4)
            && u64::from(word) * 4 < self.slots[slot].size
        {
            self.accesses.entry((slot, word)).or_default().push(site);
            sources = &sources[1..];
        } else if let Some(result) = self.result(op) {
            // The address of a slot is known already.
            self.known.entry(op.results[0]).or_insert(result);
            return;
        }
        sources.iter().for_each(|source| self.escape(source.place));
    }

    fn value(&self, input: Input) -> Option<Known> {
        match input {
            Input::Bits(bits) => Some((bits, None)),
            _ => self.known.get(&input.var()?).copied(),
        }
    }

    /// Nothing if it depends on the addresses of two slots.
    fn result(&self, op: &Op) -> Option<Known> {
        let sources: SmallVec<[Known; 3]> =
            op.sources.iter().map(|source| self.value(source.place)).collect::<Option<_>>()?;
        let mut slots = sources.iter().filter_map(|&(_, slot)| slot);
        let slot = slots.next();
        let bits: SmallVec<[u32; 3]> = sources.iter().map(|&(bits, _)| bits).collect();
        self.machine
            .evaluate(op, &bits)
            .filter(|_| slots.all(|other| Some(other) == slot))
            .map(|bits| (bits, slot))
    }

    fn escape(&mut self, input: Input) {
        if let Some((_, Some(slot))) = self.value(input) {
            self.escapes[slot] = true;
        }
    }
}

/// Turns the reads and writes of one word into copies. A block where several of its values meet gets a parameter.
/// Gives the blocks that the word is live into.
fn promote(
    machine: &Machine,
    code: &mut Code,
    predecessors: &[Vec<BlockId>],
    sites: &[Site],
) -> BTreeSet<BlockId> {
    let (mut written, mut early_reads) = (FxHashMap::default(), Vec::new());
    for &(block, position) in sites {
        let op = &code.blocks[block].ops[position];
        code.blocks[block].ops[position] = match (op.results.first(), written.get(&block)) {
            (Some(&result), Some(&value)) => machine.copy(result, value),
            (Some(&result), None) => {
                early_reads.push((block, position, result));
                continue;
            }
            (None, _) => {
                let (value, var) = (op.sources[1].place, code.new_var());
                written.insert(block, Input::Var(var));
                machine.copy(var, value)
            }
        };
    }

    let (mut live_in, mut work) =
        (BTreeSet::new(), Vec::from_iter(early_reads.iter().map(|&(block, ..)| block)));
    while let Some(block) = work.pop() {
        if live_in.insert(block) {
            work.extend(predecessors[block].iter().filter(|from| !written.contains_key(from)));
        }
    }

    let (mut on_entry, mut joins) = (FxHashMap::default(), Vec::new());
    for &block in &live_in {
        let mut incoming =
            predecessors[block].iter().map(|from| written.get(from).or(on_entry.get(from)).copied());
        let value = match incoming.next() {
            // What has never been written may hold anything.
            None => Input::Bits(0),
            Some(Some(first)) if incoming.all(|other| other == Some(first)) => first,
            Some(_) => {
                let param = code.new_var();
                code.blocks[block].params.push(param);
                joins.push(block);
                Input::Var(param)
            }
        };
        on_entry.insert(block, value);
    }
    for block in joins {
        for from in BTreeSet::from_iter(&predecessors[block]) {
            let value = written.get(from).copied().unwrap_or_else(|| on_entry[from]);
            let edges = code.blocks[*from].edges.iter_mut().filter(|edge| edge.target == block);
            edges.for_each(|edge| edge.arguments.push(value));
        }
    }
    for (block, position, result) in early_reads {
        code.blocks[block].ops[position] = machine.copy(result, on_entry[&block]);
    }
    live_in
}
