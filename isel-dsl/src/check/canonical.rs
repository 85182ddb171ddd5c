//! Rules whose pattern the graph doesn't keep, because it simplifies each node as that is made.
//!
//! The pattern is built in a real graph with one choice of constants after another, until one survives. So this needs
//! no list of the simplifications.

use dag_core::op::Op;
use dag_core::rule::{Node, Phase, Rule, Term};
use dag_core::{Dag, Key};

use super::example::{Example, Miss, choices};
use crate::coverage::RuleSet;
use crate::coverage::result_nodes::{KnownOperand, ResultNode, key_of};
use crate::{Code, Diagnostic, Program};

/// Amounts, lanes and masks, with those first that the fewest simplifications apply to.
const CONSTANTS: &[i128] = &[3, 1, 2, 8, 0, -8, -1, 16, 31, 0xff, 0xff00, -0x100, 0x5555_5555_5555_5555];
const MIXED_CHOICES: usize = 200;

pub(super) fn check(program: &Program, set: &RuleSet<'_>, warnings: &mut Vec<Diagnostic>) {
    let mut dag = Dag::new(program.description.pointer, program.description.boolean);
    let rules: Vec<&Rule> =
        program.rules.iter().zip(set.rules_with_variants()).filter(|it| it.1).map(|it| it.0).collect();
    for instances in
        rules.chunk_by(|a, b| a.origin == b.origin).filter(|instances| !instances[0].from_prelude)
    {
        let reasons: Option<Vec<String>> =
            instances.iter().map(|rule| why_unmatched(set, rule, &mut dag)).collect();
        let Some(reasons) = reasons else { continue };
        let rule = instances[0];
        warnings.push(
            Diagnostic::warning(
                Code::NeverFires,
                format!("`{}` matches what the graph doesn't keep", rule.name),
            )
            .at(program.sources.spans(&rule.origin).pattern, &reasons[0])
            .note("`isel graph` shows the form that a rule has to match")
            .help(if rule.from_sem {
                "set `pattern = false` in it"
            } else {
                "match that form, or remove the rule"
            }),
        );
    }
}

fn why_unmatched(set: &RuleSet<'_>, rule: &Rule, dag: &mut Dag) -> Option<String> {
    let Term::Node(root) = &rule.pattern else {
        let is_constant = rule.pattern.is_constant(&rule.vars);
        let combines = matches!(rule.phase, Phase::Combine { .. });
        return (is_constant && combines).then(|| "no `combine` is tried on a constant".into());
    };
    let name = |op| set.description.op_name(op);
    if matches!(root.op, Op::Freeze | Op::View) && !matches!(rule.phase, Phase::Match(_)) {
        return Some(format!("a `{}` needs no instruction, so no rule is tried on it", name(root.op)));
    }
    let (node, became) = always_folded(set, rule, dag, false)?;
    // From lowering on, the graph leaves some nodes as the rules make them.
    let runs_late = !matches!(rule.phase, Phase::Combine { late: false, .. });
    if runs_late && always_folded(set, rule, dag, true).is_none() && is_made_late(set, rule, node) {
        return None;
    }
    Some(match became {
        Op::Const => format!("this `{}` becomes a constant as it is made", name(node.op)),
        op if op == node.op || !op.is_pure() => {
            format!("this `{}` is simplified as it is made", name(node.op))
        }
        op => format!("this `{}` becomes `{}` as it is made", name(node.op), name(op)),
    })
}

/// If no choice of constants leaves the pattern whole, gives a node that was simplified, and what it became.
fn always_folded<'a>(
    set: &RuleSet<'a>,
    rule: &'a Rule,
    dag: &mut Dag,
    is_late: bool,
) -> Option<(&'a Node, Op)> {
    let mut first = None;
    for constants in choices(rule, CONSTANTS, MIXED_CHOICES) {
        dag.clear();
        if is_late {
            dag.keep_operations();
        }
        match Example::build(set.description, rule, dag, &constants).err()? {
            Miss::Folded(node, value) => first = first.or(Some((node, dag.op(value)))),
            // Some constant that wasn't tried may have a value.
            Miss::Undefined => return None,
        }
    }
    first
}

/// Whether a lowering or a late combine makes a node like this one, or like one of its operands if it has no constant.
fn is_made_late(set: &RuleSet<'_>, rule: &Rule, node: &Node) -> bool {
    let key = |node| key_of(set.description, node, &rule.vars);
    let constants: Vec<bool> = node.operands.iter().map(|operand| operand.is_constant(&rule.vars)).collect();
    let inner =
        node.operands.iter().filter_map(|term| if let Term::Node(it) = term { Some(key(it)) } else { None });
    let inner: Vec<Key> = inner.filter(|_| !constants.contains(&true)).collect();
    let is_alike = |made: &ResultNode| {
        let mut operands = constants.iter().zip(&made.operands);
        made.key == key(node) && operands.all(|(&constant, &given)| !constant || given != KnownOperand::Value)
            || inner.contains(&made.key)
    };
    let mut makers = set.rules.iter().zip(&set.legality.result_nodes);
    makers.any(|(maker, made)| {
        !matches!(maker.phase, Phase::Combine { late: false, .. }) && made.iter().any(is_alike)
    })
}
