//! Topological orders and searches of the graph. None of them recurses.

use super::{Dag, NodeId};

/// Whether the threads that run in step may see different values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// It differs whatever its operands are, as does the number of a work item.
    Source,
    Uniform,
    /// It differs if an operand does.
    Inherited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum VisitState {
    New,
    Open,
    Done,
}

/// The reusable buffers of a depth-first walk.
#[derive(Debug, Default)]
pub(crate) struct Walk {
    pub order: Vec<NodeId>,
    marks: Vec<VisitState>,
    stack: Vec<(NodeId, usize)>,
}

impl Walk {
    /// Lists the nodes, each after its operands, or gives one that depends on itself.
    pub fn sort(&mut self, dag: &Dag) -> Result<(), NodeId> {
        if dag.sorted {
            self.order.clear();
            self.order.extend(dag.nodes());
            return Ok(());
        }
        self.visit(dag, dag.nodes())
    }

    fn visit(&mut self, dag: &Dag, starts: impl Iterator<Item = NodeId>) -> Result<(), NodeId> {
        self.order.clear();
        self.stack.clear();
        self.marks.clear();
        self.marks.resize(dag.len(), VisitState::New);
        for start in starts {
            let mut top = Some((start, 0)).filter(|_| self.marks[start.index()] == VisitState::New);
            while let Some((id, next)) = top {
                self.marks[id.index()] = VisitState::Open;
                let rest = &dag.operands(id)[next..];
                top = match rest
                    .iter()
                    .position(|operand| self.marks[operand.node().index()] != VisitState::Done)
                {
                    Some(at) if self.marks[rest[at].node().index()] == VisitState::Open => {
                        return Err(rest[at].node());
                    }
                    Some(at) => {
                        self.stack.push((id, next + at + 1));
                        Some((rest[at].node(), 0))
                    }
                    None => {
                        self.marks[id.index()] = VisitState::Done;
                        self.order.push(id);
                        self.stack.pop()
                    }
                };
            }
        }
        Ok(())
    }
}

impl Dag {
    /// A node and all that it depends on, each after its operands; or one of them that depends on itself.
    pub fn dependencies(&self, id: NodeId) -> Result<Vec<NodeId>, NodeId> {
        let mut walk = Walk::default();
        walk.visit(self, [id].into_iter()).map(|()| walk.order)
    }

    /// Which nodes are divergent, by index. The order of effects carries no divergence.
    pub fn divergent(&self, declared: impl Fn(NodeId) -> Divergence) -> Vec<bool> {
        let mut divergent = vec![false; self.len()];
        let mut work: Vec<NodeId> = self.nodes().filter(|&id| declared(id) == Divergence::Source).collect();
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut divergent[id.index()], true) {
                work.extend(
                    self.uses(id).map(|(user, _)| user).filter(|&user| declared(user) != Divergence::Uniform),
                );
            }
        }
        divergent
    }
}
