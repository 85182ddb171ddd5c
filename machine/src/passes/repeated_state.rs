//! Drops an instruction that only sets a state to what it already is, such as a repeated comparison.
//!
//! The state may come from a block's only predecessor, because the allocator's moves leave states alone. A prologue may not.

use crate::flow::Flow;
use crate::mir::{BlockId, Function, Inst, Opcode, Operand};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct RepeatedState {
    /// For each block, the instruction whose states still hold on entry.
    inherited: Vec<Option<u32>>,
}

impl RepeatedState {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        crate::refill(&mut self.inherited, function.blocks.len(), None);
        for &block in &flow.order {
            let mut last = self.inherited[block.index()];
            for at in function[block].insts.range() {
                let inst = function.insts[at];
                let Some(info) = machine.info(&inst) else {
                    last = last.filter(|_| inst.opcode == Opcode::Removed);
                    continue;
                };
                if info.writes_states == 0 {
                    continue;
                }
                if !info.only_sets_states || !info.pure || info.reads_states != 0 || info.constrained {
                    last = None;
                } else if last
                    .is_some_and(|last| same(machine, function, &function.insts[last as usize], &inst))
                {
                    function.insts[at].opcode = Opcode::Removed;
                } else {
                    last = Some(at as u32);
                }
            }
            let inherits = |to: BlockId| flow[to].predecessors == 1 && flow.prologue != Some(to);
            for edge in function.edges_of(block).iter().filter(|edge| inherits(edge.target)) {
                self.inherited[edge.target.index()] = last;
            }
        }
    }
}

fn same(machine: &TargetMachine, function: &Function, first: &Inst, second: &Inst) -> bool {
    let steady = |operand: &Operand| match *operand {
        Operand::Reg(register) => machine.description[register].constant.is_some(),
        _ => true,
    };
    let operands = function.operands_of(first);
    first.opcode == second.opcode && operands == function.operands_of(second) && operands.iter().all(steady)
}
