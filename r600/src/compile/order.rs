//! What each operation of a block has to wait for.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::code::{Op, Var};
use super::machine::Machine;
use crate::isa::Unit;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Var(Var),
    Global,
    Local,
    Private,
    PrivateWord(u32),
}

#[derive(Clone, Default)]
pub struct Constraints {
    /// The operations that wait until this one has finished.
    pub after: Vec<usize>,
    /// Those that may share its group, because a group reads before it writes.
    pub beside: Vec<usize>,
    pub waits_for: usize,
    /// The longest chain of groups from here to the end of the block.
    pub height: usize,
}

/// Whether it passes through the queue or the address register, and so finishes a group after it starts.
pub fn has_two_stages(machine: &Machine, op: &Op) -> bool {
    machine.unit(op) == Unit::Indexed && machine.private_word(op).is_none()
        || machine.unit(op) == Unit::Local && !op.results.is_empty()
}

pub fn constraints(machine: &Machine, ops: &[Op]) -> Vec<Constraints> {
    let mut all = vec![Constraints::default(); ops.len()];
    let mut add = |first: usize, second: usize, may_share: bool| {
        let is_brief = !has_two_stages(machine, &ops[first])
            && !matches!(machine.unit(&ops[first]), Unit::Fetch | Unit::Write);
        if may_share && is_brief {
            all[first].beside.push(second)
        } else {
            all[first].after.push(second)
        }
        all[second].waits_for += 1;
    };
    let mut accesses = FxHashMap::<Resource, (Option<usize>, Vec<usize>)>::default();
    for (index, op) in ops.iter().enumerate() {
        let reads = op.uses().map(|var| (Resource::Var(var), false));
        let writes = op.results.iter().map(|&var| (Resource::Var(var), true));
        for (resource, writes) in reads.chain(writes).chain(memory(machine, op)) {
            let (writer, readers) = accesses.entry(resource).or_default();
            writer.iter().for_each(|&writer| add(writer, index, false));
            if writes {
                readers
                    .drain(..)
                    .filter(|&reader| reader != index)
                    .for_each(|reader| add(reader, index, true));
                *writer = Some(index);
            } else {
                readers.push(index);
            }
        }
        // A predicate ends its clause.
        if machine.unit(op) == Unit::AnySlot && op.results.is_empty() {
            (0..index).for_each(|earlier| add(earlier, index, true));
        }
    }
    for index in (0..ops.len()).rev() {
        let after = all[index].after.iter().map(|&later| all[later].height + 1);
        let tallest = after.chain(all[index].beside.iter().map(|&later| all[later].height)).max();
        all[index].height = tallest.unwrap_or(0) + usize::from(has_two_stages(machine, &ops[index]));
    }
    all
}

/// The memory that it touches, and whether it needs that to itself.
fn memory(machine: &Machine, op: &Op) -> SmallVec<[(Resource, bool); 2]> {
    let writes = op.results.is_empty() || op.sources.len() > 1;
    match (machine.unit(op), machine.private_word(op)) {
        (_, Some(word)) => smallvec![(Resource::Private, false), (Resource::PrivateWord(word), writes)],
        (Unit::Indexed, _) => smallvec![(Resource::Private, true)],
        (Unit::Fetch, _) => smallvec![(Resource::Global, false)],
        (Unit::Write, _) => smallvec![(Resource::Global, true)],
        (Unit::Local, _) => smallvec![(Resource::Local, writes)],
        (Unit::Barrier, _) => smallvec![(Resource::Global, true), (Resource::Local, true)],
        _ => SmallVec::new(),
    }
}
