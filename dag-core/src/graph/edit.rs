//! Changing and deleting nodes.

use std::cell::Cell;

use smallvec::SmallVec;

use super::node::NONE;
use super::{Dag, Draft, NodeId, Pending, Position, Role, Use, Value};
use crate::ty::Ty;

/// Is told of the changes that replacing a value causes.
pub trait Listener {
    /// One of its operands is now another value.
    fn updated(&mut self, _node: NodeId) {}
}

impl Listener for () {}

impl Dag {
    #[inline]
    fn unlink(&mut self, index: usize) {
        let Use { previous, next, .. } = self.uses[index];
        let used = &mut self.nodes[self.operands[index].node().index()];
        used.use_count -= 1;
        match previous {
            NONE => used.first_use = next,
            _ => self.uses[previous as usize].next = next,
        }
        if next != NONE {
            self.uses[next as usize].previous = previous;
        }
    }

    fn set_operand(&mut self, index: usize, value: Value) {
        self.unlink(index);
        let (user, next) = (self.uses[index].user, self.link_first(value, index));
        self.uses[index] = Use { user, previous: NONE, next };
        self.operands[index] = value;
        self.sorted &= value.node() < user;
    }

    #[inline]
    fn is_dead(&self, id: NodeId) -> bool {
        let node = &self[id];
        node.use_count == 0 && matches!(node.role, Role::Pure | Role::Reads)
    }

    /// Gives up the operands in `range`, and deletes whatever that leaves unused.
    #[inline]
    fn release(&mut self, mut range: std::ops::Range<usize>) {
        loop {
            for index in range {
                self.unlink(index);
                let used = self.operands[index].node();
                if self.is_dead(used) {
                    self.doomed.push(used);
                }
            }
            let Some(id) = self.doomed.pop() else { return };
            range = self.retire(id);
        }
    }

    /// Marks a node as deleted, and gives the operands that it has yet to release.
    #[inline]
    fn retire(&mut self, id: NodeId) -> std::ops::Range<usize> {
        let range = self.operand_range(id);
        let node = &mut self.nodes[id.index()];
        if node.role == Role::Effect {
            self.epochs[node.position.epoch.index()].effect = None;
        }
        (node.role, node.pending, node.shared, node.operand_count) =
            (Role::Deleted, Pending::Nothing, false, 0);
        range
    }

    /// Deletes a node that nothing uses, even an effect, and whatever only it used.
    pub fn delete(&mut self, id: NodeId) {
        assert_eq!(self[id].use_count, 0, "a node that is in use can't be deleted");
        let range = self.retire(id);
        self.release(range);
    }

    /// Deletes every node that no effect or output needs.
    pub fn delete_dead(&mut self) {
        self.delete_dead_since(0);
    }

    /// Like `delete_dead`, for the nodes that were made since the graph had this length.
    #[inline]
    pub fn delete_dead_since(&mut self, len: usize) {
        for id in (len..self.len()).rev().map(NodeId::new) {
            if self.is_dead(id) {
                self.delete(id);
            }
        }
    }

    /// Takes back the nodes that were made since the graph had this length, which nothing older may use.
    pub(crate) fn discard_since(&mut self, len: usize) {
        for id in (len..self.len()).rev().map(NodeId::new) {
            self.retire(id).for_each(|index| self.unlink(index));
        }
    }

    /// Finds a node that `id` would equal if it had these operands, or else records it under them.
    fn rekey(&mut self, id: NodeId, operands: &[Value]) -> Option<NodeId> {
        let node = &self[id];
        let results: SmallVec<[Ty; 2]> = self.result_types(id).collect();
        let draft =
            Draft { role: node.role, payload: node.payload, ..Draft::pure(node.key, &results, operands) };
        let epoch = node.position.epoch;
        self.node_mut(id).shared = false;
        let equal = self.find_equal(&draft, epoch);
        self.node_mut(id).shared = true;
        equal.map_err(|vacancy| self.sharing.insert(vacancy, id)).ok()
    }

    /// Replaces a node's operands by the same number of new ones. If that would make it equal to another node, it is
    /// left alone and the other node is returned.
    pub fn update_operands(&mut self, id: NodeId, operands: &[Value]) -> NodeId {
        assert_eq!(operands.len(), self.operands(id).len(), "the number of operands can't change");
        if self[id].shared
            && let Some(equal) = self.rekey(id, operands)
        {
            self.absorb(equal, self[id].flags, self[id].position);
            return equal;
        }
        self.operand_range(id).zip(operands).for_each(|(index, &operand)| self.set_operand(index, operand));
        self.generation += 1;
        id
    }

