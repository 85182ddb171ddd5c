//! Decides whether the parts of a joint pattern can all happen at one place in the block, and whether that pays.
//!
//! The result takes the place of one part, the root. So its inputs must be ready by then, each load must still read
//! the same, and whatever used an earlier part before then must be able to wait. An input that is among those that
//! wait would close a cycle.

use smallvec::SmallVec;

use super::timeline::{Time, Timeline};
use crate::graph::{Dag, NodeId, Role, Value};
use crate::joint::{Joint, Refusal};
use crate::op::{Behaviour, Op};

/// How many uses are looked at before the match is given up. It keeps the cost linear.
const MAX_USES: usize = 128;

pub(super) type Nodes = SmallVec<[NodeId; 8]>;

/// A joint pattern that has matched.
pub(super) struct Candidate<'a> {
    pub dag: &'a Dag,
    pub timeline: &'a Timeline,
    pub joint: &'a Joint,
    pub parts: &'a [NodeId],
    pub loads: &'a [NodeId],
    /// The values that the result reads.
    pub inputs: &'a [Value],
    pub tied: &'a [Value],
}

pub(super) struct Placement {
    pub root: NodeId,
    /// The nodes that have to move behind the result.
    pub waiting: Nodes,
}

/// What may become of the users of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Users {
    /// They run after the result.
    Wait,
    /// It is the result of a branch, so it can only leave the block.
    Leave,
    /// Its value is gone, so they may lead only to parts.
    Die,
}

impl Candidate<'_> {
    pub fn place(&self) -> Result<Placement, Refusal> {
        let places = self.joint.places.iter().map(|&part| self.parts[usize::from(part)]);
        let root = places.max_by_key(|&part| self.time(part)).expect("the anchor is among them");
        let moves_up = |&part: &NodeId| self.time(part) > self.time(root);
        if !self.keeps_accesses(root) || self.joint.may_trap && self.parts.iter().any(moves_up) {
            return Err(Refusal::Reorders);
        }
        let waiting = self.waiting_for(root).ok_or(Refusal::ResultNeeded)?;
        let is_ready = |input: &Value| {
            let id = input.node();
            let is_replaced = self.parts.contains(&id) || self.loads.contains(&id);
            let needs_nothing = self.dag[id].role() == Role::Pure && self.dag.operands(id).is_empty();
            !is_replaced && !waiting.contains(&id) && (needs_nothing || self.time(id) <= self.time(root))
        };
        self.inputs.iter().all(is_ready).then_some(()).ok_or(Refusal::InputLate)?;
        self.check_saving(root).map(|()| Placement { root, waiting })
    }

    fn time(&self, id: NodeId) -> Time {
        self.timeline.time(self.dag, id)
    }

    fn values_and_effects(&self) -> (&[NodeId], &[NodeId]) {
        self.parts.split_at(self.joint.values.into())
    }

    /// A pattern reads before it writes, and its effects were found side by side.
    fn keeps_accesses(&self, root: NodeId) -> bool {
        let (dag, (_, effects)) = (self.dag, self.values_and_effects());
        if self.loads.iter().chain(effects).any(|&access| dag.is_volatile(access)) {
            return self.joint.takes_volatile;
        }
        let epoch = dag[*effects.first().unwrap_or(&root)].position().epoch;
        self.loads.iter().all(|&load| dag[load].role() == Role::Pure || dag.reads_the_same_in(load, epoch))
    }

    /// The nodes up to the root that depend on what is replaced, unless one of them can't wait.
    fn waiting_for(&self, root: NodeId) -> Option<Nodes> {
        let (dag, (values, _)) = (self.dag, self.values_and_effects());
        let of_values = match dag[root].op() {
            // The allocator takes all the branches of a block as one instruction.
            Op::BrCond => self.timeline.is_only_branch(root).then_some(Users::Leave)?,
            _ => Users::Wait,
        };
        let folded = self.loads.iter().filter(|load| !values.contains(load)).map(|&load| (load, Users::Die));
        let mut found: SmallVec<[_; 16]> =
            values.iter().map(|&part| (part, of_values)).chain(folded).collect();
        let (mut waiting, mut next, mut fuel) = (Nodes::new(), 0, MAX_USES);
        while let Some(&(id, users)) = found.get(next) {
            next += 1;
            for (user, _) in dag.uses(id) {
                fuel = fuel.checked_sub(1)?;
                let is_replaced = self.parts.contains(&user) || self.loads.contains(&user);
                if is_replaced || users == Users::Wait && self.time(user) > self.time(root) {
                    continue;
                }
                let fate = match (users, dag[user].role()) {
                    (Users::Wait | Users::Leave, Role::Kept) if dag[user].op() == Op::Output => Users::Wait,
                    (Users::Wait, Role::Pure) => Users::Wait,
                    (Users::Wait, Role::Reads) if self.shares_memory(user, root) => Users::Wait,
                    (Users::Leave | Users::Die, Role::Pure) => Users::Die,
                    _ => return None,
                };
                if !found.contains(&(user, fate)) {
                    found.push((user, fate));
                    waiting.push(user);
                }
            }
        }
        Some(waiting)
    }

    /// Whether a load reads the same after the result as it does now.
    fn shares_memory(&self, load: NodeId, root: NodeId) -> bool {
        self.dag[root].role() != Role::Effect
            && self.dag[load].position().epoch == self.dag[root].position().epoch
    }

    /// Nothing is saved if the result needs a copy of what it overwrites, or gives a sum that its users would have
    /// folded into their addresses.
    fn check_saving(&self, root: NodeId) -> Result<(), Refusal> {
        let (dag, (values, _)) = (self.dag, self.values_and_effects());
        let uses = |id: NodeId| dag.uses(id).take(MAX_USES);
        let lives_on = |&tied: &Value| {
            let is_later = |user: NodeId| dag[user].op() == Op::Output || self.time(user) > self.time(root);
            dag.op(tied) != Op::Const
                && uses(tied.node())
                    .any(|(user, used)| used == tied && !self.parts.contains(&user) && is_later(user))
        };
        let is_only_an_address = |&part: &NodeId| {
            dag[part].op() == Op::Add && uses(part).all(|(user, used)| is_address(dag, user, used))
        };
        match () {
            () if self.tied.iter().any(lives_on) => Err(Refusal::InputLivesOn),
            () if !self.joint.is_preferred && values.iter().any(is_only_an_address) => {
                Err(Refusal::OnlyAnAddress)
            }
            () => Ok(()),
        }
    }
}

fn is_address(dag: &Dag, user: NodeId, used: Value) -> bool {
    match dag[user].op() {
        Op::Store | Op::TruncStore => dag.operands(user)[0] != used,
        op => op.behaviour() == Some(Behaviour::Reads),
    }
}
