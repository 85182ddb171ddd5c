//! Passes the effect of a `Node` on to what its rules make of it.
//!
//! An instruction whose `sem` is `(unknown)` shows no effect by itself. If a rule makes it for a node that is one,
//! it must not be shared, moved or dropped either.

use dag_core::description::{Description, Effect};
use dag_core::op::Op;
use dag_core::rule::{Meaning, Rule, Term};

pub fn inherit(description: &mut Description, rules: &[Rule]) {
    let mut waiting: Vec<&Rule> =
        rules.iter().filter(|rule| root_effect(description, rule).is_some()).collect();
    loop {
        let has_effect = |rule: &mut &Rule| root_effect(description, rule) != Some(Effect::No);
        let ready: Vec<&Rule> = waiting.extract_if(.., has_effect).collect();
        if ready.is_empty() {
            return;
        }
        for rule in ready {
            rule.result.walk(&mut |term| mark(description, term));
        }
    }
}

/// The effect of the node that the rule replaces, if that is a `Node`.
fn root_effect(description: &Description, rule: &Rule) -> Option<Effect> {
    let Term::Node(root) = &rule.pattern else { return None };
    let Op::Custom(id) = root.op else { return None };
    Some(description[id].effect)
}

fn mark(description: &mut Description, term: &Term) {
    let Term::Node(node) = term else { return };
    match node.op {
        Op::Machine(id) if is_undescribed(description, &description[id].sem) => {
            description.insts[id.index()].has_effect = true;
        }
        Op::Custom(id) if is_undescribed(description, &description[id].sem) => {
            let effect = &mut description.customs[id.index()].effect;
            *effect = Effect::Presumed.max(*effect);
        }
        _ => {}
    }
}

fn is_undescribed(description: &Description, sem: &Meaning) -> bool {
    let mut found = sem.uses(Op::Unknown);
    sem.body.walk(&mut |term| {
        if let Term::Node(node) = term
            && let Op::Custom(id) = node.op
        {
            found = found || is_undescribed(description, &description[id].sem);
        }
    });
    found
}
