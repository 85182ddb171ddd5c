//! Puts the nodes of a selected graph in order.
//!
//! The order is the source's. What only serves a node of the same origin waits until that node asks for it, and
//! so do constants and addresses. The nodes that pass a state along run together, after all else that they need.

use smallvec::SmallVec;

use crate::description::{Control, Description};
use crate::graph::{Dag, NodeId, Role, Value};
use crate::op::Op;
use crate::target::Target;
use crate::ty::Kind;

/// The most instructions that are repeated to rematerialise a constant or an address.
const MAX_REMADE: u32 = 4;
/// How many nodes a constant stays in its register for, at most.
const MAX_DISTANCE: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Placement {
    /// It needs no code.
    Never,
    /// It needs no code, but its operands may.
    Form,
    /// It reads no register that changes, so it can be rematerialised wherever it is wanted.
    Floating,
    Once,
    /// It makes or takes a state.
    Glued,
}

#[derive(Clone, Copy, Debug)]
struct Status {
    placement: Placement,
    /// The length of the list when it was last added, or 0.
    listed: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Scheduler {
    list: Vec<NodeId>,
    status: Vec<Status>,
    /// The nodes that are to be listed.
    code: Vec<NodeId>,
    ranks: Vec<u32>,
    /// The nodes that are scheduled in their own right rather than on demand, each with its place in the order.
    turns: Vec<(u64, NodeId)>,
    /// Nodes that are wanted, and whether their operands have been asked for.
    stack: Vec<(NodeId, bool)>,
    last_call: u32,
    /// An instruction that may leave the block is listed, so nothing more may be rematerialised.
    has_branched: bool,
}

type Group = SmallVec<[NodeId; 8]>;

impl Scheduler {
    pub fn list(&self) -> &[NodeId] {
        &self.list
    }

    pub fn run(&mut self, dag: &Dag, target: &Target) {
        let description = &target.description;
        self.list.clear();
        (self.last_call, self.has_branched) = (0, false);
        self.plan(dag);
        let has_joints = !target.tables.joints.is_empty();
        let last_outputs = if has_joints { self.wait_for_branch(dag, description) } else { Group::new() };
        let turns = std::mem::take(&mut self.turns);
        for (index, &(_, id)) in turns.iter().enumerate() {
            let branches_first = !self.has_branched
                && dag[id].role() == Role::Effect
                && control(dag, description, id).may_leave_block();
            if branches_first {
                for &(_, later) in &turns[index + 1..] {
                    match dag[later].op() {
                        Op::Output => self.demand(dag, description, later),
                        _ => self.hoist_registers(dag, description, later),
                    }
                }
            }
            self.demand(dag, description, id);
            self.has_branched |= branches_first;
        }
        self.turns = turns;
        last_outputs.into_iter().for_each(|output| self.add(output));
    }

    /// A joint pattern's branch, or what is glued to it, may have results. This takes away the turns that would list
    /// those nodes before their time, and gives the `Output`s of the results, which need no code and come last.
    fn wait_for_branch(&mut self, dag: &Dag, description: &Description) -> Group {
        let leaves =
            |&id: &NodeId| dag[id].role() == Role::Effect && control(dag, description, id).may_leave_block();
        let Some(branch) = self.turns.iter().map(|&(_, id)| id).find(leaves) else { return Group::new() };
        let (group, mut outputs) = (glued_with(dag, branch), Group::new());
        self.turns.retain(|&(_, id)| {
            let is_output = dag[id].op() == Op::Output && group.contains(&dag.operands(id)[0].node());
            outputs.extend(is_output.then_some(id));
            !is_output && (id == branch || !group.contains(&id))
        });
        outputs
    }

    /// Lists what computes the register operands of a node that follows the block's first branch. The allocator takes
    /// everything from that branch on as one instruction, so no value may be both made and used there.
    fn hoist_registers(&mut self, dag: &Dag, description: &Description, id: NodeId) {
        for &operand in dag.operands(id) {
            match self.status[operand.node().index()].placement {
                Placement::Never => {}
                _ if carries_state(dag, operand) => {
                    self.hoist_registers(dag, description, operand.node());
                }
                Placement::Form => self.hoist_registers(dag, description, operand.node()),
                Placement::Floating | Placement::Once | Placement::Glued => {
                    self.demand(dag, description, operand.node());
                }
            }
        }
    }

