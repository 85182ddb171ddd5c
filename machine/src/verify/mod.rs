//! Checks the promises that the passes make to one another. A debug build does so after every pass.

mod operands;
mod ssa;

use rustc_hash::FxHashSet;

use crate::flow::Flow;
use crate::mir::{BlockId, Function, Inst, Line, Opcode, Operand};
use crate::target::TargetMachine;

/// What a function is like before it is normalised: each instruction has the operands that it should.
pub fn selected(machine: &TargetMachine, function: &Function) -> Result<(), String> {
    let mut blocks = (0..function.blocks.len()).map(BlockId::new);
    blocks.try_for_each(|block| {
        in_block(block, || {
            live_insts(function, block).try_for_each(|inst| operands::check(machine, function, inst))
        })
    })
}

/// What a function is like from when it is normalised until it is allocated.
pub fn normalised(machine: &TargetMachine, function: &Function, flow: &Flow) -> Result<(), String> {
    for &block in &flow.order {
        in_block(block, || {
            live_insts(function, block).try_for_each(|inst| operands::check(machine, function, inst))?;
            check_exits(machine, function, flow, block)
        })?;
    }
    ssa::check(machine, function, flow)
}

pub fn allocated(machine: &TargetMachine, function: &Function, flow: &Flow) -> Result<(), String> {
    let check =
        |block| function.insts_of(block).iter().try_for_each(|inst| check_physical(machine, function, inst));
    flow.order.iter().try_for_each(|&block| in_block(block, || check(block)))
}

pub fn laid_out(machine: &TargetMachine, function: &Function, lines: &[Line]) -> Result<(), String> {
    let mut labels = FxHashSet::default();
    for line in lines {
        if let Line::Label(block) = line
            && !labels.insert(*block)
        {
            return Err(format!("bb{} is placed twice", block.0));
        }
    }
    for line in lines {
        let Line::Inst(inst) = line else { continue };
        check_physical(machine, function, inst)?;
        if let Some(target) = labels_of(function, inst).find(|target| !labels.contains(target)) {
            return Err(format!("bb{} is named, but not placed", target.0));
        }
    }
    Ok(())
}

/// Each jump that has a delay slot is followed by an instruction that stays in line.
pub fn delay_slots(machine: &TargetMachine, lines: &[Line]) -> Result<(), String> {
    let mut insts =
        lines.iter().filter_map(|line| if let Line::Inst(inst) = line { Some(inst) } else { None });
    while insts.any(|inst| machine.has_delay_slot(inst)) {
        if insts
            .next()
            .and_then(|filler| machine.info(filler))
            .is_none_or(|info| info.terminates || info.calls)
        {
            return Err("a delay slot has no instruction that may be there".into());
        }
    }
    Ok(())
}

fn in_block(block: BlockId, check: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    check().map_err(|message| format!("bb{}: {message}", block.0))
}

fn live_insts(function: &Function, block: BlockId) -> impl Iterator<Item = &Inst> {
    function.insts_of(block).iter().filter(|inst| inst.opcode != Opcode::Removed)
}

fn labels_of(function: &Function, inst: &Inst) -> impl Iterator<Item = BlockId> {
    function
        .operands_of(inst)
        .iter()
        .filter_map(|it| if let Operand::Label(block) = *it { Some(block) } else { None })
}

/// Only a block's tail leaves it, and only along its edges.
fn check_exits(
    machine: &TargetMachine,
    function: &Function,
    flow: &Flow,
    block: BlockId,
) -> Result<(), String> {
    let (insts, tail) = (function.insts_of(block), flow[block].tail as usize);
    if !(1..=insts.len()).contains(&tail) {
        return Err("it has no tail".into());
    }
    let (body, tail) = insts.split_at(insts.len() - tail);
    if body.iter().any(|inst| machine.info(inst).is_some_and(|info| info.terminates)) {
        return Err("an instruction before its tail may leave it".into());
    }
    let targets: FxHashSet<BlockId> = function.edges_of(block).iter().map(|edge| edge.target).collect();
    match tail.iter().flat_map(|inst| labels_of(function, inst)).find(|label| !targets.contains(label)) {
        Some(label) => Err(format!("it names bb{}, but has no edge to it", label.0)),
        None => Ok(()),
    }
}

fn check_physical(machine: &TargetMachine, function: &Function, inst: &Inst) -> Result<(), String> {
    use Operand::{Def, EarlyDef, Slot, TiedDef, Use};
    let is_virtual =
        |operand: &Operand| matches!(operand, Use(_) | Def(_) | EarlyDef(_) | TiedDef(..) | Slot(_));
    if !matches!(inst.opcode, Opcode::Target(_) | Opcode::InlineAsm(_)) {
        return Err("a pseudo-instruction is left after allocation".into());
    } else if function.operands_of(inst).iter().any(is_virtual) {
        return Err("a virtual register or a slot is left after allocation".into());
    }
    operands::check(machine, function, inst)
}
