//! Changes a graph, by hand or by the target's rules.

use std::collections::HashSet;

use dag_core::graph::Role;
use dag_core::op::Op;
use dag_core::{Mode, NodeId, Phases, Scratch};

use super::operation::Plan;
use super::{Error, Graph, Node, Value};
use crate::target::tables;

impl Graph {
    /// Gives a node other operands of the same types. If that would make it equal to another node, it is left as it
    /// is and the other is given.
    pub fn set_operands(&mut self, node: Node, operands: &[Value]) -> Result<Node, Error> {
        let (id, mut operands) = (self.check_node(node)?, self.check_values(operands)?);
        self.fit_operands(self.dag[id].key(), &mut operands)?;
        operands.iter().try_for_each(|&operand| self.check_available(operand, &[id]))?;
        Ok(Node(self.dag.update_operands(id, &operands)))
    }

    /// Changes a node in place into what [`Graph::apply`] would add, without folding. With an instruction, this selects
    /// the node by hand. If the graph has an equal node, the users go to that one, which is given, and this one is deleted.
    ///
    /// The results that are in use must keep their types, and only an effect can become an effect. Old operands that
    /// nothing uses afterwards are deleted.
    pub fn morph(&mut self, node: Node, operation: &str, operands: &[Value]) -> Result<Node, Error> {
        let (id, plan) = (self.check_node(node)?, self.plan(operation, operands)?);
        self.check_morph(id, &plan)?;
        Ok(Node(self.dag.morph(id, plan.draft())))
    }

    /// Checks that `value` could become an operand of `user`: it doesn't depend on `user`, which would make a cycle, and
    /// needs no effect that comes later. The error names the node at fault.
    ///
    /// Every edit makes this check, so a graph never has a cycle. It doesn't recurse, however deep the graph is.
    pub fn check_use(&self, value: Value, user: Node) -> Result<(), Error> {
        self.check_available(self.check_values(&[value])?[0], &[self.check_node(user)?])
    }

    /// Makes every user of `old` use `new`. Users that become equal are merged, so some may leave the graph.
    pub fn replace_uses(&mut self, old: Value, new: Value) -> Result<(), Error> {
        self.check_values(&[old, new])?;
        let users: Vec<NodeId> = self.users(old).iter().map(|user| user.0).collect();
        for &user in &users {
            let replaced = |&operand: &dag_core::Value| if operand == old.0 { new.0 } else { operand };
            let operands: Vec<dag_core::Value> = self.dag.operands(user).iter().map(replaced).collect();
            self.check_operands(self.dag[user].key(), &operands)?;
        }
        self.check_available(new.0, &users)?;
        self.dag.replace_uses(&[(old.0, new.0)], &mut ());
        Ok(())
    }

    /// Deletes every node that no effect or output needs.
    pub fn delete_unused(&mut self) {
        self.dag.delete_dead();
    }

    /// Combines, lowers and selects by the target's rules, for position-independent code, and gives the instructions
    /// and outputs in an order to run them. After this the graph can only be inspected.
    ///
    /// A call of a library routine has its arguments after its `ins`, and its result after its `outs`.
    pub fn select(&mut self) -> Result<Vec<Node>, Error> {
        self.check_open()?;
        self.is_selected = true;
        let (mode, mut scratch) = (self.mode(), Scratch::default());
        let target = tables(&self.target);
        self.symbols.renamed = target.description.runtime_names.clone();
        let mut phases =
            Phases { dag: &mut self.dag, target, mode, host: &mut self.symbols, scratch: &mut scratch };
        phases.compile_block().map_err(|error| Error(error.message))?;
        Ok(scratch.order().iter().copied().filter(|&id| self.dag[id].op() != Op::Merge).map(Node).collect())
    }

    pub(super) fn mode(&self) -> Mode {
        Mode::new(self.description(), true, true)
    }

    fn check_available(&self, value: dag_core::Value, users: &[NodeId]) -> Result<(), Error> {
        let mut needed = self.dag.dependencies(value.node()).expect("no edit makes a cycle");
        needed.sort();
        if let Some(&user) = users.iter().find(|user| needed.binary_search(user).is_ok()) {
            return Err(Error(format!(
                "{} depends on {}, so that would make a cycle",
                Value(value),
                Node(user)
            )));
        }
        let ready = |&id: &NodeId| match self.dag[id].role() {
            Role::Effect => self.dag[id].position().epoch.0 + 1,
            Role::Reads => self.dag[id].position().epoch.0,
            _ => 0,
        };
        match self.wanted_before(needed.iter().map(ready).max().unwrap_or(0), users) {
            Some(user) => Err(Error(format!("{user} comes before an effect that {} needs", Value(value)))),
            None => Ok(()),
        }
    }

    /// One of these nodes, or of those that depend on them, that runs before the epoch.
    fn wanted_before(&self, epoch: u32, nodes: &[NodeId]) -> Option<Node> {
        let (mut pending, mut seen) = (if epoch == 0 { Vec::new() } else { nodes.to_vec() }, HashSet::new());
        while let Some(id) = pending.pop() {
            if self.dag[id].position().epoch.0 < epoch {
                return Some(Node(id));
            }
            pending.extend(self.dag.uses(id).map(|(user, _)| user).filter(|&user| seen.insert(user)));
        }
        None
    }

    /// Whether the node can keep its place and its users as `plan`.
    fn check_morph(&self, id: NodeId, plan: &Plan) -> Result<(), Error> {
        let (node, old) = (Node(id), &self.dag[id]);
        let computes = |op: Op| match op {
            Op::Machine(_) | Op::Custom(_) => true,
            Op::Const | Op::Symbol => false,
            op => op.is_pure() || op.sees_effects(),
        };
        if !computes(old.op()) || !computes(plan.key.op) {
            return Err(Error(
                "only an operation or an instruction can be morphed, and only into another".into(),
            ));
        }
        if plan.role == Role::Effect && old.role() != Role::Effect {
            return Err(Error(format!("{node} has no place among the effects, so it can't become one")));
        }
        if plan.role == Role::Reads
            && let Some(user) = self.wanted_before(old.position().epoch.0, &[id])
        {
            return Err(Error(format!("{user} comes before an effect that {node} would need")));
        }
        let is_lost = |used: &dag_core::Value| plan.results.get(used.result()) != Some(&self.dag.ty(*used));
        if let Some(used) = self.dag.uses(id).map(|(_, used)| used).find(is_lost) {
            return Err(Error(format!(
                "{} is in use, so it must stay of type {}",
                Value(used),
                self.dag.ty(used)
            )));
        }
        plan.operands.iter().try_for_each(|&operand| self.check_available(operand, &[id]))
    }
}
