//! The target's own nodes that move a float's bits to and from a wider integer, known by their meanings.

use dag_core::description::{Custom, Description};
use dag_core::id::CustomId;
use dag_core::op::Op;
use dag_core::rule::Term;
use dag_core::ty::Ty;

/// One that means `(sext (bitcast $s))`, or the same with another extension.
pub(super) fn to_bits(description: &Description, float: Ty, integer: Ty) -> Option<CustomId> {
    find(description, float, integer, |ops| matches!(ops, [Op::Sext | Op::Zext | Op::AnyExt, Op::Bitcast]))
}

/// One that means `(bitcast (trunc $s))`.
pub(super) fn from_bits(description: &Description, integer: Ty, float: Ty) -> Option<CustomId> {
    find(description, integer, float, |ops| ops == [Op::Bitcast, Op::Trunc])
}

fn find(description: &Description, from: Ty, to: Ty, is_wanted: fn([Op; 2]) -> bool) -> Option<CustomId> {
    let suits = |node: &Custom| {
        node.ins == [(from, None)] && node.results == [to] && two_operations(node).is_some_and(is_wanted)
    };
    description.customs.iter().position(suits).map(CustomId::new)
}

/// The outer and the inner one, if that is all that the node does to its operand.
fn two_operations(node: &Custom) -> Option<[Op; 2]> {
    let ([], [Term::Node(outer)]) = (&node.sem.body.steps[..], &node.sem.body.results[..]) else {
        return None;
    };
    let [Term::Node(inner)] = &outer.operands[..] else { return None };
    let is_plain =
        matches!(inner.operands[..], [Term::Var(_)]) && outer.flags.is_empty() && inner.flags.is_empty();
    is_plain.then_some([outer.op, inner.op])
}
