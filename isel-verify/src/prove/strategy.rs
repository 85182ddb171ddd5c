//! The ways of putting one claim to the solver, cheapest first.

use std::ops::RangeInclusive;

use dag_core::meaning::Primitive;
use dag_core::ty::low_mask;
use isel_dsl::refute::circuit::{Circuit, FALSE, Gate, GateId, GateKind, Shape, cone};
use isel_dsl::refute::claim::Claim;

use super::integers::{Arithmetic, Case, Theory};
use super::parts::alternatives;
use super::question::{InputValues, Inputs, Question};
use super::smt::is_arithmetic;
use super::solver::{Answer, Solver, SolverError};

/// A quick attempt gets this fraction of the limit.
const QUICK: u64 = 20;
/// Where a quick attempt with unknown functions ran out, it gets this fraction of the limit later.
const SECOND_TRY: u64 = 2;
/// Cases and parts get equal shares of this many times the limit, since some are harder than others.
const ALLOWANCE_FOR_CASES: u64 = 4;
const MAX_CASES: usize = 5000;
/// The solver needs no help with an input of fewer bits.
const LEAST_SPLIT_WIDTH: u32 = 8;

/// A bit of a circuit that can be set only where `applies` is.
#[derive(Clone, Copy)]
struct Problem<'g> {
    gates: &'g [Gate],
    applies: GateId,
    goal: GateId,
    /// The work that an attempt may take, unless it is a quick one.
    steps: u64,
}

impl Problem<'_> {
    fn question(&self) -> Question<'_> {
        Question::new(self.gates, self.goal)
    }
}

/// Whether any inputs make the claim false.
pub(super) fn attempt(solver: &Solver, claim: &Claim) -> Result<Answer, SolverError> {
    let whole =
        Problem { gates: &claim.gates, applies: claim.applies, goal: claim.wrong, steps: solver.steps() };
    if claim.wrong == claim.suspect || claim.wrong == FALSE {
        return by_parts(solver, whole);
    }
    match by_parts(solver, Problem { goal: claim.suspect, ..whole })? {
        Answer::Model(values) if values[claim.wrong as usize] == 0 => by_parts(solver, whole),
        Answer::GaveUp => glance(solver, claim),
        answer => Ok(answer),
    }
}

/// Asks about each lane or other way to fail alone. Lanes that are alike make the same script, which runs once.
fn by_parts(solver: &Solver, problem: Problem) -> Result<Answer, SolverError> {
    let briefly =
        |part: Problem| solver.ask(Question { is_abstract: true, ..part.question() }, solver.steps() / QUICK);
    let answer = briefly(problem)?;
    if answer.is_final() {
        return Ok(answer);
    }
    let circuit = &Circuit::from(problem.gates.to_vec());
    let parts = alternatives(circuit.wire(problem.goal));
    if circuit.is_full() {
        return solve(solver, problem);
    }
    let (gates, mut hard) = (&circuit.gates(), Vec::new());
    for part in parts {
        let part = Problem { gates, goal: part.raw, ..problem };
        match briefly(part)? {
            Answer::Impossible => {}
            model @ Answer::Model(_) => return Ok(model),
            Answer::Spurious | Answer::GaveUp => hard.push(part),
        }
    }
    let steps = ALLOWANCE_FOR_CASES * problem.steps / ALLOWANCE_FOR_CASES.max(hard.len() as u64);
    for part in hard {
        match solve(solver, Problem { steps, ..part })? {
            Answer::Impossible => {}
            answer => return Ok(answer),
        }
    }
    Ok(Answer::Impossible)
}

fn solve(solver: &Solver, problem: Problem) -> Result<Answer, SolverError> {
    let (whole, quick) = (problem.question(), solver.steps() / QUICK);
    let abstracted = Question { is_abstract: true, ..whole };
    let multiplies = uses(problem, multiplies_or_divides);
    let rounds =
        uses(problem, |primitive| matches!(primitive, Primitive::Float(float) if is_arithmetic(float)));

    let mut may_hold_abstractly = false;
    if multiplies || rounds {
        match solver.ask(abstracted, quick)? {
            Answer::GaveUp => may_hold_abstractly = true,
            Answer::Spurious => {}
            answer => return Ok(answer),
        }
    }
    if multiplies
        && let answer = in_integers(solver, problem, magnitude_cases(problem), quick)?
        && answer.is_final()
    {
        return Ok(answer);
    }
    if !guarded_inputs(problem).is_empty() {
        let answer = match solver.ask(whole, quick)? {
            Answer::GaveUp => by_cases(solver, problem, quick)?,
            answer => answer,
        };
        if !matches!(answer, Answer::GaveUp) {
            return Ok(answer);
        }
    }
    if may_hold_abstractly
        && let answer = solver.ask(abstracted, problem.steps / SECOND_TRY)?
        && answer.is_final()
    {
        return Ok(answer);
    }
    solver.ask(whole, problem.steps)
}

/// Tries each of the few values that the guard leaves its constants, if it does.
fn by_cases(solver: &Solver, problem: Problem, quick: u64) -> Result<Answer, SolverError> {
    let cases = cases(solver, problem, quick)?;
    if let [InputValues { input, values }] = &cases[..]
        && uses(problem, multiplies_or_divides)
        && let each = values.iter().map(|&value| Some((*input, value..=value)))
        && let answer = in_integers(solver, problem, each.collect(), quick)?
        && answer.is_final()
    {
        return Ok(answer);
    }
    if cases.is_empty() {
        return Ok(Answer::GaveUp);
    }
    let question = Question { inputs: Inputs::Among(&cases), ..problem.question() };
    solver.ask(question, ALLOWANCE_FOR_CASES * problem.steps)
}

