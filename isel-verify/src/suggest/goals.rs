//! The expressions for which a cheaper rule is worth seeking.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dag_core::description::Description;
use dag_core::op::Op;
use dag_core::{Dag, Key, NodeId, Value};

use super::constants::Constants;
use super::pattern::{Pattern, VARIABLES, is_searchable};

/// The operations in one expression from a program.
const MOST_NODES: usize = 3;
/// So many of the commonest expressions are tried, if they occur often enough.
const MOST_GOALS: usize = 500;
const LEAST_COUNT: usize = 3;

/// What nearly every program has: each comparison under a branch, and each operation on integers.
pub fn everyday(description: &Description) -> Vec<Pattern> {
    let is_on_integers = |key: &Key| key.subject.is_int() && !key.second.is_float();
    let keys = isel_dsl::required_keys(description).into_iter().filter(is_on_integers);
    let operations: Vec<Pattern> = keys.filter_map(|key| Pattern::of_key(description, key)).collect();
    let comparisons = operations.iter().filter(|it| it.keys()[0].op.negated().is_some());
    let branch = |test: &Pattern| {
        Pattern::Node(Key::new(Op::BrCond, super::operators::BRANCH), vec![test.clone(), Pattern::Label])
    };
    comparisons.map(branch).chain(operations.iter().cloned()).collect()
}

/// How often each small expression over integers occurs.
#[derive(Default)]
pub struct Census(BTreeMap<Pattern, usize>);

/// An expression with its values, before they are numbered.
#[derive(Clone)]
enum Cut {
    Leaf(Value),
    Literal(Value),
    Node(NodeId, Vec<Cut>),
}

impl Census {
    pub fn count(&mut self, dag: &Dag) {
        for (cut, _) in dag.nodes().flat_map(|node| cuts(dag, node, MOST_NODES)) {
            if let Some(pattern) = numbered(dag, &cut, &mut Vec::new()) {
                *self.0.entry(pattern).or_default() += 1;
            }
        }
    }

    /// The simplest come first, so that their rules serve the larger ones too. Expressions whose constants are of the
    /// same families count as one, and the commonest stands for them.
    pub fn commonest(self, description: &Description, constants: &[Constants]) -> Vec<Pattern> {
        let mut counted = Vec::from_iter(self.0);
        counted.sort_by_key(|&(_, count)| Reverse(count));
        let mut groups: BTreeMap<(Pattern, Vec<bool>), (Pattern, usize)> = BTreeMap::new();
        for (pattern, count) in counted {
            let mut key = (pattern.clone(), Vec::new());
            for (value, ty) in pattern.literals().into_iter().filter(|(value, _)| value.abs() > 1) {
                let families = constants.iter().filter(|it| it.ty == ty).flat_map(|it| &it.families);
                key.0 = key.0.generalised(value, ty);
                key.1.extend(families.map(|family| family.contains(description, value)));
            }
            groups.entry(key).or_insert((pattern, 0)).1 += count;
        }
        let mut goals = Vec::from_iter(groups.into_values().filter(|&(_, count)| count >= LEAST_COUNT));
        goals.sort_by_key(|&(_, count)| Reverse(count));
        goals.truncate(MOST_GOALS);
        goals.sort_by_key(|(pattern, _)| (pattern.keys().len(), pattern.literals().len()));
        goals.into_iter().map(|(pattern, _)| pattern).collect()
    }
}

/// The expressions that a node heads, each with its number of operations, which is at most `most`.
fn cuts(dag: &Dag, node: NodeId, most: usize) -> Vec<(Cut, usize)> {
    let key = dag[node].key();
    if most == 0 || !is_searchable(key) || key.subject.is_float() || key.second.is_float() {
        return Vec::new();
    }
    let mut partial = vec![(Vec::new(), 1)];
    for &operand in dag.operands(node) {
        let mut choices = vec![(Cut::Leaf(operand), 0)];
        choices.extend(dag.as_signed(operand).map(|_| (Cut::Literal(operand), 0)));
        if dag[operand].use_count() == 1 && dag[operand].result_count() == 1 {
            choices.extend(cuts(dag, operand.node(), most - 1));
        }
        let extended = partial.iter().flat_map(|(before, size): &(Vec<Cut>, usize)| {
            let fitting = choices.iter().filter(move |(_, more)| size + more <= most);
            fitting.map(move |(cut, more)| ([&before[..], std::slice::from_ref(cut)].concat(), size + more))
        });
        partial = extended.collect();
    }
    partial.into_iter().map(|(operands, size)| (Cut::Node(node, operands), size)).collect()
}

fn numbered(dag: &Dag, cut: &Cut, variables: &mut Vec<Value>) -> Option<Pattern> {
    Some(match *cut {
        Cut::Leaf(value) if dag.op(value) == Op::Label => Pattern::Label,
        Cut::Leaf(value) => {
            if !variables.contains(&value) {
                variables.push(value);
            }
            let position = variables.iter().take(VARIABLES.len()).position(|&known| known == value)?;
            Pattern::Variable(position, dag.ty(value))
        }
        Cut::Literal(value) => Pattern::Literal(dag.as_signed(value)?, dag.ty(value)),
        Cut::Node(node, ref operands) => Pattern::Node(
            dag[node].key(),
            operands.iter().map(|it| numbered(dag, it, variables)).collect::<Option<_>>()?,
        ),
    })
}
