//! Chooses the blocks that run without a frame.

use dag_core::description::Control;
use smallvec::SmallVec;

use crate::flow::{BlockNumber, Flow};
use crate::mir::{BlockId, Function, Inst, Opcode, Operand};
use crate::target::TargetMachine;

/// It bounds the work, which is cubic in their number.
const MAX_FRAMELESS: usize = 24;
/// The longest block that is copied.
const MAX_RETURN: usize = 4;

pub type Blocks = SmallVec<[BlockId; MAX_FRAMELESS]>;

/// Whether a block is in no loop, and shows no need of a frame.
pub fn is_light(machine: &TargetMachine, function: &Function, flow: &Flow, block: BlockId) -> bool {
    let is_plain = |inst: &Inst| match inst.opcode {
        Opcode::Target(id) => {
            !machine[id].links
                && Some(id) != machine.description.frame.eh_return
                && !function.operands_of(inst).iter().any(|it| matches!(it, Operand::Slot(_)))
        }
        opcode => matches!(opcode, Opcode::Entry | Opcode::Removed | Opcode::Undefined | Opcode::Unreachable),
    };
    !flow[block].calls && flow[block].header.is_none() && function.insts_of(block).iter().all(is_plain)
}

fn is_entered_only_from(flow: &Flow, block: BlockId, blocks: &[BlockId]) -> bool {
    let predecessors = flow.cfg.predecessors(BlockNumber(flow[block].position));
    predecessors.iter().all(|it| blocks.contains(&flow.order[it.index()]))
}

/// The light blocks that only others of them lead to. Each comes after its predecessors.
pub fn light_blocks(machine: &TargetMachine, function: &Function, flow: &Flow) -> Blocks {
    let (mut blocks, mut next) = (Blocks::from_slice(&[BlockId(0)]), 0);
    while let Some(&block) = blocks.get(next) {
        next += 1;
        for target in function.edges_of(block).iter().map(|edge| edge.target) {
            if blocks.len() < MAX_FRAMELESS
                && !blocks.contains(&target)
                && is_entered_only_from(flow, target, &blocks)
                && is_light(machine, function, flow, target)
            {
                blocks.push(target);
            }
        }
    }
    blocks
}

/// Gives up blocks, from the last, until only one way leads on from the rest, and gives where that goes.
pub fn narrow(
    machine: &TargetMachine,
    function: &Function,
    flow: &Flow,
    frameless: &mut Blocks,
) -> Option<BlockId> {
    let is_copyable = |block: BlockId| {
        let insts = function.insts_of(block);
        let returns =
            insts.last().and_then(|last| machine.info(last)).is_some_and(|it| it.control == Control::Return);
        let is_short = insts.len() <= 4 * MAX_RETURN
            && insts.iter().filter(|it| it.opcode != Opcode::Removed).count() <= MAX_RETURN;
        returns && is_short && function[block].edges.is_empty() && is_light(machine, function, flow, block)
    };
    loop {
        let mut ways = frameless
            .iter()
            .rev()
            .flat_map(|&from| function.edges_of(from).iter().map(move |edge| (from, edge.target)))
            .filter(|&(from, to)| {
                let is_copied = || {
                    function[from].edges.len() == 1
                        && is_copyable(to)
                        && !is_entered_only_from(flow, to, frameless)
                };
                !frameless.contains(&to) && !is_copied()
            });
        let (last, target) = ways.next()?;
        let is_passage = flow[target].predecessors == 1 && function[last].edges.len() == 1;
        if !is_passage
            && ways.all(|(_, other)| other == target)
            && is_entered_only_from(flow, target, frameless)
        {
            return Some(target);
        }
        let mut kept = Blocks::new();
        for &block in frameless.iter().filter(|&&block| block != last) {
            if is_entered_only_from(flow, block, &kept) {
                kept.push(block);
            }
        }
        *frameless = kept;
    }
}
