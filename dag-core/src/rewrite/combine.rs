//! Applies `combine` rules until none matches.

use smallvec::SmallVec;

use super::matcher::Match;
use super::{Phases, needs_rule};
use crate::graph::{Dag, Listener, NodeId, Pending, Role, Value};
use crate::host::Host;
use crate::tables::{Entries, FAIL};

const FUEL_PER_NODE: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
struct WorklistFlags {
    queued: bool,
    /// An operand was replaced since it was last folded.
    updated: bool,
    /// It was made or updated since the worklist was reset.
    changed: bool,
}

/// The nodes to visit, the next one last.
#[derive(Debug, Default)]
pub(super) struct Worklist {
    stack: Vec<NodeId>,
    marks: Vec<WorklistFlags>,
}

impl Worklist {
    pub fn reset(&mut self, len: usize) {
        self.stack.clear();
        self.marks.clear();
        self.marks.resize(len, WorklistFlags::default());
    }

    #[inline]
    fn mark(&mut self, node: NodeId) -> &mut WorklistFlags {
        if node.index() >= self.marks.len() {
            self.marks.resize(node.index() + 1, WorklistFlags { changed: true, ..WorklistFlags::default() });
        }
        &mut self.marks[node.index()]
    }

    #[inline]
    pub fn push(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.mark(node).queued, true) {
            self.stack.push(node);
        }
    }

    /// Queues each node that has changed, or for whose operation there are rules. Nothing is queued yet.
    fn queue_all(&mut self, dag: &Dag, rules: &Entries) {
        self.marks.resize(dag.len(), WorklistFlags { changed: true, ..WorklistFlags::default() });
        for (index, (node, mark)) in dag.all().iter().zip(&mut self.marks).enumerate().rev() {
            if node.pending == Pending::Rule && (mark.changed || rules.start_at(node.op_index) != FAIL) {
                mark.queued = true;
                self.stack.push(NodeId::new(index));
            }
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<NodeId> {
        let node = self.stack.pop()?;
        self.marks[node.index()].queued = false;
        Some(node)
    }
}

impl Listener for Worklist {
    fn updated(&mut self, node: NodeId) {
        let mark = self.mark(node);
        (mark.updated, mark.changed) = (true, true);
        self.push(node);
    }
}

impl<H: Host> Phases<'_, H> {
    /// The combines that come before lowering.
    pub(super) fn combine(&mut self) {
        self.scratch.worklist.reset(self.dag.len());
        self.combine_with(&self.target.tables.early, &self.target.tables.early);
    }

    /// The combines that follow `lower`. A rule that has been tried on a node is tried again only if it has changed.
    pub(super) fn combine_late(&mut self) {
        self.combine_with(&self.target.tables.late, &self.target.tables.only_late);
    }

    fn combine_with(&mut self, for_changed: &Entries, for_others: &Entries) {
        let mut fuel = self.fuel(FUEL_PER_NODE);
        self.scratch.worklist.queue_all(self.dag, for_others);
        while let Some(id) = self.scratch.worklist.pop() {
            if !needs_rule(self.dag, id) {
                continue;
            }
            let (len, mark) = (self.dag.len(), self.scratch.worklist.mark(id));
            let entries = if mark.changed { for_changed } else { for_others };
            if !(std::mem::take(&mut mark.updated) && self.fold_again(id)) {
                let Some(found) = self.find(entries, id) else { continue };
                if self.dag.is_overfull() {
                    return;
                }
                if fuel == 0 {
                    return self.host.out_of_fuel(self.target.tables.outcomes[found.outcome as usize].rule);
                }
                fuel -= 1;
                self.rewrite(id, found);
            }
            (len..self.dag.len()).rev().for_each(|new| self.scratch.worklist.push(NodeId::new(new)));
        }
    }

    /// Folds a node whose operands have changed, and tells whether that replaced it.
    fn fold_again(&mut self, id: NodeId) -> bool {
        let (node, len) = (&self.dag[id], self.dag.len());
        let (key, flags, count) = (node.key(), node.flags(), node.result_count());
        if !key.op.is_pure() || node.role() != Role::Pure {
            return false;
        }
        let operands = SmallVec::<[Value; 4]>::from_slice(self.dag.operands(id));
        self.dag.move_to(id);
        let values = self.dag.make(key, &operands, flags);
        if values[0].node() == id {
            return false;
        }
        self.replace(id, &values[..count], len);
        true
    }

    /// Replaces a node by the result of a `combine` or a `lower`, and tells whether that could be made.
    pub(super) fn rewrite(&mut self, id: NodeId, found: Match) -> bool {
        let len = self.dag.len();
        let made = self.make_result(id, found).is_some();
        if made {
            let values = SmallVec::<[Value; 2]>::from_slice(&self.scratch.stack);
            self.replace(id, &values, len);
        }
        made
    }

    /// `len` is the length of the graph before the values were made.
    pub(super) fn replace(&mut self, id: NodeId, values: &[Value], len: usize) {
        self.dag.replace_node(id, values, &mut self.scratch.worklist);
        self.dag.delete_dead_since(len);
    }
}
