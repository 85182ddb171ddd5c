//! Selects the [joint patterns](crate::joint), before any other pattern has taken one of their parts.

mod placement;
mod timeline;

use smallvec::{SmallVec, smallvec};

use self::placement::{Candidate, Nodes, Placement};
pub(super) use self::timeline::Timeline;
use super::Phases;
use super::matcher::Match;
use super::result::Made;
use crate::attrs::Flags;
use crate::graph::{NodeId, Position, Role, Value};
use crate::host::{Host, Progress};
use crate::joint::{Joint, Refusal, Route, Way};
use crate::op::Op;
use crate::tables::{Action, op_index};

/// How many uses of a value are searched for a part, and how many choices of parts are tested for one pattern.
const MAX_SEARCH: usize = 48;

type Values = SmallVec<[Value; 4]>;

impl<'a, H: Host> Phases<'a, H> {
    /// Later nodes go first, so that users come before their operands, and the last access advances the address.
    #[inline(never)]
    pub(super) fn select_joints(&mut self) {
        let is_anchor = |&id: &NodeId| !self.joints_of(id).is_empty();
        let mut anchors: SmallVec<[NodeId; 32]> = self.dag.nodes().filter(is_anchor).collect();
        if anchors.is_empty() {
            return;
        }
        self.scratch.timeline.reset(self.dag);
        anchors.sort_unstable_by_key(|&id| (self.scratch.timeline.time(self.dag, id), id));
        for &anchor in anchors.iter().rev() {
            if self.dag[anchor].role() != Role::Deleted
                && !self.join(anchor)
                && self.dag[anchor].op() == Op::BrCond
            {
                self.join_inverted(anchor);
            }
        }
    }

