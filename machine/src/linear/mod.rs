//! The function as one sequence of lines, in which only delay slots and the reach of branches remain to be seen to.

pub mod delay_slots;
mod forbidden_slots;
pub mod long_branches;
pub mod release;
pub mod sequence;
pub mod supersede;

use crate::mir::{BlockId, Cfi, Inst, Line, Opcode, Operand, Run};
use crate::target::TargetMachine;

/// Where a branch or a jump goes.
pub fn label_of(operands: &[Operand], inst: &Inst) -> Option<BlockId> {
    let Opcode::Target(_) = inst.opcode else { return None };
    operands[inst.operands.range()].iter().rev().find_map(|operand| match *operand {
        Operand::Label(block) => Some(block),
        _ => None,
    })
}

/// A copy of a branch that goes to `target`.
pub fn retargeted(operands: &mut Vec<Operand>, branch: Inst, target: BlockId) -> Inst {
    let start = operands.len();
    operands.extend_from_within(branch.operands.range());
    for operand in &mut operands[start..] {
        if let Operand::Label(block) = operand {
            *block = target;
        }
    }
    Inst { operands: Run { start: start as u32, end: operands.len() as u32 }, ..branch }
}

/// A branch to `target` that is taken exactly when `branch` is not.
pub fn inverted(
    machine: &TargetMachine,
    operands: &mut Vec<Operand>,
    branch: Inst,
    target: BlockId,
) -> Option<Inst> {
    let Opcode::Target(id) = branch.opcode else { return None };
    let mut opposite = retargeted(operands, branch, target);
    if let Some(inverse) = machine.description[id].inverse {
        opposite.opcode = Opcode::Target(inverse);
        return Some(opposite);
    }
    let mut conditions = operands[opposite.operands.range()].iter_mut().filter_map(|operand| match operand {
        Operand::Condition(condition) => Some(condition),
        _ => None,
    });
    let (Some(condition), None) = (conditions.next(), conditions.next()) else { return None };
    *condition = machine.description[*condition].inverse;
    Some(opposite)
}
