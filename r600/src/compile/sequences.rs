//! Register sequences: joins neighbouring words into one fetch or store, and gives the operands that must lie in
//! certain channels variables of their own. Most of the copies that this makes are coalesced away.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::code::{Action, Code, Home, Input, Op, Var};
use super::machine::Machine;
use crate::isa::{Unit, WriteKind};

/// The words that one access can move, most first.
const WIDTHS: [usize; 3] = [4, 2, 1];

pub fn form(machine: &Machine, code: &mut Code) {
    for id in 0..code.blocks.len() {
        let mut ops: Vec<Option<Op>> =
            std::mem::take(&mut code.blocks[id].ops).into_iter().map(Some).collect();
        let orders_fetches = |op: &Option<Op>| {
            op.as_ref().is_some_and(|op| matches!(machine.unit(op), Unit::Write | Unit::Barrier))
        };
        ops.split_mut(orders_fetches).for_each(join_fetches);
        join_stores(machine, &mut ops);
        let mut placer = Placer { machine, code, ops: Vec::new() };
        ops.into_iter().flatten().for_each(|op| placer.place(op));
        code.blocks[id].ops = placer.ops;
    }
}

/// Cuts a run of neighbours into accesses.
fn accesses<T>(mut run: &[T]) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || run.split_off(..WIDTHS.into_iter().find(|&width| width <= run.len())?))
}

/// A joined fetch takes the place of the first of its words.
fn join_fetches(ops: &mut [Option<Op>]) {
    let mut words = BTreeMap::new();
    for (position, op) in ops.iter().enumerate() {
        if let Some(Op { action: Action::Fetch { bytes: 4, offset, resource }, sources, .. }) = op {
            words.entry((*resource, sources[0].place.var(), *offset)).or_insert(position);
        }
    }
    let words: Vec<_> = words.into_iter().collect();
    for access in words
        .chunk_by(|&((resource, base, offset), _), (next, _)| *next == (resource, base, offset + 4))
        .flat_map(accesses)
    {
        let ((resource, _, offset), _) = access[0];
        let parts = access.iter().filter_map(|&(_, position)| ops[position].take());
        let joined = parts.reduce(|mut joined, part| {
            joined.results.extend(part.results);
            joined
        });
        let action = Action::Fetch { bytes: 4 * access.len() as u32, offset, resource };
        let first = access.iter().fold(usize::MAX, |first, &(_, position)| first.min(position));
        ops[first] = joined.map(|op| Op { action, ..op });
    }
}

/// A joined store takes the place of the last of its words.
fn join_stores(machine: &Machine, ops: &mut [Option<Op>]) {
    let touches_global = |op: &&Op| matches!(machine.unit(op), Unit::Fetch | Unit::Write | Unit::Barrier);
    let word = |op: &Op| match op.action {
        Action::Write { kind: WriteKind::Words(1), offset, .. } => Some((op.sources[1].place, offset)),
        _ => None,
    };
    let all = ops
        .iter()
        .enumerate()
        .filter_map(|(position, op)| Some((position, word(op.as_ref().filter(touches_global)?))));
    let all: Vec<_> = all.collect();
    let runs = all.chunk_by(|(_, word), (_, next)| {
        word.is_some_and(|(index, offset)| *next == Some((index, offset.wrapping_add(1))))
    });
    for access in runs.flat_map(accesses).filter(|access| access.len() > 1) {
        let parts = access.iter().filter_map(|&(position, _)| ops[position].take());
        let joined = parts.reduce(|mut joined, part| {
            joined.sources.insert(joined.sources.len() - 1, part.sources[0]);
            if let Action::Write { kind: WriteKind::Words(count), .. } = &mut joined.action {
                *count += 1;
            }
            joined
        });
        ops[access[access.len() - 1].0] = joined;
    }
}

struct Placer<'a> {
    machine: &'a Machine<'a>,
    code: &'a mut Code,
    ops: Vec<Op>,
}

impl Placer<'_> {
    fn place(&mut self, mut op: Op) {
        match (op.action, self.machine.unit(&op)) {
            (Action::Fetch { .. }, _) if op.results.len() > 1 => {
                self.make_sequence(&op.results, &[0, 1, 2, 3])
            }
            (Action::Write { kind, offset, .. }, _) => {
                if offset != 0 {
                    let (sum, last) = (self.code.new_var(), op.sources.len() - 1);
                    let index = std::mem::replace(&mut op.sources[last].place, Input::Var(sum));
                    self.ops.push(Op::alu(self.machine.add, Some(sum), [index, Input::Bits(offset)]));
                }
                let copies: SmallVec<[Var; 5]> =
                    op.sources.iter_mut().map(|source| self.copy(&mut source.place, Some(0))).collect();
                self.make_sequence(&copies[..copies.len() - 1], kind.channels());
            }
            // If each lane reads only its own channel, the read ports always suffice.
            (_, Unit::Reduction) => {
                for lane in 0..4 {
                    let is_square = op.sources[lane].place == op.sources[lane + 4].place;
                    for index in [lane, lane + 4] {
                        if is_square && index != lane {
                            op.sources[index].place = op.sources[lane].place;
                        } else if op.sources[index].place.var().is_some() {
                            self.copy(&mut op.sources[index].place, Some(lane as u8));
                        }
                    }
                }
            }
            // The value is read a group later, when the clause may have no window left for it.
            (_, Unit::Indexed)
                if op.results.is_empty() && matches!(op.sources[1].place, Input::Cached { .. }) =>
            {
                self.copy(&mut op.sources[1].place, None);
            }
            _ => {}
        }
        self.ops.push(op);
    }

    /// Replaces `input` by a copy of it.
    fn copy(&mut self, input: &mut Input, channel: Option<u8>) -> Var {
        let var = self.code.new_var();
        self.code.homes[var].channel = channel;
        self.ops.push(self.machine.copy(var, std::mem::replace(input, Input::Var(var))));
        var
    }

    fn make_sequence(&mut self, vars: &[Var], channels: &[u8]) {
        let register = self.code.homes[vars[0]].register;
        for (&var, &channel) in vars.iter().zip(channels) {
            self.code.homes[var] = Home { register, channel: Some(channel) };
        }
    }
}