    /// Moves a node to another time. A load or an effect must stay in its epoch.
    pub(crate) fn set_position(&mut self, id: NodeId, position: Position) {
        self.node_mut(id).position = position;
    }

    /// Changes a node in place. It keeps its uses and its position, and leaves the hash-consing table. Only an effect
    /// can become an effect.
    pub(crate) fn overwrite(&mut self, id: NodeId, draft: Draft<'_>) {
        let old_operands = self.operand_range(id);
        let node = &mut self.nodes[id.index()];
        if node.role == Role::Effect && draft.role != Role::Effect {
            self.epochs[node.position.epoch.index()].effect = None;
        }
        (node.key, node.role, node.flags, node.payload) = (draft.key, draft.role, draft.flags, draft.payload);
        (node.shared, node.known) = (false, Cell::default());
        node.result_count = draft.results.len() as u8;
        node.ty = draft.results.first().copied().unwrap_or(Ty::VOID);
        (node.op_index, node.pending) = (draft.key.op.index(), Pending::of(draft.key.op, node.ty));
        node.more_types = self.more_types.len() as u32;
        (node.first_operand, node.operand_count) = (self.operands.len() as u32, draft.operands.len() as u32);
        self.sorted = false;
        self.append_parts(id, &draft);
        self.release(old_operands);
    }

    /// Gives a node another operation, other results and other operands, in place. If that would make it equal to another
    /// node, its users go to that one, which is returned. Its used results must keep their types, and only an effect can
    /// become an effect.
    pub fn morph(&mut self, id: NodeId, draft: Draft<'_>) -> NodeId {
        self.generation += 1;
        self.overwrite(id, draft);
        if !self.may_share(&draft) {
            return id;
        }
        let Some(equal) = self.rekey(id, draft.operands) else { return id };
        self.node_mut(id).shared = false;
        self.duplicates.push(id);
        self.merge_duplicates(&mut ());
        equal
    }

    /// Makes the users of each first value use the second, all at once. Users that become equal are merged.
    /// A second value must not depend on a user of the first, or there will be a cycle.
    pub fn replace_uses(&mut self, pairs: &[(Value, Value)], listener: &mut impl Listener) {
        self.generation += 1;
        self.redirect(pairs, listener);
        self.merge_duplicates(listener);
    }

    /// Replaces a node by values that refine its results, and deletes it.
    pub fn replace_node(&mut self, id: NodeId, values: &[Value], listener: &mut impl Listener) {
        self.redirect_node(id, values, listener);
        self.merge_duplicates(listener);
    }

    fn redirect_node(&mut self, id: NodeId, values: &[Value], listener: &mut impl Listener) {
        let pairs: SmallVec<[(Value, Value); 2]> =
            values.iter().enumerate().map(|(index, &value)| (id.result(index), value)).collect();
        self.redirect(&pairs, listener);
        self.replacements.extend_from_slice(&pairs);
        self.delete(id);
    }

    /// Each result of a node that was replaced, with what took its place. Debug information follows these.
    pub fn replacements(&self) -> &[(Value, Value)] {
        &self.replacements
    }

    fn redirect(&mut self, pairs: &[(Value, Value)], listener: &mut impl Listener) {
        let mut edits = SmallVec::<[(u32, Value); 16]>::new();
        for &(from, to) in pairs.iter().filter(|(from, to)| from != to) {
            let mut index = self[from].first_use;
            while index != NONE {
                if self.operands[index as usize] == from {
                    edits.push((index, to));
                }
                index = self.uses[index as usize].next;
            }
        }
        edits.iter().for_each(|&(index, to)| self.set_operand(index as usize, to));
        for (index, _) in edits {
            let user = self.uses[index as usize].user;
            self[user].known.take();
            if self[user].shared {
                let operands = SmallVec::<[Value; 4]>::from_slice(self.operands(user));
                if self.rekey(user, &operands).is_some() {
                    self.node_mut(user).shared = false;
                    self.duplicates.push(user);
                }
            }
            listener.updated(user);
        }
    }

    /// Merges the nodes that have become equal to others. Each is looked up again, because an earlier merge may have
    /// changed or deleted either of the two.
    fn merge_duplicates(&mut self, listener: &mut impl Listener) {
        while let Some(id) = self.duplicates.pop() {
            if self[id].role == Role::Deleted {
                continue;
            }
            let operands = SmallVec::<[Value; 4]>::from_slice(self.operands(id));
            let Some(survivor) = self.rekey(id, &operands) else { continue };
            self.node_mut(id).shared = false;
            self.absorb(survivor, self[id].flags, self[id].position);
            let values: SmallVec<[Value; 2]> =
                (0..self[id].result_count()).map(|i| survivor.result(i)).collect();
            self.redirect_node(id, &values, listener);
        }
    }
}
