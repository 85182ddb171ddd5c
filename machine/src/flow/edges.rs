//! Puts a block on each edge that may need moves of its own, and takes it out again if it got none.

use dag_core::description::Control;

use super::Flow;
use crate::mir::{BlockId, Edge, Function, Inst, Operand, Run};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct EdgeSplitter {
    /// For each successor of the block at hand, what now stands before it.
    detours: Vec<BlockId>,
    table_owners: Vec<(BlockId, usize)>,
    /// The order of the blocks before any was added.
    order: Vec<BlockId>,
}

impl EdgeSplitter {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &mut Flow) {
        crate::refill(&mut self.detours, function.blocks.len(), BlockId(0));
        self.table_owners.clear();
        self.table_owners
            .extend(function.tables.iter().enumerate().map(|(index, table)| (table.from, index)));
        self.table_owners.sort_unstable();
        // Each new block follows the one that it leaves.
        std::mem::swap(&mut self.order, &mut flow.order);
        flow.order.clear();
        let is_local = machine.allocates_locally(function.mode);
        for &block in &self.order {
            flow.order.push(block);
            let insts = function[block].insts;
            let tail = (insts.end - flow[block].tail) as usize..insts.end as usize;
            // The allocator puts the moves into a join before the tail, so that has to be a bare jump.
            if function[block].edges.is_empty() || is_jump(machine, &function.insts[tail.start]) {
                continue;
            }
            // The local allocator moves only arguments, and what the tail defines.
            let defines = |inst: &Inst| function.operands_of(inst).iter().any(|it| it.defined().is_some());
            let splits_all = !is_local || function.insts[tail.clone()].iter().any(defines);
            if !splits_all && function.edges_of(block).iter().all(|edge| edge.arguments.is_empty()) {
                continue;
            }
            for index in function[block].edges.range() {
                let edge = function.edges[index];
                if flow[edge.target].predecessors > 1 && (splits_all || !edge.arguments.is_empty()) {
                    let detour = insert_block(machine, function, flow, edge);
                    function.edges[index] = Edge { target: detour, arguments: Run::default(), ..edge };
                }
                self.detours[edge.target.index()] = function.edges[index].target;
            }
            for inst in &function.insts[tail.clone()] {
                for operand in &mut function.operands[inst.operands.range()] {
                    if let Operand::Label(target) = operand {
                        *target = self.detours[target.index()];
                    }
                }
            }
            let is_indirect = |inst| machine.info(inst).is_some_and(|it| it.control == Control::IndirectJump);
            if function.insts[tail].iter().any(is_indirect) {
                self.redirect_indirect(function, flow, block);
            }
        }
    }

    fn redirect_indirect(&self, function: &mut Function, flow: &Flow, block: BlockId) {
        if let Ok(found) = self.table_owners.binary_search_by_key(&block, |&(from, _)| from) {
            for target in &mut function.tables[self.table_owners[found].1].targets {
                *target = self.detours[target.index()];
            }
            return;
        }
        for index in function[block].edges.range() {
            let detour = function.edges[index].target;
            if detour.index() >= self.detours.len() && flow[detour].predecessors == 1 {
                let target = function.edges_of(detour)[0].target;
                function[detour].address = function[target].address.take();
            }
        }
    }
}

fn insert_block(machine: &TargetMachine, function: &mut Function, flow: &mut Flow, edge: Edge) -> BlockId {
    let block = flow.new_block(function);
    let jump = machine.jump(&mut function.operands, edge.target);
    function[block].insts = Run::append(&mut function.insts, [jump]);
    function[block].edges = Run::append(&mut function.edges, [edge]);
    (flow[block].predecessors, flow[block].tail) = (1, 1);
    flow.order.push(block);
    block
}

fn is_jump(machine: &TargetMachine, inst: &Inst) -> bool {
    machine.info(inst).is_some_and(|info| info.control == Control::Jump)
}

/// After allocation: sends control past the blocks that only jump.
pub fn skip_empty_blocks(machine: &TargetMachine, function: &mut Function, flow: &mut Flow) {
    // Going backwards, a forward edge leads to a block that is already settled. A loop's header stays.
    for position in (1..flow.order.len()).rev() {
        let block = flow.order[position];
        let ([inst], [edge]) = (function.insts_of(block), function.edges_of(block)) else { continue };
        let target = flow.destination(edge.target);
        let settled =
            flow[edge.target].position as usize > position || !only_jumps(machine, function, target);
        if !is_jump(machine, inst) || !settled || target == block || flow.prologue == Some(block) {
            continue;
        }
        // Two addresses never share a block, as a program may compare them.
        if function[block].address.is_some() {
            if function[target].address.is_some() {
                continue;
            }
            function[target].address = function[block].address.take();
        }
        flow[block].forward = Some(target);
    }
}

fn only_jumps(machine: &TargetMachine, function: &Function, block: BlockId) -> bool {
    matches!(function.insts_of(block), [inst] if is_jump(machine, inst))
}