    fn plan(&mut self, dag: &Dag) {
        self.ranks.clear();
        self.ranks.resize(dag.epoch_count(), 0);
        for (rank, (epoch, _)) in dag.epochs().enumerate() {
            self.ranks[epoch.index()] = rank as u32;
        }
        self.turns.clear();
        self.status.clear();
        self.code.clear();
        self.status.extend(dag.all().iter().enumerate().map(|(index, node)| {
            let placement = match node.op() {
                _ if node.role() == Role::Deleted => Placement::Never,
                Op::Form(_) => Placement::Form,
                Op::Machine(_) | Op::Merge | Op::Output | Op::Pin | Op::Pseudo => {
                    self.code.push(NodeId::new(index));
                    Placement::Once
                }
                _ => Placement::Never,
            };
            Status { placement, listed: 0 }
        }));
        for &id in &self.code {
            if gives_state(dag, id) {
                for (user, _) in dag.uses(id).filter(|&(_, used)| carries_state(dag, used)) {
                    self.status[id.index()].placement = Placement::Glued;
                    glue(dag, &mut self.status, user);
                }
            }
        }
        for &id in &self.code {
            if matches!(dag[id].op(), Op::Machine(_) | Op::Merge)
                && floats(dag, &self.status, id, &mut { MAX_REMADE })
            {
                self.status[id.index()].placement = Placement::Floating;
                continue;
            }
            let (role, position) = (dag[id].role(), dag[id].position());
            let is_elsewhere = |(user, _): (NodeId, _)| {
                let other = dag[user].position();
                (other.order, other.epoch) != (position.order, position.epoch)
            };
            if matches!(role, Role::Effect | Role::Kept) || dag.uses(id).any(is_elsewhere) {
                let order = if role == Role::Effect { u32::MAX } else { position.order };
                self.turns.push((u64::from(self.ranks[position.epoch.index()]) << 32 | u64::from(order), id));
            }
        }
        self.turns.sort_unstable();
    }

    /// Lists a node, after whatever it needs.
    fn demand(&mut self, dag: &Dag, description: &Description, id: NodeId) {
        let mut first = Some((id, false));
        while let Some((id, asked)) = first.take().or_else(|| self.stack.pop()) {
            let status = self.status[id.index()];
            if status.listed != 0 {
                continue;
            }
            let (alone, group);
            let members: &[NodeId] = if status.placement == Placement::Glued {
                group = glued_with(dag, id);
                &group
            } else {
                alone = [id];
                &alone
            };
            let mut may_take_floating = asked;
            if !asked {
                let waiting = self.stack.len();
                self.stack.push((id, true));
                members
                    .iter()
                    .rev()
                    .for_each(|&member| may_take_floating |= self.ask_for_operands(dag, member, members));
                if self.stack.len() > waiting + 1 {
                    continue;
                }
                self.stack.pop();
            }
            if may_take_floating {
                members.iter().for_each(|&member| self.make_floating_operands(dag, member));
            }
            for &member in members {
                self.add(member);
                if calls(dag, description, member) {
                    self.last_call = self.list.len() as u32;
                }
            }
        }
    }

    /// Also tells whether any of them is floating.
    fn ask_for_operands(&mut self, dag: &Dag, id: NodeId, members: &[NodeId]) -> bool {
        let mut takes_floating = false;
        for operand in dag.operands(id).iter().rev().map(|operand| operand.node()) {
            match self.status[operand.index()] {
                Status { placement: Placement::Form, .. } => {
                    takes_floating |= self.ask_for_operands(dag, operand, members)
                }
                Status { placement: Placement::Floating, .. } => takes_floating = true,
                Status { placement: Placement::Once | Placement::Glued, listed: 0 }
                    if !members.contains(&operand) =>
                {
                    debug_assert!(dag[operand].role() != Role::Effect, "an effect is wanted before its turn");
                    self.stack.push((operand, false));
                }
                _ => {}
            }
        }
        takes_floating
    }

