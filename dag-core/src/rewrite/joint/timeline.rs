//! When each node runs, as far as its position says.

use crate::graph::{Dag, Epoch, NodeId, Role};
use crate::op::Op;

/// A node never has an earlier time than its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time {
    rank: u64,
    order: u32,
}

/// The ranks of the first epochs lie this far apart, which leaves room for those that rules add.
const SPACING: u64 = 1 << 32;

#[derive(Debug, Default)]
pub(in crate::rewrite) struct Timeline {
    /// For each epoch.
    ranks: Vec<u64>,
    has_loads: Vec<bool>,
    /// The last effect, if it is the block's one `brcond`.
    only_branch: Option<NodeId>,
}

impl Timeline {
    pub(super) fn reset(&mut self, dag: &Dag) {
        self.ranks.clear();
        self.ranks.resize(dag.epoch_count(), 0);
        for (rank, (epoch, _)) in (0..).zip(dag.epochs()) {
            self.ranks[epoch.index()] = rank * SPACING;
        }
        self.has_loads.clear();
        self.note_loads(dag, 0);
        let mut ending = dag.effects().skip_while(|&effect| dag[effect].op() != Op::BrCond);
        self.only_branch = ending.next().filter(|_| ending.next().is_none());
    }

    /// Takes in what a rule has made in `epoch`, since the graph had this length.
    pub(super) fn update(&mut self, dag: &Dag, epoch: Epoch, len: usize) {
        // The new epochs follow that one, in the order in which they were made.
        let added = (1..).take(dag.epoch_count() - self.ranks.len());
        let rank = self.ranks[epoch.index()];
        self.ranks.extend(added.map(|step| rank + step));
        self.note_loads(dag, len);
    }

    fn note_loads(&mut self, dag: &Dag, len: usize) {
        self.has_loads.resize(dag.epoch_count(), false);
        for id in (len..dag.len()).map(NodeId::new).filter(|&id| dag[id].role() == Role::Reads) {
            self.has_loads[dag[id].position().epoch.index()] = true;
        }
    }

    pub(super) fn time(&self, dag: &Dag, id: NodeId) -> Time {
        let position = dag[id].position();
        let order = if dag[id].role() == Role::Effect { u32::MAX } else { position.order };
        Time { rank: self.ranks[position.epoch.index()], order }
    }

    pub(super) fn is_only_branch(&self, id: NodeId) -> bool {
        self.only_branch == Some(id)
    }

    /// The effect after this one, unless a load lies between them.
    pub(super) fn adjacent_effect(&self, dag: &Dag, effect: NodeId) -> Option<NodeId> {
        let later = dag.epochs_from(dag[effect].position().epoch).skip(1);
        later.take_while(|(epoch, _)| !self.has_loads[epoch.index()]).find_map(|(_, effect)| effect)
    }
}
