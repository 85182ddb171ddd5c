//! Strings the blocks together: jumps to the next block go, branches are inverted to fall through, small
//! blocks replace the jumps to them, and the prologue and epilogues are put in.

use dag_core::description::Control;
use dag_core::id::InstId;

use super::{Cfi, Line, inverted, label_of};
use crate::flow::Flow;
use crate::flow::layout::Layout;
use crate::frame::{Code, Frame, popped_by};
use crate::mir::{BlockId, CallSite, Function, Inst, Opcode, Operand};
use crate::target::{Fill, TargetMachine};

/// The longest blocks that are copied: one that returns, with its epilogue, and one that jumps indirectly.
/// Each copy of an indirect jump is predicted on its own, which is what makes threaded interpreters fast.
const MAX_COPIED_RETURN: usize = 3;
const MAX_COPIED_DISPATCH: usize = 16;
/// The same for a block that leads straight to such a jump.
const MAX_COPIED_LATCH: usize = 4;

#[derive(Default)]
pub struct Sequence {
    pub lines: Vec<Line>,
    /// For each block, whether anything names it.
    named: Vec<bool>,
    /// For each block, whether an indirect jump that is checked may lead to it.
    entered_indirectly: Vec<bool>,
}

pub struct Plan<'a> {
    pub machine: &'a TargetMachine<'a>,
    pub flow: &'a Flow,
    pub frame: &'a Frame,
    pub layout: &'a Layout,
    /// The instruction that marks where an indirect jump or call may lead, if such places are to be marked.
    pub landing: Option<InstId>,
}

impl Sequence {
    pub fn run(&mut self, plan: &Plan, function: &mut Function) -> Result<(), String> {
        let Plan { machine, flow, layout, .. } = *plan;
        self.lines.clear();
        self.lines.reserve(function.insts.len() + layout.blocks.len());
        crate::refill(&mut self.named, function.blocks.len(), false);
        crate::refill(&mut self.entered_indirectly, function.blocks.len(), false);
        self.mark_indirect_targets(machine, function, flow);
        if function.marks_entry {
            self.mark_landing(plan, function);
        }
        if flow.prologue.is_none() {
            self.add_prologue(plan, function)?;
        }
        for (position, &block) in layout.blocks.iter().enumerate() {
            if function.mode.optimize
                && !function.mode.is_small()
                && layout.starts_loop[block.index()]
                && machine.description.assembler.loop_align > 1
            {
                self.lines.push(Line::Align);
            }
            self.lines.push(Line::Label(block));
            self.named[block.index()] |= function[block].address.is_some();
            if function[block].address.is_some() || self.entered_indirectly[block.index()] {
                self.mark_landing(plan, function);
            }
            if flow.prologue == Some(block) {
                self.add_prologue(plan, function)?;
            }
            self.add_block(plan, function, block, layout.blocks.get(position + 1).copied())?;
        }
        self.lines.retain(|line| !matches!(line, Line::Label(block) if !self.named[block.index()]));
        // A function takes up some room, and so does a label that is compared or unwound to.
        if !matches!(self.lines.last(), Some(Line::Inst(_) | Line::Cfi(_)))
            && let Some(trap) = machine.target.digest.trap
        {
            self.lines.push(machine.synthesize(&mut function.operands, trap, Fill::NONE).into());
        }
        if let Some(Line::Cfi(Cfi::Restore)) = self.lines.last() {
            self.lines.pop();
            if let Some(at) = self.lines.iter().rposition(|line| matches!(line, Line::Cfi(Cfi::Remember))) {
                self.lines.remove(at);
            }
        }
        Ok(())
    }

    fn add_prologue(&mut self, plan: &Plan, function: &mut Function) -> Result<(), String> {
        plan.frame.prologue(&mut Code {
            machine: plan.machine,
            operands: &mut function.operands,
            out: &mut self.lines,
        })
    }

    fn mark_landing(&mut self, plan: &Plan, function: &mut Function) {
        let landing = plan.landing.map(|id| plan.machine.synthesize(&mut function.operands, id, Fill::NONE));
        self.lines.extend(landing.map(Line::Inst));
    }

    /// Finds the blocks that a jump table or the unwinder leads to.
    fn mark_indirect_targets(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        let unchecked_jump = machine.description.branches.table_jump;
        let checks_tables = !unchecked_jump
            .is_some_and(|id| machine.target.holds(&machine.description[id].guard, function.mode));
        for table in &mut function.tables {
            for target in &mut table.targets {
                *target = flow.destination(*target);
                self.named[target.index()] = true;
                self.entered_indirectly[target.index()] |= checks_tables;
            }
        }
        if function.landing_pads.is_empty() {
            return;
        }
        for operand in &function.operands {
            if let Operand::Call(CallSite { unwind: Some(landing), .. }) = *operand {
                self.named[flow.destination(landing).index()] = true;
                self.entered_indirectly[flow.destination(landing).index()] = true;
            }
        }
    }

