//! The check after allocation, which alone makes shrink-wrapping safe.

use dag_core::id::RegId;
use smallvec::SmallVec;

use super::region::Blocks;
use crate::flow::Flow;
use crate::frame::Frame;
use crate::mir::{Function, Inst, Opcode, Operand};
use crate::target::TargetMachine;

/// Puts the prologue back at the start if a frameless block touches the frame or a saved register.
pub fn confirm(machine: &TargetMachine, function: &Function, flow: &mut Flow, frame: &Frame) {
    if flow.prologue.is_none() {
        return;
    }
    let described = &machine.description.frame;
    let mut named: SmallVec<[RegId; 32]> = frame.saves(machine).map(|(register, ..)| register).collect();
    named.extend([described.stack_pointer, described.return_address]);
    let saved = machine.overlapping(&named);
    let is_saved = |register: RegId| {
        named.contains(&register) || machine.preg(register).is_some_and(|it| saved.contains(it))
    };
    let touches = |inst: &Inst| {
        let Opcode::Target(id) = inst.opcode else { return true };
        let mut operands = function.operands_of(inst).iter();
        machine.description[id].clobbers.iter().any(|&it| is_saved(it))
            || operands.any(|it| matches!(*it, Operand::Reg(it) | Operand::FixedUse(_, it) | Operand::FixedDef(_, it) if is_saved(it)))
    };
    let frameless: Blocks = flow.order.iter().copied().filter(|&block| flow[block].frameless).collect();
    if frameless.iter().any(|&block| function.insts_of(block).iter().any(touches)) {
        frameless.iter().for_each(|&block| flow[block].frameless = false);
        flow.prologue = None;
    }
}
