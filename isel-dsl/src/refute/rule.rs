//! The claim of a rule: its result refines its pattern.

use dag_core::attrs::Flags;
use dag_core::description::Description;
use dag_core::expr::{Expr, Query};
use dag_core::meaning::{Scope, Unmodelled};
use dag_core::rule::{Phase, Rule, Term};

use super::circuit::Circuit;
use super::claim::{Claim, Model};
use super::refinement::Refinement;

/// The fast-math flags that permit later rewrites, and that don't change what the operation itself computes.
const FAST_MATH_FLAGS: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::AFN).union(Flags::CONTRACT);

/// `constants` has the bits of those variables, if any, for which the claim is about one value.
pub fn claim(
    description: &Description,
    rule: &Rule,
    model: Model,
    constants: &[Option<u128>],
) -> Result<Claim, Unmodelled> {
    let circuit = Circuit::default();
    let is_machine = matches!(rule.phase, Phase::Select | Phase::Match(_));
    let mut refinement = Refinement::new(description, &circuit, model, is_machine);
    // To an instruction, poison is like any other bits, except that it need not have the bits that are known of it.
    refinement.evaluator.machine.has_poison |= asks_for_known_bits(rule);
    let mut scope = Scope::new(&rule.vars, &[]);
    let (mut leaves, mut named) = (Vec::new(), Vec::new());
    rule.pattern.walk(&mut |term| match term {
        Term::Var(var) => leaves.push(*var),
        Term::Node(node) => named.extend(node.name),
        _ => {}
    });
    for var in leaves {
        if scope.values[var.index()].is_none() && !named.contains(&var) {
            scope.values[var.index()] = Some(match constants.get(var.index()) {
                Some(&Some(bits)) => refinement.constant(&rule.vars[var.index()], bits)?,
                _ => refinement.input(&rule.vars[var.index()])?,
            });
        }
    }
    let left = refinement.evaluator.results(&rule.pattern, &mut scope)?;
    refinement.end_left_side();
    if let Some(guard) = &rule.guard {
        let guard = refinement.evaluator.expression(guard, &scope, &mut Vec::new())?;
        refinement.assume(guard.holds());
    }
    let right = refinement.evaluator.body(&rule.result, &mut scope)?;
    refinement.finish(&left, &right)
}

fn asks_for_known_bits(rule: &Rule) -> bool {
    let mut asks = false;
    let mut note = |part: &Expr| {
        asks |= matches!(part, Expr::Query(Query::KnownZero | Query::KnownOne | Query::SignBits, ..));
    };
    rule.guard.iter().for_each(|guard| guard.walk(&mut note));
    rule.result.walk(&mut |term| {
        if let Term::Const(_, expr) | Term::ConstBits(_, expr) = term {
            expr.walk(&mut note);
        }
    });
    asks
}

/// The fast-math flags that the result states although no node of the pattern has them.
pub fn added_fast_math_flags(rule: &Rule) -> Flags {
    let flags = |term: &Term| if let Term::Node(node) = term { node.flags } else { Flags::empty() };
    let (mut matched, mut stated) = (Flags::empty(), Flags::empty());
    rule.result.walk(&mut |term| stated |= flags(term));
    rule.pattern.walk(&mut |term| matched |= flags(term));
    (stated & FAST_MATH_FLAGS) - matched
}
