//! Makes the result of a rule that has matched.

use smallvec::SmallVec;

use super::Phases;
use super::matcher::{Match, constant};
use crate::attrs::Flags;
use crate::description::{Control, Custom, Effect};
use crate::graph::{Draft, Memory, NodeId, Role, Value};
use crate::host::{Host, Progress};
use crate::id::{ClassId, InstId, RegId};
use crate::key::Key;
use crate::op::{Behaviour, Op};
use crate::tables::Action;
use crate::ty::{Ty, low_mask, sign_extend};

/// What became of the root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Made {
    /// It is now the last machine node of the result.
    InPlace,
    /// The values for its results are on the stack.
    Values,
}

/// The node that is being rewritten.
#[derive(Clone, Copy)]
struct Root {
    id: NodeId,
    /// Its uses before anything was made.
    uses: u32,
}

impl<H: Host> Phases<'_, H> {
    /// Makes the result. If that fails or needs the root itself, the graph stays as it was.
    pub(super) fn make_result(&mut self, root: NodeId, found: Match) -> Option<Made> {
        let (len, root) = (self.dag.len(), Root { id: root, uses: self.dag[root].use_count() });
        self.dag.move_to(root.id);
        self.scratch.stack.clear();
        self.scratch.names.clear();
        let rule = self.target.tables.outcomes[found.outcome as usize].rule;
        self.host.observe(self.dag, Progress::Fired { rule, node: root.id });
        let made =
            self.perform(root, found, true).filter(|&made| made == Made::InPlace || !self.needs(root, 0));
        if made.is_none() {
            self.dag.discard_since(len);
            self.host.observe(self.dag, Progress::Abandoned);
        }
        made
    }

    /// Whether the root has gained a use, or is on the stack at `from` or above.
    fn needs(&self, root: Root, from: usize) -> bool {
        self.dag[root.id].use_count() != root.uses
            || self.scratch.stack[from..].iter().any(|value| value.node() == root.id)
    }

    fn perform(&mut self, root: Root, found: Match, outermost: bool) -> Option<Made> {
        let tables = &self.target.tables;
        let actions = &tables.outcomes[found.outcome as usize].actions;
        let (frame, names) = (found.frame as usize, self.scratch.names.len());
        let mut last = [root.id.value(); 2];
        for (index, action) in actions.iter().enumerate() {
            let (dag, frames) = (&mut *self.dag, &self.scratch.frames);
            let slot = |slot: u16| frames.slots[frame + usize::from(slot)];
            let number = |number: u16| frames.numbers[frame + usize::from(number)];
            let value = match *action {
                Action::Slot(at) => slot(at).value,
                Action::Operand(at) => {
                    let (value, operand) = (slot(at).value, slot(at).operand);
                    let rule = tables.outcomes[operand.outcome as usize].rule;
                    self.host.observe(dag, Progress::OperandMatched { rule, value });
                    self.perform(root, operand, false)?;
                    continue;
                }
                Action::SlotImmediate { slot: at, ty, whole } => {
                    let (bits, width) = constant(dag, slot(at).value, whole)?;
                    dag.immediate(ty, sign_extend(bits, width))
                }
                Action::Const { number: at, ty, whole: true } => dag.constant(ty, number(at) as u128),
                Action::Const { number: at, ty, whole: false } => dag.int(ty, number(at)),
                Action::Immediate { number: at, ty } => dag.immediate(ty, number(at)),
                Action::Symbol { slot: at, addend } => {
                    let addend = addend.map_or(0, |at| sign_extend(number(at) as u128, dag.pointer().bits()));
                    dag.symbol_operand(dag[slot(at).value].symbol(), addend as i64)
                }
                Action::Register(ty, register) => dag.register(ty, register),
                Action::Condition(condition) => dag.condition(condition),
                Action::ConstantRegister(class) => {
                    let value = self.scratch.stack.pop()?;
                    self.constant_register(class, value)
                        .map_or(value, |id| self.dag.register(self.dag.ty(value), id))
                }
                Action::Node { key, flags, arity, results, taken } => {
                    let from = self.scratch.stack.len() - usize::from(arity);
                    let results = &tables.result_types[usize::from(results)][..];
                    let is_all =
                        outermost && index + 1 == actions.len() && from == 0 && taken.unwrap_or(0) == 0;
                    match key.op {
                        Op::Machine(inst) => match self.make_machine(root, inst, results, from, is_all)? {
                            id if id == root.id => return Some(Made::InPlace),
                            id => last = [id.value(), id.result(1)],
                        },
                        _ => {
                            last = self.make_node(root.id, key, flags, results, from);
                            self.scratch.stack.truncate(from);
                        }
                    }
                    let Some(taken) = taken else { continue };
                    result_of(last, taken)
                }
                Action::Runtime { routine, ty, arity } => {
                    let from = self.scratch.stack.len() - usize::from(arity);
                    let name = &tables.routines[usize::from(routine)];
                    let value = self.host.runtime_call(dag, name, &self.scratch.stack[from..], ty)?;
                    self.scratch.stack.truncate(from);
                    value
                }
                Action::NameResult(result) => {
                    self.scratch.names.push(result_of(last, result));
                    continue;
                }
                Action::Name => {
                    self.scratch.names.extend(self.scratch.stack.pop());
                    continue;
                }
                Action::Named(name) => self.scratch.names[names + usize::from(name)],
            };
            self.scratch.stack.push(value);
        }
        self.scratch.names.truncate(names);
        Some(Made::Values)
    }

    fn constant_register(&self, class: ClassId, value: Value) -> Option<RegId> {
        let (bits, description) = (self.dag.as_constant(value)?, &self.target.description);
        let mask = low_mask(self.dag.ty(value).bits());
        let holds_it = |id: &RegId| description[*id].constant.is_some_and(|own| own as u128 & mask == bits);
        description[class].constants.iter().copied().find(holds_it)
    }

    /// Any node but an instruction, from the operands on the stack.
    fn make_node(&mut self, root: NodeId, key: Key, flags: Flags, results: &[Ty], from: usize) -> [Value; 2] {
        let (dag, description) = (&mut *self.dag, &self.target.description);
        let operands = &mut self.scratch.stack[from..];
        let id = match (key.op, key.op.behaviour()) {
            (Op::Custom(custom), _) => {
                let Custom { effect, reads_memory, .. } = description[custom];
                let role = match effect {
                    Effect::Presumed | Effect::Yes if dag[root].role() == Role::Effect => Role::Effect,
                    Effect::Yes => Role::Kept,
                    _ if reads_memory && dag.is_ordered(root) => Role::Effect,
                    Effect::Presumed if self.scratch.frames.reads_memory => Role::Reads,
                    _ if reads_memory && self.scratch.frames.reads_memory => Role::Reads,
                    _ => Role::Pure,
                };
                dag.custom_as(role, description, custom, operands)
            }
            (Op::Merge, _) | (_, None) => {
                if matches!(key.op, Op::Form(form) if description.frame.forms.contains(&form))
                    && dag.op(operands[0]) == Op::StackSlot
                {
                    operands[0] = dag.slot_operand(dag[operands[0]].slot());
                }
                dag.add(Draft::pure(key, results, operands))
            }
            (_, Some(Behaviour::Reads)) => {
                let invariant = !self.scratch.frames.reads_memory;
                let memory = Memory {
                    access: key.access,
                    volatile: dag.is_ordered(root),
                    invariant,
                    ..Memory::default()
                };
                dag.read(key, operands[0], memory).node()
            }
            (Op::Store | Op::TruncStore, _) => dag.tagged_effect(key, operands, dag.is_ordered(root).into()),
            (_, Some(Behaviour::Effect)) => dag.effect(key, operands),
            _ => return dag.make(key, operands, flags),
        };
        [id.value(), id.result(1)]
    }

    /// An instruction, from the operands on the stack, which it pops. If it is all that is left to make, the root
    /// becomes it.
    fn make_machine(
        &mut self,
        root: Root,
        id: InstId,
        outs: &[Ty],
        from: usize,
        is_all: bool,
    ) -> Option<NodeId> {
        let (inst, node) = (&self.target.description[id], &self.dag[root.id]);
        let role = match node.role() {
            Role::Effect if inst.has_effect || (inst.reads_memory && self.dag.is_ordered(root.id)) => {
                Role::Effect
            }
            _ if inst.has_effect => Role::Kept,
            _ if inst.reads_memory && self.scratch.frames.reads_memory => Role::Reads,
            _ => Role::Pure,
        };
        let takes_over = matches!(inst.control, Control::Call | Control::TailCall | Control::Return)
            && matches!(node.op(), Op::Call | Op::TailCall | Op::Return);
        let mut all_results = SmallVec::<[Ty; 4]>::new();
        if takes_over {
            let callee = usize::from(node.op() != Op::Return);
            self.scratch.stack.extend_from_slice(&self.dag.operands(root.id)[callee..]);
            all_results.extend(outs.iter().copied().chain(self.dag.result_types(root.id)));
        }
        let (results, payload) = if takes_over { (&all_results[..], node.payload) } else { (outs, [0; 2]) };
        let key = Key::new(Op::Machine(id), Ty::VOID);
        let draft = Draft { role, payload, ..Draft::pure(key, results, &self.scratch.stack[from..]) };
        let same_results =
            if takes_over { outs.is_empty() } else { node.result_count() <= outs.len().min(1) };
        if is_all && same_results {
            if self.needs(root, from) {
                return None;
            }
            self.dag.overwrite(root.id, draft);
            return Some(root.id);
        }
        let made = self.dag.add(draft);
        self.scratch.stack.truncate(from);
        self.scratch.stack.extend((outs.len()..results.len()).map(|index| made.result(index)));
        Some(made)
    }
}

/// A folded operation may have two results that belong to different nodes.
fn result_of(last: [Value; 2], index: u8) -> Value {
    last.get(usize::from(index)).copied().unwrap_or_else(|| last[0].node().result(index.into()))
}
