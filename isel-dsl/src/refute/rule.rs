//! The claim of a rule: its result refines its pattern.

use dag_core::attrs::Flags;
use dag_core::description::Description;
use dag_core::meaning::{Scope, Unmodelled};
use dag_core::rule::{Phase, Rule, Term};

use super::circuit::Circuit;
use super::claim::Claim;
use super::trial::Trial;

/// Flags that let a later rule change a value, and have no meaning of their own.
const LICENCES: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::AFN).union(Flags::CONTRACT);

pub fn claim(description: &Description, rule: &Rule) -> Result<Claim, Unmodelled> {
    let circuit = Circuit::default();
    let mut trial = Trial::new(description, &circuit, matches!(rule.phase, Phase::Select | Phase::Match(_)));
    let mut scope = Scope::new(&rule.vars, &[]);
    let (mut leaves, mut named) = (Vec::new(), Vec::new());
    rule.pattern.walk(&mut |term| match term {
        Term::Var(var) => leaves.push(*var),
        Term::Node(node) => named.extend(node.name),
        _ => {}
    });
    for var in leaves {
        if scope.values[var.index()].is_none() && !named.contains(&var) {
            scope.values[var.index()] = Some(trial.input(&rule.vars[var.index()])?);
        }
    }
    let left = trial.evaluator.results(&rule.pattern, &mut scope)?;
    trial.turn();
    if let Some(guard) = &rule.guard {
        let guard = trial.evaluator.expression(guard, &scope, &mut Vec::new())?;
        trial.assume(guard.holds());
    }
    let right = trial.evaluator.body(&rule.result, &mut scope)?;
    trial.finish(&left, &right)
}

/// The licences that the result states and nothing in the pattern has.
pub fn unearned_licences(rule: &Rule) -> Flags {
    let flags = |term: &Term| if let Term::Node(node) = term { node.flags } else { Flags::empty() };
    let (mut matched, mut stated) = (Flags::empty(), Flags::empty());
    rule.result.walk(&mut |term| stated |= flags(term));
    rule.pattern.walk(&mut |term| matched |= flags(term));
    (stated & LICENCES) - matched
}
