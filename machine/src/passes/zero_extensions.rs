//! Drops the zero-extensions of registers whose upper bits are already clear.

use dag_core::description::ParamKind;

use super::value_flow::Links;
use crate::flow::Flow;
use crate::mir::{Function, Opcode, Operand, VReg};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct ZeroExtensions {
    /// For each register, how many of its low bits may be set.
    widths: Vec<u8>,
    extensions: Vec<(usize, u32)>,
    params: Links,
    pending: Vec<VReg>,
}

const UNKNOWN: u8 = u8::MAX;

impl ZeroExtensions {
    /// Says whether it made any alias.
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) -> bool {
        self.extensions.clear();
        let insts = function.insts.iter().enumerate();
        self.extensions
            .extend(insts.filter_map(|(at, inst)| Some((at, machine.info(inst)?.facts.zero_extends?))));
        if self.extensions.is_empty() {
            return false;
        }
        self.measure_results(machine, function);
        self.measure_params(function, flow);
        let mut dropped = false;
        for &(at, bits) in &self.extensions {
            if let [Operand::Def(wide), Operand::Use(narrow)] = *function.operands_of(&function.insts[at])
                && u32::from(self.widths[narrow.index()]) <= bits
            {
                function.alias(wide, narrow);
                function.insts[at].opcode = Opcode::Removed;
                dropped = true;
            }
        }
        dropped
    }

    fn measure_results(&mut self, machine: &TargetMachine, function: &Function) {
        crate::refill(&mut self.widths, function.classes.len(), UNKNOWN);
        for inst in &function.insts {
            let Opcode::Target(id) = inst.opcode else { continue };
            let mut zeroing = machine[id].facts.zeroes_upper;
            while zeroing != 0 {
                let out = zeroing.trailing_zeros() as usize;
                zeroing &= zeroing - 1;
                if let Operand::Def(vreg) = function.operands_of(inst)[out]
                    && let ParamKind::Register(class) = machine.description[id].outs[out].kind
                {
                    self.widths[vreg.index()] = machine.description[class].bits.min(UNKNOWN.into()) as u8;
                }
            }
        }
    }

    /// A parameter is as wide as its widest argument. Starting from nothing lets loops come out narrow.
    fn measure_params(&mut self, function: &Function, flow: &Flow) {
        self.params.collect(function, flow, |param, argument| (argument, param));
        for &block in &flow.order {
            function.params_of(block).iter().for_each(|param| self.widths[param.index()] = 0);
        }
        self.pending.extend((0..function.classes.len()).map(VReg::new));
        while let Some(argument) = self.pending.pop() {
            for param in self.params.of(argument) {
                if self.widths[param.index()] < self.widths[argument.index()] {
                    self.widths[param.index()] = self.widths[argument.index()];
                    self.pending.push(param);
                }
            }
        }
    }
}
