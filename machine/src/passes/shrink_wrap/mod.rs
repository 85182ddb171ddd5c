//! Shrink-wrapping: the first few blocks of a function run without a frame, if they can return without one.
//!
//! Those blocks are *frameless*, and one block, which has the prologue, leads from them to all the others. A short block that
//! returns from both sides is copied. A value that has to outlast a call is copied after the prologue, so that it needs no
//! callee-saved register before. The allocator knows nothing of this, so `confirm` checks its work.

mod confirm;
mod region;

use smallvec::SmallVec;

pub use self::confirm::confirm;
use self::region::{Blocks, is_light, light_blocks, narrow};
use super::insertions::{Insertions, Place};
use crate::flow::{BlockNumber, Flow};
use crate::mir::{BlockId, Function, Inst, Opcode, Operand, Run, VReg};
use crate::target::TargetMachine;

/// How many copies of blocks that return may be made.
const MAX_COPIES: usize = 4;
/// The prologue moves if it then runs in at most this share of the calls.
const MAX_SHARE: f32 = 0.8;

#[derive(Default)]
pub struct ShrinkWrapper {
    /// For each register that is defined before the prologue, its name afterwards.
    names: Vec<Option<VReg>>,
    insertions: Insertions,
}

impl ShrinkWrapper {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &mut Flow) {
        let request = function.frame_request;
        // These prologues may overwrite any register that holds no argument, or have to come before everything.
        let is_special = request.naked
            || request.split_stack
            || function.probes.is_some()
            || function.saves_all
            || function.convention != 0
            || machine.allocates_pairs()
            || machine.description.conventions[0].callee_pops;
        if is_special
            || !is_light(machine, function, flow, BlockId(0))
            || !flow.order.iter().any(|&it| flow[it].calls)
        {
            return;
        }
        let mut frameless = light_blocks(machine, function, flow);
        let Some(prologue) = narrow(machine, function, flow, &mut frameless) else { return };
        let returns_elsewhere = |block: &BlockId| matches!(function.edges_of(*block), [edge] if edge.target != prologue && !frameless.contains(&edge.target));
        let copiers: Blocks = frameless.iter().copied().filter(returns_elsewhere).collect();
        if copiers.len() > MAX_COPIES || !flow[prologue].cold && flow[prologue].frequency > MAX_SHARE {
            return;
        }
        frameless.iter().for_each(|&block| flow[block].frameless = true);
        flow.prologue = Some(prologue);
        copiers.iter().for_each(|&block| copy_return(function, flow, block));
        if !copiers.is_empty() {
            flow.build_cfg(function);
        }
        self.split_live_ranges(machine, function, flow, &frameless, prologue);
    }

    /// Renames the uses that may come after a call.
    fn split_live_ranges(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &Flow,
        frameless: &[BlockId],
        prologue: BlockId,
    ) {
        crate::refill(&mut self.names, function.classes.len(), None);
        for &block in frameless {
            let insts = function.insts_of(block).iter().filter(|inst| inst.opcode != Opcode::Removed);
            let operands = insts.flat_map(|inst| function.operands_of(inst));
            let defined =
                operands.filter_map(|it| it.defined()).chain(function.params_of(block).iter().copied());
            defined.for_each(|vreg| self.names[vreg.index()] = Some(vreg));
        }
        function.params_of(prologue).iter().for_each(|&vreg| self.names[vreg.index()] = Some(vreg));
        let mut late: SmallVec<[bool; 64]> = SmallVec::from_elem(false, flow.order.len());
        for (position, &block) in flow.order.iter().enumerate().filter(|&(_, &block)| !flow[block].frameless)
        {
            let predecessors = flow.cfg.predecessors(BlockNumber::new(position));
            let mut is_late = predecessors.iter().any(|it| it.index() >= position || late[it.index()]);
            for at in function[block].insts.range() {
                let inst = function.insts[at];
                for index in inst.operands.range().filter(|_| is_late && inst.opcode != Opcode::Removed) {
                    function.operands[index] = match function.operands[index] {
                        Operand::Use(vreg) => Operand::Use(self.rename(function, vreg, prologue)),
                        Operand::FixedUse(vreg, register) => {
                            Operand::FixedUse(self.rename(function, vreg, prologue), register)
                        }
                        other => other,
                    };
                }
                is_late |= machine.info(&inst).is_some_and(|info| info.calls);
            }
            late[position] = is_late;
            // A parameter would share its register with the argument, so these count wherever they are.
            for edge in function[block].edges.range() {
                let arguments = function.edges[edge].arguments.duplicate(&mut function.values);
                function.edges[edge].arguments = arguments;
                for index in arguments.range() {
                    function.values[index] = self.rename(function, function.values[index], prologue);
                }
            }
        }
        self.insertions.apply(function, flow, Place::Start);
    }

    #[inline]
    fn rename(&mut self, function: &mut Function, vreg: VReg, prologue: BlockId) -> VReg {
        let Some(Some(name)) = self.names.get_mut(vreg.index()) else { return vreg };
        if *name == vreg {
            *name = function.new_vreg(function.classes[vreg.index()]);
            let operands = Run::append(&mut function.operands, [Operand::Def(*name), Operand::Use(vreg)]);
            self.insertions.add(prologue, Inst::new(Opcode::Copy, operands));
        }
        *name
    }
}

/// Replaces the jump that ends `block` by a copy of the block that it leads to.
fn copy_return(function: &mut Function, flow: &mut Flow, block: BlockId) {
    let edge = function.edges_of(block)[0];
    let arguments = function.values[edge.arguments.range()].iter().copied();
    let mut names: SmallVec<[(VReg, VReg); 8]> =
        function.params_of(edge.target).iter().copied().zip(arguments).collect();
    let (old, start) = (function[block].insts.range(), function.insts.len() as u32);
    function.insts.extend_from_within(old.start..old.end - flow[block].tail as usize);
    function.insts[old].iter_mut().for_each(|inst| inst.opcode = Opcode::Removed);
    for at in function[edge.target].insts.range() {
        let inst = function.insts[at];
        let operands = inst.operands.duplicate(&mut function.operands);
        for index in operands.range().filter(|_| inst.opcode != Opcode::Removed) {
            let mut operand = function.operands[index];
            match &mut operand {
                Operand::Def(vreg) | Operand::FixedDef(vreg, _) => {
                    names.push((*vreg, function.new_vreg(function.classes[vreg.index()])));
                    *vreg = names[names.len() - 1].1;
                }
                Operand::Use(vreg) | Operand::FixedUse(vreg, _) => {
                    *vreg = names.iter().find(|name| name.0 == *vreg).map_or(*vreg, |name| name.1);
                }
                _ => {}
            }
            function.operands[index] = operand;
        }
        function.insts.push(Inst { operands, ..inst });
    }
    (function[block].insts, function[block].edges) =
        (Run { start, end: function.insts.len() as u32 }, Run::default());
    flow[block].tail = flow[edge.target].tail;
    flow[edge.target].predecessors -= 1;
}
