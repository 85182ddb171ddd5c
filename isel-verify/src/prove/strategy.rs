//! The ways of putting one claim to the solver, cheapest first.

use std::ops::RangeInclusive;

use dag_core::meaning::Primitive;
use dag_core::ty::low_mask;
use isel_dsl::refute::circuit::{GateId, GateKind, Shape, cone};
use isel_dsl::refute::claim::Claim;

use super::integers::{Arithmetic, Case, Theory};
use super::question::{InputValues, Inputs, Question};
use super::smt::is_arithmetic;
use super::solver::{Answer, Solver, SolverError};

/// A quick attempt gets this fraction of the limit.
const QUICK: u64 = 20;
/// Where a quick attempt with unknown functions ran out, it gets this fraction of the limit later.
const SECOND_TRY: u64 = 2;
/// Cases get equal shares of this many times the limit, since some are harder than others.
const ALLOWANCE_FOR_CASES: u64 = 4;
const MAX_CASES: usize = 5000;
/// The solver needs no help with an input of fewer bits.
const LEAST_SPLIT_WIDTH: u32 = 8;

/// Whether any inputs make the claim false.
pub(super) fn attempt(solver: &Solver, claim: &Claim) -> Result<Answer, SolverError> {
    let (whole, quick) = (Question::new(&claim.gates, claim.wrong), solver.steps() / QUICK);
    let abstracted = Question { is_abstract: true, ..whole };
    let multiplies = uses(claim, multiplies_or_divides);
    let rounds =
        uses(claim, |primitive| matches!(primitive, Primitive::Float(float) if is_arithmetic(float)));

    let mut may_hold_abstractly = false;
    if multiplies || rounds {
        match solver.ask(abstracted, quick)? {
            Answer::GaveUp => may_hold_abstractly = true,
            Answer::Spurious => {}
            answer => return Ok(answer),
        }
    }
    if multiplies
        && let answer = in_integers(solver, claim, magnitude_cases(claim), quick)?
        && answer.is_final()
    {
        return Ok(answer);
    }
    if !guarded_inputs(claim).is_empty() {
        let answer = match solver.ask(whole, quick)? {
            Answer::GaveUp => by_cases(solver, claim, quick)?,
            answer => answer,
        };
        if !matches!(answer, Answer::GaveUp) {
            return Ok(answer);
        }
    }
    if may_hold_abstractly
        && let answer = solver.ask(abstracted, solver.steps() / SECOND_TRY)?
        && answer.is_final()
    {
        return Ok(answer);
    }
    solver.ask(whole, solver.steps())
}

/// Tries each of the few values that the guard leaves its constants, if it does.
fn by_cases(solver: &Solver, claim: &Claim, quick: u64) -> Result<Answer, SolverError> {
    let cases = cases(solver, claim, quick)?;
    if let [InputValues { input, values }] = &cases[..]
        && uses(claim, multiplies_or_divides)
        && let each = values.iter().map(|&value| Some((*input, value..=value)))
        && let answer = in_integers(solver, claim, each.collect(), quick)?
        && answer.is_final()
    {
        return Ok(answer);
    }
    if cases.is_empty() {
        return Ok(Answer::GaveUp);
    }
    let question = Question { inputs: Inputs::Among(&cases), ..Question::new(&claim.gates, claim.wrong) };
    solver.ask(question, ALLOWANCE_FOR_CASES * solver.steps())
}

/// One short attempt, for a claim that needs no proof.
pub(super) fn glance(solver: &Solver, claim: &Claim) -> Result<Answer, SolverError> {
    solver.ask(Question::new(&claim.gates, claim.wrong), solver.steps() / QUICK)
}

fn uses(claim: &Claim, wanted: impl Fn(Primitive) -> bool) -> bool {
    let mut gates = claim.gates.iter().zip(cone(&claim.gates, &[claim.wrong]));
    gates.any(|(gate, matters)| {
        matters && matches!(gate.kind, GateKind::Apply(primitive) if wanted(primitive))
    })
}

fn multiplies_or_divides(primitive: Primitive) -> bool {
    use Primitive::*;
    matches!(primitive, Mul | MulHighUnsigned | MulHighSigned | UDiv | URem | SDiv | SRem)
}

/// Where the rule takes the logarithm of its one constant, each magnitude of that is a case. Otherwise there is one.
fn magnitude_cases(claim: &Claim) -> Vec<Option<Case>> {
    match guarded_inputs(claim)[..] {
        [(input, width)] if uses(claim, |primitive| primitive == Primitive::LeadingZeros) => {
            magnitudes(width).map(|values| Some((input, values))).collect()
        }
        _ => vec![None],
    }
}

