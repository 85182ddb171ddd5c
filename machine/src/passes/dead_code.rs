//! Removes the instructions, block parameters and entry values that no effect depends on.

use super::value_flow::Links;
use crate::flow::Flow;
use crate::mir::{Function, Opcode, Operand, Run, VReg};
use crate::refill;
use crate::target::TargetMachine;

#[derive(Default)]
pub struct DeadCode {
    live: Vec<bool>,
    /// For each register, the removable instruction that defines it.
    definitions: Vec<u32>,
    removable: Vec<u32>,
    arguments: Links,
    pending: Vec<VReg>,
}

const NONE: u32 = u32::MAX;

impl DeadCode {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        refill(&mut self.live, function.classes.len(), false);
        refill(&mut self.definitions, function.classes.len(), NONE);
        self.removable.clear();
        self.arguments.collect(function, flow, |param, argument| (param, argument));
        self.mark_roots(machine, function, flow);
        while let Some(vreg) = self.pending.pop() {
            if let Some(inst) = function.insts.get(self.definitions[vreg.index()] as usize) {
                let used = function.operands_of(inst).iter().filter_map(|operand| operand.used());
                mark(&mut self.live, &mut self.pending, used);
            }
            mark(&mut self.live, &mut self.pending, self.arguments.of(vreg));
        }
        self.sweep(function, flow);
    }

    fn mark_roots(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow) {
        for &block in &flow.order {
            let mut wanted_states = 0;
            for at in function[block].insts.range().rev() {
                let inst = &function.insts[at];
                let operands = function.operands_of(inst);
                let removable = match inst.opcode {
                    Opcode::Removed => continue,
                    Opcode::Target(id) => {
                        let info = &machine[id];
                        let wanted = info.writes_states & wanted_states != 0;
                        wanted_states = wanted_states & !info.writes_states | info.reads_states;
                        info.pure && !wanted && matches!(operands.first(), Some(Operand::Def(_)))
                    }
                    opcode => opcode == Opcode::Undefined,
                };
                if removable {
                    self.removable.push(at as u32);
                    for vreg in operands.iter().filter_map(|operand| operand.defined()) {
                        self.definitions[vreg.index()] = at as u32;
                    }
                } else {
                    mark(
                        &mut self.live,
                        &mut self.pending,
                        operands.iter().filter_map(|operand| operand.used()),
                    );
                }
            }
        }
    }

    fn sweep(&self, function: &mut Function, flow: &Flow) {
        let live = |vreg: VReg| self.live[vreg.index()];
        for &at in &self.removable {
            let operands = function.operands_of(&function.insts[at as usize]);
            if !operands.iter().any(|operand| operand.defined().is_some_and(live)) {
                function.insts[at as usize].opcode = Opcode::Removed;
            }
        }
        function.entry_values.retain(|&(_, vreg)| live(vreg));
        let entry = &mut function.insts[0];
        if entry.opcode == Opcode::Entry {
            retain(&mut function.operands, &mut entry.operands, |pool, at, _| {
                pool[at].defined().is_some_and(live)
            });
        }
        for &block in &flow.order {
            for edge in &mut function.edges[function.blocks[block.index()].edges.range()] {
                let params = function.blocks[edge.target.index()].params.start as usize;
                // Two edges may share their arguments, so those are copied before they change.
                let count = edge.arguments.len();
                if function.values[params..params + count].iter().all(|&param| live(param)) {
                    continue;
                }
                let start = function.values.len() as u32;
                function.values.extend_from_within(edge.arguments.range());
                edge.arguments = Run { start, end: function.values.len() as u32 };
                retain(&mut function.values, &mut edge.arguments, |pool, _, nth| live(pool[params + nth]));
            }
        }
        for &block in &flow.order {
            retain(&mut function.values, &mut function.blocks[block.index()].params, |pool, at, _| {
                live(pool[at])
            });
        }
    }
}

#[inline]
fn mark(live: &mut [bool], pending: &mut Vec<VReg>, vregs: impl Iterator<Item = VReg>) {
    for vreg in vregs {
        if !std::mem::replace(&mut live[vreg.index()], true) {
            pending.push(vreg);
        }
    }
}

/// Shrinks a run to the items that `keep` accepts, given the pool and the item's place in it and in the run.
fn retain<T: Copy>(pool: &mut [T], run: &mut Run, keep: impl Fn(&[T], usize, usize) -> bool) {
    let mut end = run.start;
    for (nth, at) in run.range().enumerate() {
        if keep(pool, at, nth) {
            pool[end as usize] = pool[at];
            end += 1;
        }
    }
    run.end = end;
}