    fn joints_of(&self, id: NodeId) -> &'a [Joint] {
        let joints = op_index(self.dag[id].op()).and_then(|index| self.target.tables.joints.get(index));
        joints.map_or(&[], Vec::as_slice)
    }

    fn join(&mut self, anchor: NodeId) -> bool {
        let key = self.dag[anchor].key();
        self.joints_of(anchor).iter().filter(|joint| joint.key.includes(key)).any(|joint| {
            let mut parts: Nodes = smallvec![anchor; joint.routes.len() + 1];
            let outcome = self.search(joint, &joint.routes, &mut parts, &mut { MAX_SEARCH });
            if let Err(refusal) = outcome {
                self.host.observe(self.dag, Progress::Refused { rule: joint.rule, node: anchor, refusal });
            }
            outcome.is_ok()
        })
    }

    /// A loop's test may as well be the one that leaves it, so this tries the branch the other way round.
    fn join_inverted(&mut self, branch: NodeId) -> Option<()> {
        let [condition, taken] = *self.dag.operands(branch) else { return None };
        let untaken = *self.host.untaken_target()?;
        let opposite = self.dag.op(condition).negated().filter(|_| self.dag[condition].use_count() == 1)?;
        let compared = Values::from_slice(self.dag.operands(condition.node()));
        self.dag.move_to(condition.node());
        let inverse = self.dag.node(opposite, &compared, Flags::empty());
        let other = self.dag.label(untaken);
        self.dag.update_operands(branch, &[inverse, other]);
        let unused = if self.join(branch) {
            *self.host.untaken_target()? = self.dag[taken].block();
            [condition, taken]
        } else {
            self.dag.update_operands(branch, &[condition, taken]);
            [inverse, other]
        };
        for value in unused {
            if self.dag[value].use_count() == 0 && self.dag[value].role() != Role::Deleted {
                self.dag.delete(value.node());
            }
        }
        Some(())
    }

    /// Tries each choice for the parts that these routes lead to, until the rule has been applied.
    fn search(
        &mut self,
        joint: &Joint,
        routes: &[Route],
        parts: &mut Nodes,
        fuel: &mut usize,
    ) -> Result<(), Refusal> {
        let Some((route, rest)) = routes.split_first() else { return self.apply_joint(joint, parts) };
        let mut closest = Refusal::NoMatch;
        for part in self.follow(parts[usize::from(route.from)], &route.way) {
            *fuel = fuel.checked_sub(1).ok_or(closest)?;
            parts[usize::from(route.to)] = part;
            let Err(refusal) = self.search(joint, rest, parts, fuel) else { return Ok(()) };
            closest = closest.max(refusal);
        }
        Err(closest)
    }

    fn follow(&self, from: NodeId, way: &Way) -> Nodes {
        let dag = &*self.dag;
        let Way::Shared { down, up } = way else {
            return self.scratch.timeline.adjacent_effect(dag, from).into_iter().collect();
        };
        let shared =
            down.iter().try_fold(from, |id, &at| Some(dag.operands(id).get(usize::from(at))?.node()));
        up.iter().fold(Nodes::from_iter(shared), |level, &op| {
            let users = level.iter().flat_map(|&id| dag.uses(id).take(MAX_SEARCH)).map(|(user, _)| user);
            users.filter(|&user| dag[user].op() == op).take(MAX_SEARCH).collect()
        })
    }

    fn apply_joint(&mut self, joint: &Joint, parts: &[NodeId]) -> Result<(), Refusal> {
        if (1..parts.len()).any(|at| parts[..at].contains(&parts[at])) {
            return Err(Refusal::NoMatch);
        }
        let (dag, frames) = (&*self.dag, &mut self.scratch.frames);
        frames.bind_parts(self.target, joint.first_part, parts);
        let found = frames
            .find(dag, self.target, self.mode, joint.start, parts[usize::from(joint.anchor)], None)
            .ok_or(Refusal::NoMatch)?;

        let in_slot = |&slot: &u16| self.scratch.frames.slots[usize::from(slot)].value;
        let loads: Nodes = joint.loads.iter().map(|slot| in_slot(slot).node()).collect();
        let (tied, mut inputs): (Values, _) = (joint.tied.iter().map(in_slot).collect(), Values::new());
        self.add_inputs(found, &mut inputs);
        let timeline = &self.scratch.timeline;
        let candidate =
            Candidate { dag, timeline, joint, parts, loads: &loads, inputs: &inputs, tied: &tied };
        let placement = candidate.place()?;
        self.scratch.frames.reads_memory = loads.iter().any(|&load| dag[load].role() != Role::Pure);
        self.replace_parts(parts, found, placement).ok_or(Refusal::InputLate)
    }

    /// The values of the graph that the result of a rule reads.
    fn add_inputs(&self, found: Match, inputs: &mut Values) {
        let slot = |at: u16| self.scratch.frames.slots[found.frame as usize + usize::from(at)];
        for action in &self.target.tables.outcomes[found.outcome as usize].actions {
            match *action {
                Action::Slot(at) => inputs.push(slot(at).value),
                Action::Operand(at) => self.add_inputs(slot(at).operand, inputs),
                _ => {}
            }
        }
    }

    fn replace_parts(&mut self, parts: &[NodeId], found: Match, placement: Placement) -> Option<()> {
        let Placement { root, waiting } = placement;
        let (len, position, is_effect) =
            (self.dag.len(), self.dag[root].position(), self.dag[root].role() == Role::Effect);
        let giving: Nodes = parts.iter().copied().filter(|&part| self.dag[part].result_count() > 0).collect();
        self.host.observe(self.dag, Progress::Joining { root, parts });
        let made = self.make_result(root, found);
        self.scratch.timeline.update(self.dag, position.epoch, len);
        let (made, mut values) = (made?, Values::from_slice(&self.scratch.stack));
        if made == Made::InPlace {
            values = smallvec![root.value()];
        }

        let after = self.dag.epochs_from(self.dag[root].position().epoch).nth(is_effect.into());
        let (epoch, _) = after.expect("an epoch follows every effect");
        for id in waiting {
            self.dag.set_position(id, Position { epoch, order: position.order, ..self.dag[id].position() });
        }
        let pairs: SmallVec<[_; 4]> = giving.iter().map(|part| part.value()).zip(values).collect();
        self.dag.replace_uses(&pairs, &mut ());
        for &part in parts.iter().filter(|&&part| part != root || made != Made::InPlace) {
            // A root that was changed in place has already let go of what only it used.
            if self.dag[part].role() != Role::Deleted {
                let value = pairs.iter().find(|(old, _)| old.node() == part).map(|&(_, new)| new);
                self.dag.replace_node(part, value.as_slice(), &mut ());
            }
        }
        self.dag.delete_dead_since(len);
        Some(())
    }
}