/// Asks in arithmetic. Between them, the cases must have all the inputs to which the claim applies.
fn in_integers(
    solver: &Solver,
    claim: &Claim,
    cases: Vec<Option<Case>>,
    steps: u64,
) -> Result<Answer, SolverError> {
    'cases: for case in cases {
        let arithmetic = Arithmetic::new(&claim.gates, claim.wrong, case.as_ref());
        if arithmetic.is_impossible() {
            continue;
        }
        for theory in [Theory::Linear, Theory::Real] {
            let script = arithmetic.script(theory);
            match solver.solve(&script, &claim.gates, claim.wrong, steps)? {
                Answer::Impossible => continue 'cases,
                model @ Answer::Model(_) => return Ok(model),
                Answer::Spurious | Answer::GaveUp => {}
            }
        }
        return Ok(Answer::GaveUp);
    }
    Ok(Answer::Impossible)
}

/// Every value of `width` bits: 0, each power of two, and what lies between one power and the next.
fn magnitudes(width: u32) -> impl Iterator<Item = RangeInclusive<u128>> {
    let from_powers = (0..width).flat_map(|bit| [1 << bit..=1 << bit, (1 << bit) + 1..=low_mask(bit + 1)]);
    from_powers.chain([0..=0]).filter(|values| !values.is_empty())
}

/// The integers that the guard looks at, with their widths.
fn guarded_inputs(claim: &Claim) -> Vec<(GateId, u32)> {
    let [guarded, matters] = [claim.applies, claim.wrong].map(|root| cone(&claim.gates, &[root]));
    let gates = claim.gates.iter().enumerate().filter(|&(id, gate)| {
        guarded[id]
            && matters[id]
            && gate.kind == GateKind::Input(Shape::Integer)
            && gate.width >= LEAST_SPLIT_WIDTH
    });
    gates.map(|(id, gate)| (id as GateId, gate.width)).collect()
}

/// The inputs that the guard leaves few values. Each list is a guess, kept only if the solver shows that the claim
/// applies to no other value.
fn cases(solver: &Solver, claim: &Claim, steps: u64) -> Result<Vec<InputValues>, SolverError> {
    let guard = Question { is_abstract: true, ..Question::new(&claim.gates, claim.applies) };
    let (mut cases, mut count) = (Vec::new(), 1);
    for (input, width) in guarded_inputs(claim) {
        for values in likely_values(width).into_iter().filter(|values| count * values.len() <= MAX_CASES) {
            let values = InputValues { input, values };
            if let Answer::Impossible =
                solver.ask(Question { inputs: Inputs::Outside(&values), ..guard }, steps)?
            {
                cases.push(values);
                break;
            }
        }
        count = cases.iter().map(|some| some.values.len()).product();
    }
    Ok(cases)
}

/// Bit positions, powers of two, and low masks.
fn likely_values(width: u32) -> [Vec<u128>; 3] {
    [
        (0..=width.into()).collect(),
        (0..width).map(|bit| 1 << bit).collect(),
        (0..=width).map(low_mask).collect(),
    ]
}

#[cfg(test)]
mod tests {
    use dag_core::meaning::Domain;

    use super::*;
    use isel_dsl::refute::circuit::{Circuit, Wire};

    /// Over two inputs, with the guard and then the fault that `state` gives.
    fn claim(state: impl for<'c> Fn(Wire<'c>, Wire<'c>) -> [Wire<'c>; 2]) -> Claim {
        let circuit = &Circuit::default();
        let [applies, fails] = state(circuit.input(16, Shape::Integer), circuit.input(16, Shape::Integer));
        let (applies, wrong) = (applies.raw, (applies & fails).raw);
        let (inputs, memory, faults, hooks) = Default::default();
        Claim { gates: circuit.gates(), applies, wrong, inputs, memory, faults, hooks, assumption: None }
    }

    #[test]
    fn cases_are_used_only_if_they_are_all_that_the_guard_allows() {
        let solver = Solver::new("z3", 10).unwrap();
        for (other, lists) in [(7, 2), (1000, 1)] {
            let claim = claim(|a, b| [(a.is_below(5) | a.is(other)) & b.is_below(5), a.domain.truth(true)]);
            assert_eq!(cases(&solver, &claim, solver.steps()).unwrap().len(), lists);
        }
    }

    #[test]
    fn a_fault_in_one_case_is_found_with_its_inputs() {
        let solver = Solver::new("z3", 10).unwrap();
        let claim = claim(|a, b| [a.is_below(16) & b.is_below(16), (a * b).is(13 * 11) & b.ult(a)]);
        let cases = cases(&solver, &claim, solver.steps()).unwrap();
        let question = Question { inputs: Inputs::Among(&cases), ..Question::new(&claim.gates, claim.wrong) };
        let Ok(Answer::Model(values)) = solver.ask(question, solver.steps()) else {
            panic!("none was found")
        };
        assert_eq!(Vec::from_iter(cases.iter().map(|some| values[some.input as usize])), [13, 11]);
    }
}
