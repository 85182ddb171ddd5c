//! Nodes of the target's own that rules match, and that nothing puts in a graph.

use dag_core::id::CustomId;
use dag_core::op::Op;
use dag_core::rule::{Rule, Term};

use crate::{Code, Diagnostic, Program};

pub(super) fn check(program: &Program, warnings: &mut Vec<Diagnostic>) {
    let customs = &program.description.customs;
    let mut is_made: Vec<bool> =
        customs.iter().map(|node| node.intrinsic.is_some() || node.moves_float_bits()).collect();
    let own = program.rules.iter().filter(|rule| !rule.from_prelude);
    let mut waiting: Vec<(&Rule, Vec<CustomId>)> = own.map(|rule| (rule, matched(rule))).collect();
    loop {
        let can_fire = |(_, needs): &mut (_, Vec<CustomId>)| needs.iter().all(|id| is_made[id.index()]);
        let ready: Vec<_> = waiting.extract_if(.., can_fire).collect();
        if ready.is_empty() {
            break;
        }
        for (rule, _) in ready {
            rule.result.walk(&mut |term| custom(term).into_iter().for_each(|id| is_made[id.index()] = true));
        }
    }

    for (index, node) in customs.iter().enumerate().filter(|&(index, _)| !is_made[index]) {
        let Some((rule, _)) = waiting.iter().find(|(_, needs)| needs.contains(&CustomId::new(index))) else {
            continue;
        };
        let (code, message) = match rule.from_sem {
            true => (Code::Unselected, format!("nothing selects `{}`", rule.name)),
            false => (Code::NeverFires, format!("`{}` never fires", rule.name)),
        };
        warnings.push(
            Diagnostic::warning(code, message)
                .at(program.sources.spans(&rule.origin).pattern, format!("this matches `{}`", node.name))
                .also(program.sources.span(&node.origin), "no rule or call makes this node")
                .help("make it in a `combine` or a `lower`, or give it an `intrinsic`")
                .note("an `intrinsic` also marks a node that a front end makes through `isel::dag`"),
        );
    }
}

fn matched(rule: &Rule) -> Vec<CustomId> {
    let mut found = Vec::new();
    rule.pattern.walk(&mut |term| found.extend(custom(term)));
    found
}

fn custom(term: &Term) -> Option<CustomId> {
    match term {
        Term::Node(node) if let Op::Custom(id) = node.op => Some(id),
        _ => None,
    }
}
