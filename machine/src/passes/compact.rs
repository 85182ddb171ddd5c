//! Stores and numbers the blocks, the code and the registers of a very large function in the order in which later
//! passes walk them.
//!
//! Finding loops may order the blocks quite differently from how they were built. Once a function outgrows the
//! processor's cache, every pass would then wait for memory at each block.

use crate::flow::Flow;
use crate::mir::{Block, BlockId, Function, Operand, Run, VReg, ValueLocation};

/// Hands out new numbers, in the order in which the old ones are first met.
struct Numbers {
    new: Vec<u32>,
    old: Vec<u32>,
}

pub fn run(function: &mut Function, flow: &mut Flow) {
    let (mut blocks, mut vregs) = (Numbers::new(function.blocks.len()), Numbers::new(function.classes.len()));
    flow.order.iter().for_each(|block| _ = blocks.of(block.0));
    blocks.complete();
    let block = |old: BlockId| BlockId(blocks.new[old.index()]);
    function.blocks = blocks.permuted(&function.blocks);
    flow.renumber(&blocks.old, block);
    move_code(function, flow.order.len());

    function.operands.iter_mut().for_each(|operand| rename(operand, block, &mut vregs));
    function.edges.iter_mut().for_each(|edge| edge.target = block(edge.target));
    for table in &mut function.tables {
        table.from = block(table.from);
        table.targets.iter_mut().for_each(|target| *target = block(*target));
    }
    function.landing_pads.iter_mut().for_each(|pad| pad.block = block(pad.block));
    function.source_map.blocks.iter_mut().flatten().for_each(|open| *open = block(*open));

    vregs.complete();
    (function.classes, function.aliases) =
        (vregs.permuted(&function.classes), vregs.permuted(&function.aliases));
    let located = function.source_map.parts.iter_mut().filter_map(|part| match part {
        Some(ValueLocation::Register(vreg, _)) => Some(vreg),
        _ => None,
    });
    let entries = function.entry_values.iter_mut().map(|(_, vreg)| vreg);
    for vreg in function.aliases.iter_mut().chain(&mut function.values).chain(entries).chain(located) {
        *vreg = VReg(vregs.new[vreg.index()]);
    }
}

/// The first so many blocks are reachable, and the others are left empty.
fn move_code(function: &mut Function, reachable: usize) {
    let (blocks, unused) = function.blocks.split_at_mut(reachable);
    unused
        .iter_mut()
        .for_each(|own| *own = Block { address: own.address, cold: own.cold, ..Block::default() });
    gather(&mut function.insts, blocks.iter_mut().map(|block| &mut block.insts));
    gather(&mut function.operands, function.insts.iter_mut().map(|inst| &mut inst.operands));
    gather(&mut function.edges, blocks.iter_mut().map(|block| &mut block.edges));
    let arguments = function.edges.iter_mut().map(|edge| &mut edge.arguments);
    gather(&mut function.values, blocks.iter_mut().map(|block| &mut block.params).chain(arguments));
}

/// Keeps only these runs of a pool, in this order. With one pool at a time, the processor waits for many loads at once.
fn gather<'r, T: Copy>(pool: &mut Vec<T>, runs: impl Iterator<Item = &'r mut Run>) {
    let old = std::mem::replace(pool, Vec::with_capacity(pool.len()));
    runs.for_each(|run| *run = Run::append(pool, old[run.range()].iter().copied()));
}

fn rename(operand: &mut Operand, block: impl Fn(BlockId) -> BlockId, vregs: &mut Numbers) {
    use Operand::*;
    match operand {
        Use(vreg) | Def(vreg) | FixedUse(vreg, _) | FixedDef(vreg, _) | EarlyDef(vreg) | TiedDef(vreg, _) => {
            *vreg = VReg(vregs.of(vreg.0));
        }
        Label(target) => *target = block(*target),
        Call(site) => site.unwind = site.unwind.map(block),
        Reg(_) | Imm(_) | Symbol { .. } | Form(_) | Condition(_) | Slot(_) | State => {}
    }
}

impl Numbers {
    const NONE: u32 = u32::MAX;

    fn new(count: usize) -> Numbers {
        Numbers { new: vec![Numbers::NONE; count], old: Vec::with_capacity(count) }
    }

    fn of(&mut self, old: u32) -> u32 {
        let new = &mut self.new[old as usize];
        if *new == Numbers::NONE {
            *new = self.old.len() as u32;
            self.old.push(old);
        }
        *new
    }

    /// Numbers those that haven't been met.
    fn complete(&mut self) {
        (0..self.new.len() as u32).for_each(|old| _ = self.of(old));
    }

    fn permuted<T: Copy>(&self, items: &[T]) -> Vec<T> {
        self.old.iter().map(|&old| items[old as usize]).collect()
    }
}
