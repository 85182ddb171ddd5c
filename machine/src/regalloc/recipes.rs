//! Rematerialisation. A constant that has been moved out of a loop needs no spill slot, since the instruction that makes
//! it, its *recipe*, can take the place of a reload. It starts out in no register, so it is first made where it is needed.

use crate::mir::{Function, Inst, Opcode, Operand, Run, VReg};

/// Takes the recipes out of their blocks, and leaves definitions that do nothing.
pub fn collect(function: &mut Function, recipes: &mut Vec<(VReg, Inst)>) {
    recipes.clear();
    for index in 0..function.remade.len() {
        let (block, vreg) = function.remade[index];
        let defines = |&at: &usize| {
            let inst = &function.insts[at];
            inst.opcode != Opcode::Removed && function.operands_of(inst).first() == Some(&Operand::Def(vreg))
        };
        let at = function[block].insts.range().rev().find(defines).expect("the block defines it");
        let empty = Inst::new(Opcode::Undefined, Run::append(&mut function.operands, [Operand::Def(vreg)]));
        let Inst { opcode, operands, .. } = std::mem::replace(&mut function.insts[at], empty);
        recipes.push((vreg, Inst::new(opcode, operands)));
    }
}
