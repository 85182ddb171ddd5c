//! Nodes that do something definite which their `sem` doesn't spell out. Each is equal only to itself.

use dag_core::description::{Description, Effect};
use dag_core::id::CustomId;
use dag_core::meaning::{Domain, Lane, NodeUnknown};
use dag_core::op::Op;
use dag_core::rule::{Meaning, Term};

use super::circuit::{Circuit, GateId};
use super::trace::{Action, Symbolic, Trace};

/// Whether an `(unknown)` of the node is a function of its inputs. It is so in what a program can ask for by an
/// intrinsic, and where it is all that the `sem` says of a result. Elsewhere it marks bits that the rules which make
/// the node don't care about, such as the lanes around a scalar.
pub fn has_opaque_values(description: &Description, node: CustomId) -> bool {
    let (sem, inputs) = (&description[node].sem, description[node].ins.len());
    let mut reads_an_input = false;
    sem.body.walk(&mut |term| reads_an_input |= matches!(term, Term::Var(var) if var.index() < inputs));
    if !reads_an_input || has_unknown_result(sem) {
        return true;
    }
    let all = (0..description.customs.len()).map(CustomId::new);
    with_inner_nodes(description, all.filter(|&other| description[other].intrinsic.is_some())).contains(&node)
}

/// Whether one of the results is `(unknown)` and nothing more.
pub fn has_unknown_result(sem: &Meaning) -> bool {
    let is_unknown = |term: &Term| {
        matches!(term, Term::Node(node) if node.op == Op::Unknown) && term.ty(&sem.vars).as_state().is_none()
    };
    let unknown_steps = || sem.body.steps.iter().filter(|step| is_unknown(&step.term));
    sem.body.results.iter().any(|result| match result {
        &Term::Var(var) => unknown_steps().any(|step| step.names.contains(&Some(var))),
        _ => is_unknown(result),
    })
}

/// Whether the node or the instruction is an effect although its `sem` names none.
pub fn has_opaque_effect(description: &Description, op: Op) -> bool {
    match op {
        Op::Custom(node) => {
            description[node].effect != Effect::No && !names_an_effect(description, &description[node].sem)
        }
        // With no sign that it is more, one whose `sem` is empty is a `nop`.
        Op::Machine(id) => {
            let inst = &description[id];
            (inst.trusted.is_some() || inst.implements.is_some())
                && (inst.outs.is_empty() || has_unknown_result(&inst.sem))
                && !names_an_effect(description, &inst.sem)
        }
        _ => false,
    }
}

fn names_an_effect(description: &Description, sem: &Meaning) -> bool {
    let is_effect = |op| match op {
        Op::Custom(inner) => description[inner].effect != Effect::No,
        _ => op.is_effect(),
    };
    let mut found = false;
    sem.body.walk(&mut |term| {
        found |= matches!(term, Term::Node(node) if is_effect(node.op) || node.results.is_empty());
    });
    found
}

/// The nodes, and those in terms of which they are defined.
fn with_inner_nodes(description: &Description, nodes: impl Iterator<Item = CustomId>) -> Vec<CustomId> {
    let (mut found, mut next) = (Vec::from_iter(nodes), 0);
    while let Some(&node) = found.get(next) {
        description[node].sem.body.walk(&mut |term| {
            if let Term::Node(inner) = term
                && let Op::Custom(inner) = inner.op
                && !found.contains(&inner)
            {
                found.push(inner);
            }
        });
        next += 1;
    }
    found
}

/// What an opaque value depends on besides its node's inputs.
#[derive(Default, PartialEq, Eq)]
pub struct Circumstances {
    epoch: usize,
    /// The address and the bits of each write so far.
    written: Vec<GateId>,
}

impl Circumstances {
    /// An effect may give another value each time, and a node that reads memory whenever that has changed.
    pub fn of(description: &Description, node: CustomId, trace: &Trace) -> Circumstances {
        let custom = &description[node];
        if custom.effect == Effect::No && !custom.reads_memory {
            return Circumstances::default();
        }
        let mut written = Vec::new();
        for event in trace.events.iter().filter(|event| custom.reads_memory && event.epoch == trace.epoch) {
            if let Action::Write(cell) = &event.action {
                written.push(cell.place.address.raw);
                written.extend(cell.value.blocks().map(|block| block.whole().bits.raw));
            }
        }
        Circumstances { epoch: trace.epoch, written }
    }
}

struct Application<'c> {
    circumstances: Circumstances,
    unknown: NodeUnknown<&'c Circuit>,
    is_left: bool,
    value: Symbolic<'c>,
}

/// The uses of opaque functions so far.
#[derive(Default)]
pub struct OpaqueValues<'c>(Vec<Application<'c>>);

impl<'c> OpaqueValues<'c> {
    /// The value of an earlier use with equal inputs, or else `fresh`. This is Ackermann's reduction.
    pub fn apply(
        &mut self,
        unknown: NodeUnknown<&'c Circuit>,
        circumstances: Circumstances,
        is_left: bool,
        fresh: Symbolic<'c>,
    ) -> Symbolic<'c> {
        let mut value = fresh;
        let is_same = |earlier: &&Application| {
            (earlier.unknown.node, earlier.unknown.number) == (unknown.node, unknown.number)
                && earlier.circumstances == circumstances
        };
        for earlier in self.0.iter().rev().filter(is_same) {
            let pairs = earlier.unknown.inputs.iter().zip(&unknown.inputs);
            let lanes = pairs.flat_map(|(theirs, ours)| theirs.lanes.iter().zip(&ours.lanes));
            let is_equal = lanes.fold(value.lanes[0].bits.domain.truth(true), |all, (theirs, ours)| {
                let is_identical = !theirs.poison & !ours.poison & theirs.bits.equals(ours.bits);
                // The right side may replace poison by anything.
                all & if earlier.is_left && !is_left { is_identical | theirs.poison } else { is_identical }
            });
            for (lane, &theirs) in value.lanes.iter_mut().zip(&earlier.value.lanes) {
                *lane = Lane::select(is_equal, theirs, *lane);
            }
        }
        self.0.push(Application { circumstances, unknown, is_left, value: value.clone() });
        value
    }
}
