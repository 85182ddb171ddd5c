//! Turns operations into machine nodes, users first.
//!
//! Constants and addresses wait until last, so that every pattern sees them for what they are, and those that
//! all became immediates are gone by then.

use smallvec::SmallVec;

use super::lower::FUEL_PER_NODE;
use super::matcher::Match;
use super::result::Made;
use super::{Error, Phases, is_generic};
use crate::graph::{Draft, Memory, NodeId, Value};
use crate::host::Host;
use crate::key::Key;
use crate::op::Op;
use crate::tables::Action;
use crate::ty::Ty;

impl<H: Host> Phases<'_, H> {
    pub fn select(&mut self) -> Result<(), Error> {
        self.dag.keep_operations();
        self.scratch.frames.answers.adopt(self.target, self.mode);
        if !self.target.tables.joints.is_empty() && self.mode.optimize {
            self.select_joints();
        }
        self.scratch.worklist.reset(0);
        self.scratch.leaves.clear();
        self.scratch.walk.sort(self.dag).map_err(|cyclic| self.error(cyclic, true))?;
        let mut work = std::mem::take(&mut self.scratch.walk.order);
        let mut may_pool = false;
        let mut inner = 0;
        for at in 0..work.len() {
            let id = work[at];
            if !is_generic(self.dag, id) {
                continue;
            }
            if self.is_leaf(id) {
                self.scratch.leaves.push(id);
                may_pool = may_pool || self.is_uncovered_constant(id.value());
            } else {
                work[inner] = id;
                inner += 1;
            }
        }
        work.truncate(inner);
        let mut fuel = self.fuel(FUEL_PER_NODE);
        while let Some(id) = work.pop().or_else(|| self.scratch.leaves.pop()) {
            if !is_generic(self.dag, id) {
                continue;
            }
            let len = self.dag.len();
            self.spend(&mut fuel, id)?;
            self.select_node(id, may_pool)?;
            self.dag.delete_dead_since(len);
            for new in (len..self.dag.len()).map(NodeId::new).filter(|&new| is_generic(self.dag, new)) {
                if self.is_leaf(new) { self.scratch.leaves.push(new) } else { work.push(new) }
            }
        }
        self.scratch.walk.order = work;
        Ok(())
    }

    #[inline]
    fn is_leaf(&self, id: NodeId) -> bool {
        matches!(self.dag[id].op(), Op::Const | Op::Poison | Op::Symbol | Op::TlsSymbol | Op::StackSlot)
    }

    #[inline]
    fn is_uncovered_constant(&self, value: Value) -> bool {
        matches!(self.dag.op(value), Op::Const)
            && !self.scratch.frames.answers.covers(self.target, &self.dag[value])
    }

    fn select_node(&mut self, id: NodeId, may_pool: bool) -> Result<(), Error> {
        let value = id.value();
        self.dag.move_to(id);
        match self.dag[id].op() {
            Op::Freeze | Op::View => self.rename(id, &[self.dag.operand(value, 0)]),
            Op::Poison => {
                let zero = self.dag.constant(self.dag.ty(value), 0);
                self.rename(id, &[zero]);
            }
            Op::StackSlot if !self.target.description.capabilities.has_frame => {
                let slot = self.dag.slot_operand(self.dag[id].slot());
                self.rename(id, &[slot]);
            }
            Op::StackSlot => self.select_frame_address(id, value, 0),
            Op::Add if let Some(offset) = self.frame_offset(value) => {
                self.select_frame_address(id, self.dag.operand(value, 0), offset);
            }
            Op::Concat if let Some(load) = self.pooled_blocks(value) => self.rename(id, &[load]),
            Op::Store | Op::TruncStore
                if self.target.description.volatile_updates && self.apply_volatile_update(id).is_some() => {}
            _ if self.apply_pattern(id, may_pool).is_some() || self.lower_node(id) => {}
            Op::Const => {
                let load = self.pooled(value);
                self.rename(id, &[load]);
            }
            _ => return Err(self.error(id, false)),
        }
        Ok(())
    }

    /// Selects a volatile store, perhaps together with the volatile load just before it.
    fn apply_volatile_update(&mut self, id: NodeId) -> Option<()> {
        self.dag.is_volatile(id).then_some(())?;
        self.scratch.frames.is_volatile_update = true;
        let applied = self.apply_pattern(id, false);
        self.scratch.frames.is_volatile_update = false;
        // As an effect, the load outlives its last use.
        if let Some(load) =
            self.scratch.frames.volatile_load.take().filter(|&load| self.dag[load].use_count() == 0)
        {
            self.dag.delete(load);
        }
        applied
    }

    fn apply_pattern(&mut self, id: NodeId, may_pool: bool) -> Option<()> {
        let mut found = self.find(&self.target.tables.select, id)?;
        if may_pool && self.dag[id].op() != Op::Const {
            found = self.match_with_pooled(id, found)?;
        }
        if self.make_result(id, found)? == Made::Values {
            let values = SmallVec::<[Value; 2]>::from_slice(&self.scratch.stack);
            self.rename(id, &values);
        }
        Some(())
    }

    /// Makes the results of a node other names for these values.
    fn rename(&mut self, id: NodeId, values: &[Value]) {
        if self.dag[id].result_count() == 0 {
            return self.dag.delete(id);
        }
        let types: SmallVec<[Ty; 2]> = self.dag.result_types(id).collect();
        self.dag.overwrite(id, Draft::pure(Key::new(Op::Merge, Ty::VOID), &types, values));
        if self.dag[id].use_count() == 0 {
            self.dag.delete(id);
        }
    }

    /// If the rule wants a constant in a register that would be loaded from the pool, looks for one that folds the load.
    fn match_with_pooled(&mut self, id: NodeId, found: Match) -> Option<Match> {
        let tables = &self.target.tables;
        let inputs: SmallVec<[Value; 4]> = tables.outcomes[found.outcome as usize]
            .actions
            .iter()
            .filter_map(|action| match *action {
                Action::Slot(slot) => {
                    Some(self.scratch.frames.slots[found.frame as usize + usize::from(slot)].value)
                }
                _ => None,
            })
            .collect();
        let constants: SmallVec<[Value; 2]> =
            inputs.iter().copied().filter(|&value| self.is_uncovered_constant(value)).collect();
        // Of two loads, that of the constant is better left apart, since it can be shared and can leave a loop.
        let is_folded_load = |it: &Value| self.dag.op(*it) == Op::Load && !inputs.contains(it);
        if constants.is_empty() || self.dag.operands(id).iter().any(is_folded_load) {
            return Some(found);
        }
        let has_no_rule = |value: &Value| {
            self.find(&tables.select, value.node()).is_none()
                && self.find(&tables.lower, value.node()).is_none()
        };
        let substitute =
            constants.into_iter().find(has_no_rule).map(|constant| (constant, self.pooled(constant)));
        let start = tables.select.start(self.dag[id].op());
        let mut find =
            |substitute| self.scratch.frames.find(self.dag, self.target, self.mode, start, id, substitute);
        find(substitute).or_else(|| find(None))
    }

    fn pooled(&mut self, constant: Value) -> Value {
        let (ty, bits) = (self.dag.ty(constant), self.dag[constant].bits());
        let address = self.host.constant_pool(self.dag, ty, bits);
        self.dag.load(ty, address, Memory { invariant: true, ..Memory::default() })
    }

    fn pooled_blocks(&mut self, concat: Value) -> Option<Value> {
        let [low, high] = [0, 1].map(|index| self.dag.as_constant(self.dag.operand(concat, index)));
        let address = self.host.pool_blocks(self.dag, [low?, high?])?;
        Some(self.dag.load(self.dag.ty(concat), address, Memory { invariant: true, ..Memory::default() }))
    }

    /// The constant that an `add` puts on a stack slot, if the frame's `address` can hold it.
    fn frame_offset(&self, sum: Value) -> Option<i128> {
        let (base, offset) = (self.dag.operand(sum, 0), self.dag.operand(sum, 1));
        let offset = (self.dag.op(base) == Op::StackSlot).then(|| self.dag.as_signed(offset))??;
        let description = &self.target.description;
        description.capabilities.has_frame.then_some(())?;
        let imm = description.stack_offsets(description.stack_form(description.frame.address)?);
        self.target.imm_accepts(imm, offset, self.mode).then_some(offset)
    }

    fn select_frame_address(&mut self, id: NodeId, slot: Value, offset: i128) {
        let (dag, description) = (&mut *self.dag, &self.target.description);
        let frame = &description.frame;
        let form = description.stack_form(frame.address).expect("it takes an address on the stack");
        let parts =
            [dag.slot_operand(dag[slot].slot()), dag.immediate(description[form].parts[1].ty, offset)];
        let form = dag.add(Draft::pure(Key::new(Op::Form(form), Ty::VOID), &[description.pointer], &parts));
        let outs: SmallVec<[Ty; 2]> = description[frame.address].outs.iter().map(|out| out.ty).collect();
        dag.overwrite(
            id,
            Draft::pure(Key::new(Op::Machine(frame.address), Ty::VOID), &outs, &[form.value()]),
        );
    }
}
