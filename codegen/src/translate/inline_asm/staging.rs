//! Operands that lie outside the allocated registers, such as flags and the x87's stack.

use dag_core::description::{Constraint as Meaning, Description, Staging};
use dag_core::id::RegId;
use machine::mir::{InlineAsm, StagedOperand};

use super::choice::{Choice, Demand};
use super::constraints::Direction;

/// `index` is among the description's constraints.
pub(super) fn staging(description: &Description, index: usize) -> &Staging {
    let Meaning::Staged(staging) = &description.assembler.constraints[index].1 else {
        unreachable!("it is staged")
    };
    staging
}

/// Adds the lines that move each such operand into its place, or out of it.
pub(super) fn stage(
    description: &Description,
    asm: &mut InlineAsm,
    demands: &[Demand],
    choices: &[Choice],
) -> Result<(), String> {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for (number, (demand, &choice)) in demands.iter().zip(choices).enumerate() {
        let Some(index) = choice.place(choices).and_then(|place| place.staged) else { continue };
        let staging = staging(description, index);
        asm.staged.push(StagedOperand { number, register: staging.register });
        if demand.constraint.direction == Direction::Output { &mut outputs } else { &mut inputs }
            .push((number, staging));
    }
    for operands in [&mut inputs, &mut outputs] {
        operands.sort_by_key(|(_, staging)| staging.register);
        let stacked = operands.iter().filter_map(|(_, staging)| stack_register(staging));
        if !stacked
            .zip(stack(description).into_iter().map(Some).chain([None]))
            .all(|(used, next)| Some(used) == next)
        {
            return Err(
                "the operands of this inline assembly must fill the register stack from its top".into()
            );
        }
    }
    asm.before.extend(inputs.iter().rev().map(|&(number, staging)| (staging.before.clone(), number)));
    asm.after.extend(outputs.iter().map(|&(number, staging)| (staging.after.clone(), number)));
    // The statement itself pops an input that it overwrites.
    for &(number, staging) in &inputs {
        let is_tied = matches!(choices[number], Choice::Tied(_));
        if stack_register(staging).is_some_and(|register| !is_tied && !asm.clobbers.contains(&register)) {
            asm.after.push((staging.discard.clone(), number));
        }
    }
    Ok(())
}

fn stack_register(staging: &Staging) -> Option<RegId> {
    staging.register.filter(|_| !staging.discard.lines.is_empty())
}

/// The registers of the stack that constraints name, from its top.
fn stack(description: &Description) -> Vec<RegId> {
    let of = |(_, meaning): &(String, Meaning)| {
        if let Meaning::Staged(it) = meaning { stack_register(it) } else { None }
    };
    let mut registers: Vec<RegId> = description.assembler.constraints.iter().filter_map(of).collect();
    registers.sort();
    registers.dedup();
    registers
}
