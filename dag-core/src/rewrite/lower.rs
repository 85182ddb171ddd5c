//! Lowers the nodes that no pattern takes.

use smallvec::SmallVec;

use super::{Error, Phases, needs_rule};
use crate::graph::{NodeId, Value};
use crate::host::Host;
use crate::op::Op;
use crate::runtime::{self, SoftTest};

/// Well above the longest chain of lowerings that one operation needs.
pub(super) const FUEL_PER_NODE: usize = 1024;

impl<H: Host> Phases<'_, H> {
    /// Lowers users before their operands. A node that nothing lowers is left as it is, since a larger pattern may
    /// still take it.
    pub(super) fn lower(&mut self) -> Result<(), Error> {
        self.dag.keep_operations();
        self.scratch.frames.answers.adopt(self.target, self.mode);
        self.scratch.worklist.reset(self.dag.len());
        self.queue_uncovered(0);
        let mut fuel = self.fuel(FUEL_PER_NODE);
        while let Some(id) = self.scratch.worklist.pop() {
            if self.is_covered(id) || self.find(&self.target.tables.accept, id).is_some() {
                continue;
            }
            let len = self.dag.len();
            self.spend(&mut fuel, id)?;
            self.lower_node(id);
            self.queue_uncovered(len);
        }
        Ok(())
    }

    #[inline(always)]
    fn is_covered(&self, id: NodeId) -> bool {
        !needs_rule(self.dag, id) || self.scratch.frames.answers.covers(self.target, &self.dag[id])
    }

    fn queue_uncovered(&mut self, from: usize) {
        for id in (from..self.dag.len()).map(NodeId::new) {
            if !self.is_covered(id) {
                self.scratch.worklist.push(id);
            }
        }
    }

    /// Replaces a node by a lowering or a library call, and tells whether there was one.
    pub(super) fn lower_node(&mut self, id: NodeId) -> bool {
        if self.find(&self.target.tables.lower, id).is_some_and(|found| self.rewrite(id, found)) {
            return true;
        }
        let len = self.dag.len();
        let call = self.call_routine(id);
        match call {
            Some(value) => self.replace(id, &[value], len),
            None => self.dag.discard_since(len),
        }
        call.is_some()
    }

    fn call_routine(&mut self, id: NodeId) -> Option<Value> {
        let key = self.dag[id].key();
        if self.target.description.unsupported_reason(key).is_some() {
            return None;
        }
        let arguments = SmallVec::<[Value; 3]>::from_slice(self.dag.operands(id));
        self.dag.move_to(id);
        if let Some(name) = runtime::routine(key) {
            return self.host.runtime_call(self.dag, name, &arguments, key.subject);
        }
        let (first, second) = runtime::comparison(key.op, key.subject)?;
        let first = self.soft_test(first, &arguments)?;
        let Some(second) = second else { return Some(first) };
        let second = self.soft_test(second, &arguments)?;
        Some(self.dag.binary(Op::Or, first, second))
    }

    fn soft_test(&mut self, (name, test): SoftTest, arguments: &[Value]) -> Option<Value> {
        let order = self.host.runtime_call(self.dag, name, arguments, self.target.description.boolean)?;
        Some(self.dag.binary_int(test, order, 0))
    }
}
