//! Lets a carry stay in its state from one rule to the next.
//!
//! No state leaves a rule, so each link of a long sum puts its carry in a register, and the next one takes it back.
//! Where nothing in between writes the state, both steps are dropped.

use dag_core::digest::StateBit;

use crate::flow::Flow;
use crate::mir::{Function, Opcode, Operand, VReg};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct Carries {
    /// How often each register is read.
    uses: Vec<u32>,
}

impl Carries {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        if !machine.target.digest.may_restore_bits {
            return;
        }
        self.count_uses(function, flow);
        for &block in &flow.order {
            // The instruction that has put a bit in a register, as long as no other has touched that state.
            let mut saved: Option<(usize, VReg, StateBit)> = None;
            for at in function[block].insts.range() {
                let inst = function.insts[at];
                let Some(info) = machine.info(&inst) else {
                    saved = saved.filter(|_| inst.opcode == Opcode::Removed);
                    continue;
                };
                match (saved, function.operands_of(&inst)) {
                    (Some((saver, register, bit)), &[Operand::State, Operand::Use(input)])
                        if info.facts.restores_bit == Some(bit)
                            && input == register
                            && self.uses[input.index()] == 1 =>
                    {
                        (function.insts[saver].opcode, function.insts[at].opcode) =
                            (Opcode::Removed, Opcode::Removed);
                        saved = None;
                    }
                    (_, &[Operand::Def(register), ..]) if let Some(bit) = info.facts.saves_bit => {
                        saved = Some((at, register, bit));
                    }
                    _ => {
                        let touched = info.writes_states | info.reads_states;
                        saved = saved.filter(|(.., bit)| touched >> bit.state.0 & 1 == 0);
                    }
                }
            }
        }
    }

    fn count_uses(&mut self, function: &Function, flow: &Flow) {
        crate::refill(&mut self.uses, function.classes.len(), 0);
        for &block in &flow.order {
            let insts = function.insts_of(block).iter().filter(|inst| inst.opcode != Opcode::Removed);
            let read = insts.flat_map(|inst| function.operands_of(inst)).filter_map(|operand| operand.used());
            let passed =
                function.edges_of(block).iter().flat_map(|edge| &function.values[edge.arguments.range()]);
            read.chain(passed.copied()).for_each(|vreg| self.uses[vreg.index()] += 1);
        }
    }
}
