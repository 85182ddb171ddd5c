//! Swaps the inputs of a two-address instruction so that it overwrites the one that is no longer needed.

use crate::flow::Flow;
use crate::mir::{BlockId, Function, Opcode, Operand, VReg};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct Commuter {
    facts: Vec<Facts>,
    /// The instructions that could be swapped.
    candidates: Vec<(u32, BlockId)>,
}

#[derive(Clone, Copy)]
struct Facts {
    /// The header of the innermost loop that defines it.
    defined_in: Option<BlockId>,
    is_param: bool,
    /// The last instruction that reads it, in the order of allocation.
    last_use: u32,
}

impl Commuter {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        self.survey(machine, function, flow);
        for &(at, block) in &self.candidates {
            let inst = function.insts[at as usize];
            let Some(swap) = machine.info(&inst).and_then(|info| info.facts.swap) else { continue };
            let operands = &mut function.operands[inst.operands.range()];
            let (Operand::Use(tied), Operand::Use(other)) = (operands[swap.tied], operands[swap.other])
            else {
                continue;
            };
            // If both die here, a parameter is preferred, since the result is likely to be passed back to it round a loop.
            let preference = |vreg: VReg| {
                let facts = self.facts[vreg.index()];
                let dies = facts.last_use == at && facts.defined_in == flow[block].header;
                (dies, dies && facts.is_param)
            };
            if preference(other) > preference(tied) {
                operands.swap(swap.tied, swap.other);
                if let Some(Operand::Condition(condition)) = swap.condition.map(|at| &mut operands[at]) {
                    *condition = machine.description[*condition].inverse;
                }
            }
        }
    }

    fn survey(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow) {
        self.candidates.clear();
        if !function.insts.iter().any(|inst| machine.info(inst).is_some_and(|info| info.facts.swap.is_some()))
        {
            return;
        }
        let unused = Facts { defined_in: None, is_param: false, last_use: u32::MAX };
        crate::refill(&mut self.facts, function.classes.len(), unused);
        for &block in &flow.order {
            let defined_in = flow[block].header;
            for param in function.params_of(block) {
                self.facts[param.index()] = Facts { defined_in, is_param: true, ..unused };
            }
            let mut writer = None;
            for at in function[block].insts.range() {
                let inst = &function.insts[at];
                if inst.opcode == Opcode::Removed {
                    continue;
                }
                for operand in function.operands_of(inst) {
                    if let Some(vreg) = operand.used() {
                        self.facts[vreg.index()].last_use = at as u32;
                    } else if let Some(vreg) = operand.defined() {
                        self.facts[vreg.index()].defined_in = defined_in;
                    }
                }
                let Some(info) = machine.info(inst) else { continue };
                // Only the first result is known to be symmetric, so one whose state is read stays as it is.
                if info.reads_states != 0
                    && let Some(index) = writer.take()
                {
                    self.candidates.remove(index);
                }
                if info.writes_states != 0 {
                    writer = info.facts.swap.map(|_| self.candidates.len());
                }
                if info.facts.swap.is_some() {
                    self.candidates.push((at as u32, block));
                }
            }
            for edge in function.edges_of(block) {
                for argument in &function.values[edge.arguments.range()] {
                    self.facts[argument.index()].last_use = u32::MAX;
                }
            }
        }
    }
}
