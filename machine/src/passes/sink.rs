//! Moves a constant or an address to the one block that uses it, if that block runs less often.
//!
//! Most are the arguments of edges. Left where the branch is, those of a switch would all be live at once.

use crate::flow::Flow;
use crate::mir::{BlockId, Function, Inst, Opcode, Run, VReg};
use crate::target::TargetMachine;

/// Filling a block that was empty costs a jump, so an edge has to be taken less often than this.
const RARE_EDGE: f32 = 0.3;

#[derive(Default)]
pub struct Sinker {
    users: Vec<Users>,
    /// An instruction, with its result and its block.
    candidates: Vec<(usize, VReg, BlockId)>,
    moves: Vec<(BlockId, Inst)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    In(BlockId),
    Several,
}

impl Sinker {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        if flow.order.len() == 1 {
            return;
        }
        self.survey(machine, function, flow);
        self.moves.clear();
        for &(at, result, defined_in) in &self.candidates {
            let Users::In(user) = self.users[result.index()] else { continue };
            let is_empty = function[user].insts.len() == 1;
            let limit = flow[defined_in].frequency * if is_empty { RARE_EDGE } else { 1.0 };
            if user != defined_in && (flow[user].cold || flow[user].frequency < limit) {
                self.moves.push((user, take(&mut function.insts[at])));
            }
        }
        self.moves.sort_by_key(|&(block, _)| block);
        for moves in self.moves.chunk_by(|a, b| a.0 == b.0) {
            let block = moves[0].0;
            let start = Run::append(&mut function.insts, moves.iter().map(|&(_, inst)| inst)).start;
            for at in function[block].insts.range() {
                let inst = take(&mut function.insts[at]);
                function.insts.push(inst);
            }
            function[block].insts = Run { start, end: function.insts.len() as u32 };
        }
    }

    fn survey(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow) {
        crate::refill(&mut self.users, function.classes.len(), Users::None);
        self.candidates.clear();
        let is_entry_value = |vreg| function.entry_values.iter().any(|&(_, value)| value == vreg);
        for &block in &flow.order {
            let mut note = |vreg: VReg| {
                let users = &mut self.users[vreg.index()];
                *users = if [Users::None, Users::In(block)].contains(users) {
                    Users::In(block)
                } else {
                    Users::Several
                };
            };
            for edge in function.edges_of(block) {
                function.values[edge.arguments.range()].iter().copied().for_each(&mut note);
            }
            for at in function[block].insts.range() {
                let inst = &function.insts[at];
                if inst.opcode == Opcode::Removed {
                    continue;
                }
                let operands = function.operands_of(inst);
                operands.iter().filter_map(|operand| operand.used()).for_each(&mut note);
                if let Some(result) = machine.constant_made_by(inst, operands, is_entry_value) {
                    self.candidates.push((at, result, block));
                }
            }
        }
    }
}

fn take(inst: &mut Inst) -> Inst {
    std::mem::replace(inst, Inst { opcode: Opcode::Removed, ..*inst })
}
