//! Replaces the parameters of blocks by copies, and removes each copy whose two ends can be one variable.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::code::{Code, Home, ID_REGISTERS, Input, Op, Refusal, Var};
use super::liveness::{Step, conflicts};
use super::machine::Machine;

/// Each value passes through a variable of its own, so the copies may run in any order, and before a branch.
pub fn remove_params(machine: &Machine, code: &mut Code) {
    let mut carriers = Vec::new();
    for id in 0..code.blocks.len() {
        let params = std::mem::take(&mut code.blocks[id].params);
        let vars: Vec<Var> = params.iter().map(|_| code.new_var()).collect();
        let copies =
            params.iter().zip(&vars).map(|(&param, &carrier)| machine.copy(param, Input::Var(carrier)));
        code.blocks[id].ops.splice(..0, copies);
        carriers.push(vars);
    }
    for block in &mut code.blocks {
        for index in 0..block.edges.len() {
            let edge = &mut block.edges[index];
            for (&carrier, argument) in carriers[edge.target].iter().zip(std::mem::take(&mut edge.arguments))
            {
                block.append(machine.copy(carrier, argument));
            }
        }
    }
}

/// Copies in deeper loops come first. Gives the number of conflicts of each variable.
pub fn coalesce(machine: &Machine, code: &mut Code, depths: &[usize]) -> Result<Vec<usize>, Refusal> {
    let copy = |op: &Op| machine.copied(op)?.var().map(|from| (op.results[0], from));
    let step = |op: &Op| Step {
        defs: op.results.iter().copied().collect(),
        uses: op.uses().collect(),
        is_copy: copy(op).is_some(),
        location: op.location,
    };
    let steps = code.blocks.iter().map(|block| {
        let entry = Step { uses: block.keeps.into_iter().collect(), ..Step::default() };
        [entry].into_iter().chain(block.ops.iter().map(step)).collect()
    });
    let mut sets = Sets::new(code);
    conflicts(code, &steps.collect::<Vec<_>>(), |a, b| sets.add_conflict(a, b))?;

    let mut blocks: Vec<_> = code.blocks.iter().zip(depths).collect();
    blocks.sort_by_key(|&(_, depth)| Reverse(depth));
    blocks
        .iter()
        .flat_map(|(block, _)| &block.ops)
        .filter_map(copy)
        .for_each(|(to, from)| sets.try_merge(to, from));

    for block in &mut code.blocks {
        block.keeps = block.keeps.map(|var| sets.find(var));
        block.ops.retain_mut(|op| {
            op.results.iter_mut().for_each(|var| *var = sets.find(*var));
            for source in &mut op.sources {
                source.place = source.place.var().map_or(source.place, |var| Input::Var(sets.find(var)));
            }
            copy(op).is_none_or(|(to, from)| to != from)
        });
    }
    code.homes = sets.homes;
    Ok(sets.conflicts.iter().map(FxHashSet::len).collect())
}

struct Sets {
    merged_into: Vec<Var>,
    conflicts: Vec<FxHashSet<Var>>,
    homes: Vec<Home>,
    /// The variable in each channel of each register.
    members: Vec<[Option<Var>; 4]>,
}

impl Sets {
    fn new(code: &Code) -> Sets {
        let (count, mut members) = (code.homes.len(), vec![[None; 4]; code.registers()]);
        for (var, home) in code.homes.iter().enumerate() {
            if let Some(channel) = home.channel {
                members[home.register as usize][usize::from(channel)] = Some(var);
            }
        }
        Sets {
            merged_into: (0..count).collect(),
            conflicts: vec![FxHashSet::default(); count],
            homes: code.homes.clone(),
            members,
        }
    }

    fn find(&mut self, mut var: Var) -> Var {
        while self.merged_into[var] != var {
            self.merged_into[var] = self.merged_into[self.merged_into[var]];
            var = self.merged_into[var];
        }
        var
    }

    fn add_conflict(&mut self, a: Var, b: Var) {
        self.conflicts[a].insert(b);
        self.conflicts[b].insert(a);
    }

    fn try_merge(&mut self, a: Var, b: Var) {
        let (a, b) = (self.find(a), self.find(b));
        let (first, second) = (self.homes[a], self.homes[b]);
        match (first.channel, second.channel) {
            _ if a == b || self.conflicts[a].contains(&b) => {}
            (_, None) => self.merge(a, b),
            (None, _) => self.merge(b, a),
            (one, other) if one == other => {
                self.try_merge_registers(
                    first.register.min(second.register),
                    first.register.max(second.register),
                );
            }
            _ => {}
        }
    }

    fn try_merge_registers(&mut self, kept: u32, dropped: u32) {
        let pairs = self.members[kept as usize].into_iter().zip(self.members[dropped as usize]);
        let clashes = |(a, b): (Option<Var>, Option<Var>)| {
            a.zip(b).is_some_and(|(a, b)| self.conflicts[a].contains(&b))
        };
        if dropped < ID_REGISTERS || pairs.clone().any(clashes) {
            return;
        }
        for (channel, pair) in pairs.enumerate() {
            match pair {
                (Some(a), Some(b)) => self.merge(a, b),
                (None, Some(moved)) => {
                    self.homes[moved].register = kept;
                    self.members[kept as usize][channel] = Some(moved);
                }
                _ => {}
            }
        }
    }

    fn merge(&mut self, kept: Var, dropped: Var) {
        self.merged_into[dropped] = kept;
        for other in std::mem::take(&mut self.conflicts[dropped]) {
            self.conflicts[other].remove(&dropped);
            self.add_conflict(kept, other);
        }
    }
}
