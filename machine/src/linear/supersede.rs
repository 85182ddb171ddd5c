//! Replaces each instruction by the one that supersedes it under the function's features.
//!
//! This is done before allocation, since the newer one may constrain its registers less, and again on the lines, for the
//! moves that allocation and the frame have added.

use dag_core::Mode;

use crate::mir::{Inst, Opcode};
use crate::target::TargetMachine;

pub fn run<'i>(machine: &TargetMachine, mode: Mode, insts: impl Iterator<Item = &'i mut Inst>) {
    let (target, description) = (machine.target, machine.description);
    if !target.digest.superseding_guards.iter().any(|guard| target.holds(guard, mode)) {
        return;
    }
    for inst in insts {
        if let Opcode::Target(id) = inst.opcode
            && let Some(newer) = description[id].superseded_by
            && target.holds(&description[newer].guard, mode)
        {
            inst.opcode = Opcode::Target(newer);
        }
    }
}
