//! Works out how the matcher finds the parts of a joint pattern, and what it has to check of them.

use dag_core::Key;
use dag_core::description::Description;
use dag_core::id::RuleId;
use dag_core::joint::{Joint, Route, Way};
use dag_core::op::{Behaviour, Op};
use dag_core::rule::{Rule, Term};
use dag_core::tables::Test;

use crate::coverage::variant::{Check, Variant};
use crate::typing::is_link;

/// The checks that are left to the matcher's steps. No `Operand` folds a load, since the pattern has no one root.
pub(super) fn checks(variant: &Variant) -> Vec<Check> {
    let kept = variant.checks[1..].iter().filter_map(|&(slot, test)| match test {
        Test::Foldable => None,
        Test::Operand(operand) => Some((slot, Test::LateOperand(operand))),
        _ => Some((slot, test)),
    });
    kept.collect()
}

/// `id` is the rule's number in the tables, and `start` is the tree of its steps.
pub(super) fn joint(
    description: &Description,
    rule: &Rule,
    id: RuleId,
    variant: &Variant,
    start: u32,
) -> Joint {
    let (Term::Node(merge), Test::Node { operands: first_part, .. }) = (&rule.pattern, variant.checks[0].1)
    else {
        unreachable!("a joint pattern is a `merge`")
    };
    let (values, count) = (merge.results.len() as u8, merge.operands.len() as u8);
    let nodes = nodes(variant, first_part, count);
    let is_load = |node: &&SlotNode| node.key.is_some_and(|key| key.op.behaviour() == Some(Behaviour::Reads));
    let loads: Vec<&SlotNode> = nodes.iter().filter(is_load).collect();
    let mut places: Vec<u8> = match () {
        () if values < count => (values..count).collect(),
        () if loads.is_empty() => (0..count).collect(),
        () => loads.iter().map(|load| load.part).collect(),
    };
    places.dedup();
    let anchor = places[0];

    let mut accesses = nodes.iter().filter(|node| node.key.is_some_and(|key| key.op.sees_effects()));
    let has_operands = variant.checks.iter().any(|(_, test)| matches!(test, Test::Operand(_)));
    let is_lone_access = accesses.next().is_some_and(|it| it.down.is_empty()) && accesses.next().is_none();
    let mut may_trap = false;
    rule.pattern.walk(&mut |term| {
        use Op::*;
        description.walk_meaning(term, &mut |node| {
            may_trap |= matches!(node.op, SDiv | UDiv | SRem | URem | SDivRem | UDivRem);
        });
    });
    Joint {
        rule: id,
        anchor,
        key: nodes[usize::from(anchor)].key.expect("the anchor is an operation"),
        routes: routes(rule, variant, &nodes, anchor, values..count),
        values,
        first_part,
        start,
        places,
        loads: loads.iter().map(|load| load.slot).collect(),
        tied: tied_slots(description, rule, variant),
        takes_volatile: is_lone_access && !variant.alters_access && (loads.is_empty() || !has_operands),
        may_trap,
        is_preferred: rule.priority > 0,
    }
}

/// A place in the pattern.
#[derive(Clone)]
struct SlotNode {
    slot: u16,
    part: u8,
    /// The operands that lead here from the part, and the operations that lead back.
    down: Vec<u8>,
    up: Vec<Op>,
    key: Option<Key>,
    /// The first slot that holds the same value.
    same_as: u16,
}

/// Every place in the pattern, starting with the parts.
fn nodes(variant: &Variant, first_part: u16, count: u8) -> Vec<SlotNode> {
    let new = |slot, part, down, up| SlotNode { slot, part, down, up, key: None, same_as: slot };
    let mut nodes: Vec<_> =
        (0..count).map(|part| new(first_part + u16::from(part), part, vec![], vec![])).collect();
    for &(slot, test) in &variant.checks[1..] {
        let Some(node) = nodes.iter_mut().find(|node| node.slot == slot) else { continue };
        match test {
            Test::Same(first) => node.same_as = first,
            Test::Access(access) => node.key = node.key.map(|key| key.with_access(access)),
            Test::Node { op, subject, second, operands, arity, .. } => {
                node.key = Some(Key::pair(op, subject, second));
                let SlotNode { part, down, up, .. } = node.clone();
                let operand = |at: u8| {
                    new(
                        operands + u16::from(at),
                        part,
                        [&down, &[at][..]].concat(),
                        [&[op][..], &up].concat(),
                    )
                };
                nodes.extend((0..arity).map(operand));
            }
            _ => {}
        }
    }
    nodes
}

/// Each effect follows the one before. Going up from a value means a search, so those routes are kept short.
fn routes(
    rule: &Rule,
    variant: &Variant,
    nodes: &[SlotNode],
    anchor: u8,
    effects: std::ops::Range<u8>,
) -> Vec<Route> {
    let mut routes: Vec<Route> =
        effects.skip(1).map(|to| Route { from: to - 1, to, way: Way::NextEffect }).collect();
    let links = rule.vars.iter().zip(&variant.slots).filter(|(var, _)| is_link(var.kind));
    let links: Vec<u16> = links.filter_map(|(_, &slot)| slot).collect();
    loop {
        let is_found = |part| part == anchor || routes.iter().any(|route| route.to == part);
        let (found, wanted): (Vec<&SlotNode>, Vec<_>) =
            nodes.iter().filter(|node| links.contains(&node.same_as)).partition(|node| is_found(node.part));
        let pairs = found.iter().flat_map(|from| wanted.iter().map(move |to| (from, to)));
        let best = pairs.filter(|(from, to)| from.same_as == to.same_as).min_by_key(|(_, to)| to.up.len());
        let Some((from, to)) = best else { return routes };
        routes.push(Route {
            from: from.part,
            to: to.part,
            way: Way::Shared { down: from.down.clone(), up: to.up.clone() },
        });
    }
}

fn tied_slots(description: &Description, rule: &Rule, variant: &Variant) -> Vec<u16> {
    let mut slots = Vec::new();
    rule.result.walk(&mut |term| {
        if let Term::Node(node) = term
            && let Op::Machine(inst) = node.op
        {
            for input in description[inst].outs.iter().filter_map(|out| out.tied) {
                if let Term::Var(var) = node.operands[usize::from(input)] {
                    slots.extend(variant.slots[var.index()]);
                }
            }
        }
    });
    slots
}