/// One short attempt, for a claim that needs no proof.
pub(super) fn glance(solver: &Solver, claim: &Claim) -> Result<Answer, SolverError> {
    solver.ask(Question::new(&claim.gates, claim.wrong), solver.steps() / QUICK)
}

fn uses(problem: Problem, wanted: impl Fn(Primitive) -> bool) -> bool {
    let mut gates = problem.gates.iter().zip(cone(problem.gates, &[problem.goal]));
    gates.any(|(gate, matters)| {
        matters && matches!(gate.kind, GateKind::Apply(primitive) if wanted(primitive))
    })
}

fn multiplies_or_divides(primitive: Primitive) -> bool {
    use Primitive::*;
    matches!(primitive, Mul | MulHighUnsigned | MulHighSigned | UDiv | URem | SDiv | SRem)
}

/// Where the rule takes the logarithm of its one constant, each magnitude of that is a case. Otherwise there is one.
fn magnitude_cases(problem: Problem) -> Vec<Option<Case>> {
    match guarded_inputs(problem)[..] {
        [(input, width)] if uses(problem, |primitive| primitive == Primitive::LeadingZeros) => {
            magnitudes(width).map(|values| Some((input, values))).collect()
        }
        _ => vec![None],
    }
}

/// Asks in arithmetic. Between them, the cases must have all the inputs to which the claim applies.
fn in_integers(
    solver: &Solver,
    problem: Problem,
    cases: Vec<Option<Case>>,
    steps: u64,
) -> Result<Answer, SolverError> {
    'cases: for case in cases {
        let arithmetic = Arithmetic::new(problem.gates, problem.goal, case.as_ref());
        if arithmetic.is_impossible() {
            continue;
        }
        for theory in [Theory::Linear, Theory::Real] {
            let script = arithmetic.script(theory);
            match solver.solve(&script, problem.gates, problem.goal, steps)? {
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
fn guarded_inputs(problem: Problem) -> Vec<(GateId, u32)> {
    let [guarded, matters] = [problem.applies, problem.goal].map(|root| cone(problem.gates, &[root]));
    let gates = problem.gates.iter().enumerate().filter(|&(id, gate)| {
        guarded[id]
            && matters[id]
            && gate.kind == GateKind::Input(Shape::Integer)
            && gate.width >= LEAST_SPLIT_WIDTH
    });
    gates.map(|(id, gate)| (id as GateId, gate.width)).collect()
}

/// The inputs that the guard leaves few values. Each list is a guess, kept only if the solver shows that the claim
/// applies to no other value.
fn cases(solver: &Solver, problem: Problem, steps: u64) -> Result<Vec<InputValues>, SolverError> {
    let guard = Question { is_abstract: true, ..Question::new(problem.gates, problem.applies) };
    let (mut cases, mut count) = (Vec::new(), 1);
    for (input, width) in guarded_inputs(problem) {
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
    use isel_dsl::refute::circuit::Wire;

    /// Gives `test` a problem over two inputs, with the guard and then the fault that `state` gives.
    fn with_problem(
        state: impl for<'c> Fn(Wire<'c>, Wire<'c>) -> [Wire<'c>; 2],
        test: impl Fn(&Solver, Problem),
    ) {
        let circuit = &Circuit::default();
        let [applies, fails] = state(circuit.input(16, Shape::Integer), circuit.input(16, Shape::Integer));
        let (applies, goal) = (applies.raw, (applies & fails).raw);
        let solver = Solver::new("z3", 1).unwrap();
        test(&solver, Problem { gates: &circuit.gates(), applies, goal, steps: solver.steps() });
    }

    #[test]
    fn cases_are_used_only_if_they_are_all_that_the_guard_allows() {
        for (other, lists) in [(7, 2), (1000, 1)] {
            with_problem(
                |a, b| [(a.is_below(5) | a.is(other)) & b.is_below(5), a.domain.truth(true)],
                |solver, problem| assert_eq!(cases(solver, problem, solver.steps()).unwrap().len(), lists),
            );
        }
    }

    #[test]
    fn a_part_that_is_beyond_the_solver_is_not_proved_and_hides_no_fault() {
        fn hard<'c>(a: Wire<'c>, b: Wire<'c>) -> Wire<'c> {
            let (a, b) = (a.resize(64) * a.resize(64), b.resize(64) * b.resize(64));
            !((a & b) * (a | b) + (a & !b) * (!a & b)).equals(a * b)
        }
        with_problem(
            |a, b| [a.domain.truth(true), hard(a, b) | a.ult(b) & b.ult(a)],
            |solver, problem| {
                assert!(!by_parts(solver, Problem { steps: 1000, ..problem }).unwrap().is_final());
            },
        );
        with_problem(
            |a, b| [a.domain.truth(true), hard(a, b) | (a ^ b).is(77)],
            |solver, problem| {
                assert!(matches!(by_parts(solver, Problem { steps: 1000, ..problem }), Ok(Answer::Model(_))));
            },
        );
    }

    #[test]
    fn a_fault_in_one_case_is_found_with_its_inputs() {
        with_problem(
            |a, b| [a.is_below(16) & b.is_below(16), (a * b).is(13 * 11) & b.ult(a)],
            |solver, problem| {
                let cases = cases(solver, problem, solver.steps()).unwrap();
                let question = Question { inputs: Inputs::Among(&cases), ..problem.question() };
                let Ok(Answer::Model(values)) = solver.ask(question, solver.steps()) else {
                    panic!("none was found")
                };
                assert_eq!(Vec::from_iter(cases.iter().map(|some| values[some.input as usize])), [13, 11]);
            },
        );
    }
}