    fn make_floating_operands(&mut self, dag: &Dag, id: NodeId) {
        for operand in dag.operands(id).iter().map(|operand| operand.node()) {
            match self.status[operand.index()] {
                Status { placement: Placement::Form, .. } => self.make_floating_operands(dag, operand),
                Status { placement: Placement::Floating, listed }
                    if (listed <= self.last_call || self.list.len() - listed as usize > MAX_DISTANCE)
                        && (listed == 0 || !self.has_branched) =>
                {
                    self.make_floating_operands(dag, operand);
                    self.add(operand);
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, id: NodeId) {
        self.list.push(id);
        self.status[id.index()].listed = self.list.len() as u32;
    }
}

fn control(dag: &Dag, description: &Description, id: NodeId) -> Control {
    match dag[id].op() {
        Op::Machine(inst) => description[inst].control,
        _ => Control::Continues,
    }
}

fn calls(dag: &Dag, description: &Description, id: NodeId) -> bool {
    let Op::Machine(inst) = dag[id].op() else { return false };
    description[inst].calls || description[inst].control == Control::Call
}

#[inline]
fn gives_state(dag: &Dag, id: NodeId) -> bool {
    matches!(dag[id].op(), Op::Machine(_)) && dag.result_types(id).any(|ty| ty.kind() == Kind::State)
}

/// Marks a node that takes a state. A form hands it on to its own users.
fn glue(dag: &Dag, status: &mut [Status], id: NodeId) {
    match dag[id].op() {
        Op::Machine(_) => status[id.index()].placement = Placement::Glued,
        Op::Form(_) => dag.uses(id).for_each(|(user, _)| glue(dag, status, user)),
        _ => {}
    }
}

#[inline(always)]
fn floats(dag: &Dag, status: &[Status], id: NodeId, budget: &mut u32) -> bool {
    let node = &dag[id];
    match node.op() {
        Op::Input | Op::Pin | Op::Pseudo => return false,
        Op::Machine(_) | Op::Merge => {
            if node.role() != Role::Pure || *budget == 0 || status[id.index()].placement == Placement::Glued {
                return false;
            }
            *budget -= 1;
        }
        _ => {}
    }
    dag.operands(id).is_empty() || operands_float(dag, status, id, budget)
}

/// The recursion is here so that `floats` can be inlined.
fn operands_float(dag: &Dag, status: &[Status], id: NodeId, budget: &mut u32) -> bool {
    dag.operands(id).iter().all(|operand| floats(dag, status, operand.node(), budget))
}

/// Whether the value is a state, or a form that holds one.
#[inline]
fn carries_state(dag: &Dag, value: Value) -> bool {
    match dag.op(value) {
        Op::Machine(_) => dag.ty(value).kind() == Kind::State,
        Op::Form(_) => holds_state(dag, value.node()),
        _ => false,
    }
}

/// The recursion is here so that `carries_state` can be inlined.
#[inline(never)]
fn holds_state(dag: &Dag, form: NodeId) -> bool {
    dag.operands(form).iter().any(|&part| carries_state(dag, part))
}

/// The nodes that give this one a state, or take one from it.
#[inline]
fn state_neighbours(dag: &Dag, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    let gives = gives_state(dag, id) || matches!(dag[id].op(), Op::Form(_)) && holds_state(dag, id);
    let takers = dag.uses(id).take(if gives { usize::MAX } else { 0 });
    let givers = dag.operands(id).iter().map(|&operand| (operand.node(), operand));
    givers.chain(takers).filter(|&(_, value)| carries_state(dag, value)).map(|(neighbour, _)| neighbour)
}

/// The usual group is a comparison that serves one instruction, with no effect between them. This finds its first member.
#[inline]
fn sole_giver(dag: &Dag, taker: NodeId) -> Option<NodeId> {
    let mut giver = taker;
    // The state may pass through forms.
    while giver == taker || matches!(dag[giver].op(), Op::Form(_)) {
        let mut states = dag.operands(giver).iter().filter(|&&operand| carries_state(dag, operand));
        giver = states.next()?.node();
        let is_sole = states.next().is_none() && dag[giver].use_count() == 1;
        (is_sole && dag[giver].position().epoch == dag[taker].position().epoch).then_some(())?;
    }
    let takes_state = dag.operands(giver).iter().any(|&operand| carries_state(dag, operand));
    (!takes_state && !gives_state(dag, taker)).then_some(giver)
}

/// The nodes that states tie to this one, and those that must run between them, in the order that their rule gave.
fn glued_with(dag: &Dag, id: NodeId) -> Group {
    if let Some(giver) = sole_giver(dag, id) {
        return Group::from_slice(&[giver, id]);
    }
    let mut group = Group::from_slice(&[id]);
    loop {
        let mut index = 0;
        while let Some(&member) = group.get(index) {
            for neighbour in state_neighbours(dag, member) {
                if !group.contains(&neighbour) {
                    group.push(neighbour);
                }
            }
            index += 1;
        }
        // One rule made them all, in order. Only its root is older, because that was changed in place.
        let operands = group.iter().flat_map(|&member| dag.operands(member));
        let first = operands.filter(|&&used| carries_state(dag, used)).map(|used| used.node()).min();
        let first = first.unwrap_or(id);
        let len = group.len();
        (0..len).for_each(|index| _ = add_dependents(dag, group[index], first, &mut group));
        add_effects_between(dag, &mut group);
        if group.len() == len {
            group.retain(|member| !matches!(dag[*member].op(), Op::Form(_)));
            group.sort_unstable_by_key(|&member| (member < first, member));
            return group;
        }
    }
}

/// Effects and loads keep their order, so an effect is a member if it lies between a member and one of those.
fn add_effects_between(dag: &Dag, group: &mut Group) {
    // A rule starts its epochs in order, and leaves its root in the last.
    let epoch = |member: &NodeId| dag[*member].position().epoch;
    let ordered = group.iter().filter(|&&member| matches!(dag[member].role(), Role::Effect | Role::Reads));
    let (Some(first), Some(last)) = (group.iter().map(epoch).min(), ordered.map(epoch).max()) else {
        return;
    };
    for effect in dag.epochs_from(first).take_while(|&(at, _)| at != last).filter_map(|(_, effect)| effect) {
        if !group.contains(&effect) {
            group.push(effect);
        }
    }
}

/// Adds to the group whatever `id` needs that needs a member, and tells whether it needs one itself.
fn add_dependents(dag: &Dag, id: NodeId, first: NodeId, group: &mut Group) -> bool {
    let is_inside = |operand: NodeId| dag[operand].position().order == dag[first].position().order;
    let mut depends = false;
    for operand in dag.operands(id).iter().map(|operand| operand.node()).filter(|&operand| operand >= first) {
        if group.contains(&operand) {
            depends = true;
        } else if is_inside(operand) && add_dependents(dag, operand, first, group) {
            depends = true;
            group.push(operand);
        }
    }
    depends
}
