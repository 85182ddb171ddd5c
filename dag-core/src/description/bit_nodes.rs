//! The target's own nodes that move a float's bits to and from a wider integer, known by their meanings.

use super::Custom;
use crate::op::Op;
use crate::rule::Term;

impl Custom {
    /// Whether it means `(sext (bitcast $s))`, the same with another extension, or `(bitcast (trunc $s))`.
    pub fn moves_float_bits(&self) -> bool {
        matches!(
            two_operations(self),
            Some([Op::Sext | Op::Zext | Op::AnyExt, Op::Bitcast] | [Op::Bitcast, Op::Trunc])
        )
    }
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
