//! Changes a graph, by hand or by the target's rules.

use dag_core::graph::Role;
use dag_core::op::Op;
use dag_core::{Mode, NodeId, Phases, Scratch};

use super::{Error, Graph, Node, Value};
use crate::target::tables;

impl Graph {
    /// Gives a node other operands of the same types. If that would make it equal to another node, it is left as it
    /// is and the other is given.
    pub fn set_operands(&mut self, node: Node, operands: &[Value]) -> Result<Node, Error> {
        let (id, operands) = (self.check_node(node)?, self.check_values(operands)?);
        self.check_operands(self.dag[id].key(), &operands)?;
        operands.iter().try_for_each(|&operand| self.check_available(operand, &[id]))?;
        Ok(Node(self.dag.update_operands(id, &operands)))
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

    /// A value can't go to a user that it depends on, nor to one that runs before a load or effect that it needs.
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
        let ready = needed.iter().map(ready).max().unwrap_or(0);
        match users.iter().find(|&&user| self.dag[user].position().epoch.0 < ready) {
            Some(&user) => {
                Err(Error(format!("{} comes before an effect that {} needs", Node(user), Value(value))))
            }
            None => Ok(()),
        }
    }
}