    fn add_block(
        &mut self,
        plan: &Plan,
        function: &mut Function,
        block: BlockId,
        next: Option<BlockId>,
    ) -> Result<(), String> {
        let machine = plan.machine;
        let control = |inst: &Inst| machine.info(inst).map_or(Control::Continues, |info| info.control);
        let (insts, first) = (function.insts_of(block), function[block].insts.start as usize);
        // A rule may put more after a return, such as a trap that stops speculation.
        let is_exit = |inst: &Inst| matches!(control(inst), Control::Return | Control::TailCall);
        let exit = if function[block].edges.is_empty() { insts.iter().position(is_exit) } else { None };
        let (insts, after_exit) = insts.split_at(exit.map_or(insts.len(), |at| at + 1));
        let after_exit = first + insts.len()..first + insts.len() + after_exit.len();
        let Some((&last, body)) = insts.split_last() else { return Ok(()) };
        let branch = body.last().copied().filter(|inst| control(inst) == Control::Branch);
        for at in first..first + body.len() - usize::from(branch.is_some()) {
            let inst = function.insts[at];
            self.push(plan, function, inst);
            if machine.target.digest.has_popping_callees && control(&inst) == Control::Call {
                let popped = popped_by(function.operands_of(&inst));
                let code = &mut Code { machine, operands: &mut function.operands, out: &mut self.lines };
                plan.frame.restore_popped(code, popped)?;
            }
            let returns_twice =
                |operand: &Operand| matches!(operand, Operand::Call(site) if site.returns_twice);
            if plan.landing.is_some() && function.operands_of(&inst).iter().any(returns_twice) {
                self.mark_landing(plan, function);
            }
        }
        let destination = |inst: &Inst| Some(plan.flow.destination(label_of(&function.operands, inst)?));
        let jump = destination(&last).filter(|_| control(&last) == Control::Jump);
        if let Some(branch) = branch {
            let taken = destination(&branch);
            // Where neither edge falls through, the likelier one takes the branch and skips the jump.
            let prefers = |jump: BlockId, taken: BlockId| {
                Some(jump) != next
                    && (Some(taken) == next || plan.flow[jump].frequency > plan.flow[taken].frequency)
            };
            if let (Some(jump), Some(taken)) = (jump, taken)
                && prefers(jump, taken)
                && let Some(opposite) = inverted(machine, &mut function.operands, branch, jump)
            {
                self.push(plan, function, opposite);
                return self.go_to(plan, function, taken, next);
            }
            self.push(plan, function, branch);
        }
        if let Some(target) = jump {
            return self.go_to(plan, function, target, next);
        }
        let may_pop = machine.target.digest.has_popping_callees && control(&last) == Control::Return;
        let (mut last, popped) = (last, if may_pop { popped_by(function.operands_of(&last)) } else { 0 });
        let has_epilogue =
            exit.is_some() && !plan.flow[block].frameless && (plan.frame.epilogue_length() > 0 || popped > 0);
        if has_epilogue {
            self.lines.push(Line::Cfi(Cfi::Remember));
            let eh_return = machine.description.frame.eh_return.map(Opcode::Target) == Some(last.opcode);
            let code = &mut Code { machine, operands: &mut function.operands, out: &mut self.lines };
            plan.frame.epilogue(code, eh_return)?;
            last = code.pop_arguments(last, popped)?;
        }
        self.push(plan, function, last);
        after_exit.for_each(|at| self.push(plan, function, function.insts[at]));
        self.lines.extend(has_epilogue.then_some(Line::Cfi(Cfi::Restore)));
        Ok(())
    }

    fn go_to(
        &mut self,
        plan: &Plan,
        function: &mut Function,
        target: BlockId,
        next: Option<BlockId>,
    ) -> Result<(), String> {
        if Some(target) == next {
            return Ok(());
        }
        if function.mode.optimize && is_worth_copying(plan, function, target) {
            return self.add_block(plan, function, target, None);
        }
        let jump = plan.machine.jump(&mut function.operands, target);
        self.push(plan, function, jump);
        Ok(())
    }

    /// Its labels are made to lead past the blocks that are left out.
    #[inline(always)]
    fn push(&mut self, plan: &Plan, function: &mut Function, inst: Inst) {
        if plan.machine.info(&inst).is_none_or(|info| info.terminates) {
            for operand in &mut function.operands[inst.operands.range()] {
                if let Operand::Label(target) = operand {
                    *target = plan.flow.destination(*target);
                    self.named[target.index()] = true;
                }
            }
        }
        self.lines.push(Line::Inst(inst));
    }
}

/// Only a block that leads straight to an indirect jump ends with a jump to a label, so copying never goes far.
fn is_worth_copying(plan: &Plan, function: &Function, block: BlockId) -> bool {
    let insts = function.insts_of(block);
    let ending = |block| Some(plan.machine.info(function.insts_of(block).last()?)?.control);
    let epilogue = if plan.flow[block].frameless { 0 } else { plan.frame.epilogue_length() };
    let limit = match (ending(block), function.edges_of(block)) {
        _ if plan.flow.prologue == Some(block) => 0,
        // A lone return is no longer than the jump to it.
        (Some(Control::Return), _) if function.mode.is_small() => 1_usize.saturating_sub(epilogue),
        _ if function.mode.is_small() => 0,
        (Some(Control::Return), _) => MAX_COPIED_RETURN.saturating_sub(epilogue),
        (Some(Control::IndirectJump), _) => MAX_COPIED_DISPATCH,
        (Some(Control::Jump), [edge]) => {
            let next = plan.flow.destination(edge.target);
            let dispatches =
                ending(next) == Some(Control::IndirectJump) && is_worth_copying(plan, function, next);
            if dispatches { MAX_COPIED_LATCH } else { 0 }
        }
        _ => 0,
    };
    let plain = |inst: &Inst| matches!(inst.opcode, Opcode::Target(id) if !plan.machine[id].calls);
    !insts.is_empty() && insts.len() <= limit && insts.iter().all(plain)
}
