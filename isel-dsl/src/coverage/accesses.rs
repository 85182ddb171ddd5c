//! Finds the rules that must not take a volatile access.

use dag_core::description::Description;
use dag_core::op::{Op, Second};
use dag_core::rule::{Rule, Term};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    writes: bool,
    bytes: u32,
}

/// Whether the rule replaces a load or a store by other accesses than it matched: more, fewer, or of other sizes.
pub fn alters_access(description: &Description, rule: &Rule) -> bool {
    let is_access = |term: &Term| matches!(term, Term::Node(root) if writes_plainly(root.op).is_some());
    if rule.from_sem || !is_access(&rule.pattern) && rule.joint_parts().is_none() {
        return false;
    }
    let (mut matched, mut made) = (Vec::new(), Vec::new());
    rule.pattern.walk(&mut |term| add_accesses(description, term, &mut matched));
    rule.result.walk(&mut |term| add_accesses(description, term, &mut made));
    matched.sort();
    made.sort();
    matched != made
}

/// For an operation that may be volatile, whether it writes.
fn writes_plainly(op: Op) -> Option<bool> {
    match op {
        Op::Load | Op::ZextLoad | Op::SextLoad => Some(false),
        Op::Store | Op::TruncStore => Some(true),
        _ => None,
    }
}

fn add_accesses(description: &Description, term: &Term, accesses: &mut Vec<Access>) {
    description.walk_meaning(term, &mut |node| {
        let is_atomic = node.op.signature().is_some_and(|signature| signature.second == Second::Holds);
        let writes = writes_plainly(node.op).or(is_atomic.then_some(node.op != Op::AtomicLoad));
        accesses.extend(writes.map(|writes| Access { writes, bytes: node.subject.bytes() }));
    });
}
