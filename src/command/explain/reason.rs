//! Says in words why a rule doesn't match.

use codegen::Graph;
use dag_core::SizeGoal;
use dag_core::graph::Role;
use dag_core::id::FeatureId;
use dag_core::joint::Refusal;
use dag_core::op::Op;
use dag_core::tables::Test;
use dag_core::{Key, Mode};

use super::probe::Miss;
use crate::observe;

/// `passes_in` says whether the step that failed would pass in another mode.
pub fn reason(graph: Graph, miss: Miss, passes_in: impl FnMut(Mode) -> bool) -> String {
    let (dag, description, [value, other]) = (graph.dag, graph.description, miss.values);
    let (node, head) = (&dag[value], observe::head(graph, value.node()));
    let this = format!("{value:?} (`{head}`)");
    match miss.test {
        Test::Node { op, subject, second, result, .. } => {
            let wanted = Key::pair(op, subject, second);
            let found = Key::pair(node.op(), node.key().subject, node.key().second);
            match op {
                _ if wanted == found => format!("{this} is not result {result} of its node"),
                _ if op == found.op => {
                    format!(
                        "{value:?} is `{}`, not `{}`",
                        found.display(description),
                        wanted.display(description)
                    )
                }
                Op::Const => format!("{this} is not a constant"),
                _ => format!("{this} is not `{}`", description.op_name(op)),
            }
        }
        Test::Type(ty) => format!("{this} is `{}`, not `{ty}`", dag.ty(value)),
        Test::Flags(flags) => {
            let missing = flags.difference(node.flags());
            let names: Vec<String> = missing.names().collect();
            format!("{this} lacks `{}`", names.join(", "))
        }
        Test::Access(access) => {
            let allowed = node.key().with_access(access);
            format!(
                "{this} has an alignment, ordering or space that `{}` doesn't allow",
                allowed.display(description)
            )
        }
        Test::Foldable if node.role() == Role::Effect => format!("{this} must keep its place among effects"),
        Test::Foldable if node.use_count() > 1 => format!("{this} has other uses, so it can't be folded"),
        Test::Foldable => format!("{this} can't be folded: an effect or a node with other uses lies between"),
        Test::OneUse => format!("{this} has {} uses", node.use_count()),
        Test::Exclusive => format!("{this} has other users, which must see the value that this rule sees"),
        Test::NotVolatile => format!("{this} is volatile, and this rule would split, widen or repeat it"),
        Test::Disjoint => format!("the operands of {this} may share bits, so it is no `add`"),
        Test::Same(_) => format!("{this} is not the same value as {other:?}"),
        Test::Uniform => format!("the lanes of {this} differ"),
        Test::Between(low, high) if low == high => format!("{this} is not {low}"),
        Test::Between(low, high) => format!("{this} is outside {low}..{high}"),
        Test::Imm(imm) => format!("`{}` doesn't accept {this}", description[imm].name),
        Test::Equals { .. } => format!("{this} is not the constant that the pattern computes"),
        Test::Operand(operand) => format!("{this} matches no form of `{}`", description[operand].name),
        Test::LateOperand(operand) => {
            format!(
                "{this} matches no form of `{}` without a load, which would follow the rule's effect",
                description[operand].name
            )
        }
        Test::Compute(_) | Test::Accept(_) => "a constant in its result has no value".into(),
        Test::Guard(_) => false_guard(graph, passes_in),
    }
}

pub fn refused(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::NoMatch => "no nodes match its other parts, or an effect or a load lies between them",
        Refusal::Reorders => "an access is volatile, or an access or a division would pass an effect",
        Refusal::ResultNeeded => "a value that it replaces is needed earlier, or by something else",
        Refusal::InputLate => "one of its inputs is computed later",
        Refusal::InputLivesOn => "the input that it overwrites is still needed",
        Refusal::OnlyAnAddress => "its sum is used only as an address",
    }
}

fn false_guard(graph: Graph, mut passes_in: impl FnMut(Mode) -> bool) -> String {
    let mode = graph.mode;
    for (index, feature) in graph.description.features.iter().enumerate() {
        if passes_in(Mode { features: mode.features ^ (1 << index), ..mode }) {
            let state = if mode.has(FeatureId::new(index)) { "off" } else { "on" };
            return format!("it needs the feature `{}` to be {state}", feature.name);
        }
    }
    let size = if mode.is_small() { SizeGoal::None } else { SizeGoal::Smallest };
    if passes_in(Mode { size, ..mode }) {
        return format!(
            "it is for functions that {} optimised for size",
            if mode.is_small() { "aren't" } else { "are" }
        );
    }
    match (passes_in(Mode { pic: !mode.pic, ..mode }), mode.pic) {
        (true, true) => "it needs `--relocation-model static`".into(),
        (true, false) => "it needs `--relocation-model pic`".into(),
        (false, _) => "its guard is false".into(),
    }
}
