//! Checks that an instruction's operands are of the kinds that the description gives its parameters.

use std::slice::Iter;

use dag_core::description::{Control, Description, Param, ParamKind};

use crate::mir::{Function, Inst, Opcode, Operand};
use crate::target::TargetMachine;

pub fn check(machine: &TargetMachine, function: &Function, inst: &Inst) -> Result<(), String> {
    let Opcode::Target(id) = inst.opcode else { return Ok(()) };
    let (described, mut operands) = (&machine.description[id], function.operands_of(inst).iter());
    let inputs = described.outs.len()..described.outs.len() + described.ins.len();
    for (index, param) in described.params().enumerate() {
        if !takes(machine.description, param, inputs.contains(&index), &mut operands) {
            return Err(format!("`{}` has no fitting operand for `${}`", described.name, param.name));
        }
    }
    // A call or a return goes on with the registers that it passes.
    let is_passed = |operand: &Operand| {
        matches!(described.control, Control::Call | Control::TailCall | Control::Return)
            && matches!(
                operand,
                Operand::FixedUse(..) | Operand::FixedDef(..) | Operand::Reg(_) | Operand::Call(_)
            )
    };
    if operands.all(is_passed) { Ok(()) } else { Err(format!("`{}` has too many operands", described.name)) }
}

/// Takes the next operand with all of its parts, and says whether it suits the parameter.
fn takes(description: &Description, param: &Param, is_input: bool, operands: &mut Iter<Operand>) -> bool {
    let Some(&operand) = operands.next() else { return false };
    match (param.kind, operand) {
        (ParamKind::Register(_), Operand::Slot(_) | Operand::Use(_) | Operand::FixedUse(..)) => is_input,
        (ParamKind::Register(_), Operand::Def(_) | Operand::FixedDef(..)) => !is_input,
        (ParamKind::Operand(_), Operand::Form(form)) => {
            description[form].parts.iter().all(|part| takes(description, part, true, operands))
        }
        (ParamKind::Register(_), Operand::Reg(_))
        | (ParamKind::State(_), Operand::State)
        | (ParamKind::Imm(_) | ParamKind::Symbol, Operand::Imm(_) | Operand::Symbol { .. })
        | (ParamKind::Label, Operand::Label(_))
        | (ParamKind::Condition, Operand::Condition(_)) => true,
        _ => false,
    }
}
