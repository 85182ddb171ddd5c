//! Rules that trust the known bits of a value under a `freeze`, where they can't choose what the `freeze` gives.
//!
//! Known bits say nothing of a value that is poison. A rewrite that removes the `freeze` may take it to give a value
//! that has those bits. But a `freeze` that stays, or that selection looks through, gives whatever its register holds.

use dag_core::expr::{Expr, Query};
use dag_core::id::VarId;
use dag_core::rule::{Phase, Rule, Term};

use crate::coverage::variant::freezes;
use crate::{Code, Diagnostic, Program};

pub(super) fn check(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    for instances in program.rules.chunk_by(|a, b| a.origin == b.origin) {
        diagnostics.extend(instances.iter().find_map(|rule| {
            let name = &rule.vars[misjudged(program, rule)?.index()].name;
            let spans = program.sources.spans(&rule.origin);
            let message =
                format!("`{}` relies on the known bits of `${name}`, which may be poison", rule.name);
            let error = Diagnostic::error(Code::FrozenPoison, message)
                .at(spans.guard, "this holds only of a value that isn't poison")
                .also(spans.pattern, "the `freeze` gives whatever the register holds");
            Some(error.help("match the value without the `freeze`"))
        }));
    }
}

/// A variable under such a `freeze` whose known bits the guard asks for.
fn misjudged(program: &Program, rule: &Rule) -> Option<VarId> {
    let mut asked = Vec::new();
    rule.guard.as_ref().filter(|_| rule.trusted.is_none())?.walk(&mut |part| {
        if let Expr::Query(Query::KnownZero | Query::KnownOne | Query::SignBits, var, _) = part {
            asked.push(*var);
        }
    });
    let mut used = Vec::new();
    rule.result.walk(&mut |term| used.extend(variable(term).filter(|_| !asked.is_empty())));
    let selects = matches!(rule.phase, Phase::Select | Phase::Match(_));
    let mut pending = vec![(&rule.pattern, selects, false)];
    while let Some((term, is_kept, is_frozen)) = pending.pop() {
        if let Some(var) = variable(term).filter(|var| is_frozen && asked.contains(var)) {
            return Some(var);
        }
        let Term::Node(node) = term else { continue };
        let is_kept = is_kept || node.name.is_some_and(|name| used.contains(&name));
        let is_frozen = is_frozen || is_kept && freezes(&program.description, node.op);
        pending.extend(node.operands.iter().map(|operand| (operand, is_kept, is_frozen)));
    }
    None
}

fn variable(term: &Term) -> Option<VarId> {
    match term {
        Term::Var(var) => Some(*var),
        Term::Node(node) => node.name,
        _ => None,
    }
}
