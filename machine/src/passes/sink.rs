//! Moves an instruction to the one block that uses its result, if that block runs less often.
//!
//! A constant that only edges pass is made anew on each of them, if they are rare. Left where the branch is, the constants
//! of a switch would all be live at once.

use super::insertions::{Insertions, Place, is_state_read, take};
use crate::flow::{BlockNumber, Flow};
use crate::mir::{BlockId, Function, Inst, Opcode, Operand, VReg};
use crate::target::TargetMachine;

/// Filling a block that was empty costs a jump, so an edge has to be taken less often than this.
const RARE_EDGE: f32 = 0.3;

#[derive(Default)]
pub struct Sinker {
    /// For each register, the instructions that read it among those seen so far.
    users: Vec<Users>,
    /// The arguments of edges, by their blocks.
    passed: Vec<(VReg, BlockId)>,
    /// The constants that go to each edge that passes them.
    spread: Vec<(VReg, Inst)>,
    insertions: Insertions,
}

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    In(BlockId),
    /// Only the edge of one empty block.
    Edge(BlockId),
    /// Only the edges of several empty blocks, which together run this often.
    Edges(f32),
    Several,
}

impl Users {
    #[inline]
    fn add(&mut self, block: BlockId) {
        *self = match *self {
            Users::None => Users::In(block),
            Users::In(other) | Users::Edge(other) if other == block => Users::In(block),
            _ => Users::Several,
        };
    }
}

impl Sinker {
    /// Goes backwards, so that every user has its final place when a definition is met.
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &Flow) {
        if flow.order.len() == 1 {
            return;
        }
        crate::refill(&mut self.users, function.classes.len(), Users::None);
        self.passed.clear();
        for &block in flow.order.iter().rev() {
            for edge in function.edges_of(block) {
                for &argument in &function.values[edge.arguments.range()] {
                    self.note_argument(function, flow, argument, block);
                }
            }
            for at in function[block].insts.range().rev() {
                let inst = function.insts[at];
                if inst.opcode == Opcode::Removed {
                    continue;
                }
                let mut home = block;
                if let Some(&Operand::Def(result)) = function.operands_of(&inst).first()
                    && ![Users::In(block), Users::Several].contains(&self.users[result.index()])
                {
                    home = self.try_to_sink(machine, function, flow, block, at);
                }
                for vreg in function.operands_of(&inst).iter().filter_map(|operand| operand.used()) {
                    self.users[vreg.index()].add(home);
                }
            }
        }
        self.spread_constants(function);
        self.insertions.reverse();
        self.insertions.apply(function, flow, Place::Start);
    }

    fn note_argument(&mut self, function: &Function, flow: &Flow, argument: VReg, block: BlockId) {
        let frequency = |block: BlockId| if flow[block].cold { 0.0 } else { flow[block].frequency };
        let users = &mut self.users[argument.index()];
        if !is_empty(function, block) {
            return users.add(block);
        }
        *users = match *users {
            Users::None => Users::Edge(block),
            Users::Edge(other) | Users::In(other) if other == block => return,
            Users::Edge(other) => Users::Edges(frequency(other) + frequency(block)),
            Users::Edges(total) => Users::Edges(total + frequency(block)),
            Users::In(_) | Users::Several => Users::Several,
        };
        self.passed.push((argument, block));
    }

    /// Gives the block in which the instruction at `at` ends up.
    fn try_to_sink(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &Flow,
        block: BlockId,
        at: usize,
    ) -> BlockId {
        let inst = function.insts[at];
        let operands = function.operands_of(&inst);
        let Some(info) = machine.info(&inst).filter(|info| info.movable) else { return block };
        let Some(result) = machine.lone_result(operands) else { return block };
        let is_entry_value = |vreg| function.entry_values.iter().any(|&(_, value)| value == vreg);
        let inputs = operands.iter().filter(|it| it.used().is_some_and(|vreg| !is_entry_value(vreg))).count();
        let is_rare = |frequency: f32| frequency < RARE_EDGE * flow[block].frequency;
        let is_rarer = |user: BlockId| match flow[user].frequency {
            _ if flow[user].cold => inputs == 0 || !flow[block].cold,
            frequency if is_empty(function, user) => is_rare(frequency),
            frequency => frequency < flow[block].frequency,
        };
        let user = match self.users[result.index()] {
            Users::In(user) | Users::Edge(user) if user != block && is_rarer(user) => Some(user),
            Users::Edges(total) if operands.iter().all(|it| it.used().is_none()) && is_rare(total) => None,
            _ => return block,
        };
        let following = &function.insts[at + 1..function[block].insts.end as usize];
        if user.is_some_and(|user| !keeps_pressure(flow, block, user, inputs))
            || is_state_read(machine, info.writes_states, following)
        {
            return block;
        }
        let inst = take(&mut function.insts[at]);
        match user {
            Some(user) => self.insertions.add(user, inst),
            None => self.spread.push((result, inst)),
        }
        user.unwrap_or(block)
    }

    fn spread_constants(&mut self, function: &mut Function) {
        if self.spread.is_empty() {
            return;
        }
        self.spread.sort_unstable_by_key(|&(result, _)| result);
        for &(constant, block) in &self.passed {
            let Ok(found) = self.spread.binary_search_by_key(&constant, |&(result, _)| result) else {
                continue;
            };
            if !function
                .edges_of(block)
                .iter()
                .any(|edge| function.values[edge.arguments.range()].contains(&constant))
            {
                continue;
            }
            let (inst, copy) = (self.spread[found].1, function.new_vreg(function.classes[constant.index()]));
            let operands = inst.operands.duplicate(&mut function.operands);
            function.operands[operands.start as usize] = Operand::Def(copy);
            self.insertions.add(block, Inst { operands, ..inst });
            // Two edges may share their arguments.
            for edge in function[block].edges.range() {
                let arguments = function.edges[edge].arguments.duplicate(&mut function.values);
                function.edges[edge].arguments = arguments;
                let passed = function.values[arguments.range()].iter_mut();
                passed.filter(|it| **it == constant).for_each(|it| *it = copy);
            }
        }
        self.spread.clear();
    }
}

fn is_empty(function: &Function, block: BlockId) -> bool {
    function[block].insts.len() == 1
}

/// Whether it does no harm that the inputs live on from one block to the other, in place of the result.
fn keeps_pressure(flow: &Flow, from: BlockId, to: BlockId, inputs: usize) -> bool {
    let is_next =
        || flow.cfg.predecessors(BlockNumber(flow[to].position)) == [BlockNumber(flow[from].position)];
    inputs == 0 || flow[from].header == flow[to].header && (inputs == 1 || inputs == 2 && is_next())
}
