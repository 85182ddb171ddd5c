//! Splits an instruction that reads the constant pool into a load, which can leave a loop, and the same operation on a
//! register. A processor can load only so much in a cycle, and in a vector loop that is often the limit.

use dag_core::description::ParamKind;

use super::names_constant;
use crate::mir::{Function, Inst, Opcode, Operand, Run, skip_operand};
use crate::target::TargetMachine;

/// What would take the place of an instruction.
pub struct Unfolded {
    pub load: Inst,
    pub reader: Inst,
}

pub fn unfolded(machine: &TargetMachine, function: &mut Function, inst: Inst) -> Option<Unfolded> {
    let (description, Opcode::Target(id)) = (machine.description, inst.opcode) else { return None };
    let operands = function.operands_of(&inst);
    operands.iter().find(|it| names_constant(function, it))?;
    let form = machine.target.digest.register_forms.read(id.index())?;
    let ParamKind::Register(class) = description[form.inst].params().nth(form.position)?.kind else {
        return None;
    };
    let address = description[id].params().nth(form.position)?.kind;
    let load = description[class].reload;
    let is_alike = matches!((&description[load].outs[..], &description[load].ins[..]), ([_], [it]) if it.kind == address);
    if !is_alike || !machine[load].only_loads || description[class].bits != form.bits {
        return None;
    }
    let start = inst.operands.start as usize + form.position;
    let end = skip_operand(description, &function.operands, start);
    let value = function.new_vreg(class);
    let pool = &mut function.operands;
    let first = Run::append(pool, [Operand::Def(value)]).start;
    pool.extend_from_within(start..end);
    let second = pool.len() as u32;
    pool.extend_from_within(inst.operands.start as usize..start);
    pool.push(Operand::Use(value));
    pool.extend_from_within(end..inst.operands.end as usize);
    Some(Unfolded {
        load: Inst::new(Opcode::Target(load), Run { start: first, end: second }),
        reader: Inst {
            opcode: Opcode::Target(form.inst),
            operands: Run { start: second, end: pool.len() as u32 },
            ..inst
        },
    })
}
