//! Makes the typed rules: one from the `sem` of each form and instruction, and one for each instance of a written rule.

mod from_sem;
mod written;

use dag_core::op::Op;
use dag_core::rule::Rule;

use self::from_sem::FromSem;
use crate::catalog::Catalog;
use crate::evaluate::{Class, Evaluator};
use crate::expand::Expanded;
use crate::failure::StageOutput;
use crate::sources::Sources;

/// How the prelude's rules are treated. The project's tests check them, so a build can take them on trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prelude {
    Trust,
    /// Also probes its combines, and reports an instance whose types are ambiguous instead of dropping it. The target's
    /// own combines are probed at more widths than a build has time for.
    Check,
}

#[derive(Default)]
pub struct Rules {
    pub rules: Vec<Rule>,
    /// Instances of the `combine` rules over `int` at widths that have no registers, for the checker alone.
    pub probes: Vec<Rule>,
    /// The instructions and forms that don't set `pattern` and whose `sem` can't be one, each with the reason.
    pub without_pattern: Vec<(Op, &'static str)>,
}

pub fn instantiate(
    expanded: &Expanded,
    catalog: &Catalog,
    prelude: Prelude,
    sources: &mut Sources,
) -> StageOutput<Rules> {
    Evaluator::run(expanded.definitions.clone(), sources, |evaluator| {
        evaluator.boolean = Some(catalog.boolean);
        let mut rules = Rules::default();
        for class in [Class::Form, Class::Inst] {
            for record in expanded.definitions.records.iter().filter(|record| record.class == Some(class)) {
                match evaluator.keep(from_sem::rule(record, catalog)) {
                    Some(FromSem::Rule(rule)) => rules.rules.push(*rule),
                    Some(FromSem::Impossible(op, reason)) => rules.without_pattern.push((op, reason)),
                    Some(FromSem::Declined) | None => {}
                }
            }
        }
        written::add_rules(&expanded.items, evaluator, catalog, prelude, &mut rules);
        Ok(rules)
    })
}
