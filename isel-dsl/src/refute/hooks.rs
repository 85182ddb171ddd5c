//! Tells a rule that is wrong whatever its hooks answer from one that is right for the constants that they let through.

use dag_core::description::Description;
use dag_core::meaning::Domain;

use super::Counterexample;
use super::circuit::{Circuit, GateId, TRUE, Wire, cone};
use super::claim::Claim;
use super::search::{Assignment, Finding, Search, complete};

/// How many arguments are shown to be wrong before the hook is given the benefit of the doubt.
const ROUNDS: usize = 12;
/// The most yes-or-no answers of which every combination is written out.
const MAX_ANSWERS: usize = 4;
/// How hard to look, in gate evaluations and least samples. Failing to find right arguments refuses a rule, so this is
/// several times a build's usual effort.
const WORK: usize = 1_000_000;
const SAMPLES: usize = 1_000;

/// A counterexample, unless some answers of the hooks may make the rule right wherever it applies.
pub fn refute(description: &Description, claim: &Claim) -> Option<Counterexample> {
    let circuit = &Circuit::from(claim.gates.clone());
    let mut values =
        wrong_for_every_answer(circuit, claim).or_else(|| wrong_for_every_argument(circuit, claim))?;
    values.truncate(claim.gates.len());
    Counterexample::new(description, claim, &complete(&claim.gates, values))
}

fn wrong_for_every_answer(circuit: &Circuit, claim: &Claim) -> Option<Assignment> {
    let answers: Vec<GateId> = claim.hooks.iter().map(|call| call.answer).collect();
    if answers.len() > MAX_ANSWERS || answers.iter().any(|&id| circuit.gate(id).width > 1) {
        return None;
    }
    let wrong = (0..1 << answers.len()).fold(circuit.truth(true), |all, combination| {
        let fixed = answers.iter().enumerate().map(|(index, &id)| (id, combination >> index & TRUE));
        all & circuit.substitute(claim.wrong, &Vec::from_iter(fixed))
    });
    find(wrong)
}

/// Counterexample-guided synthesis of what the hooks see and say: each round picks values that are right for all the
/// counterexamples so far, and looks for one more.
fn wrong_for_every_argument(circuit: &Circuit, claim: &Claim) -> Option<Assignment> {
    // A number that a hook computes for the result, such as a reciprocal, is more than a search can be expected to find.
    let in_result = cone(&claim.gates, &Vec::from_iter(claim.faults.iter().map(|&(_, when)| when)));
    if claim.hooks.iter().any(|call| in_result[call.answer as usize] && circuit.gate(call.answer).width > 1) {
        return None;
    }
    let roots = claim.hooks.iter().flat_map(|call| call.arguments.iter().copied().chain([call.answer]));
    let is_seen = cone(&claim.gates, &Vec::from_iter(roots));
    let free = (0..claim.gates.len() as GateId).filter(|&id| circuit.gate(id).is_free());
    let (seen, others): (Vec<_>, Vec<_>) = free.partition(|&id| is_seen[id as usize]);
    let wrong_with = |inputs: &[GateId], values: &Assignment| {
        let fixed = inputs.iter().map(|&id| (id, circuit.wire(id).like(values[id as usize]).raw));
        circuit.substitute(claim.wrong, &Vec::from_iter(fixed))
    };

    let (mut is_plausible, mut first) = (circuit.wire(claim.applies), None);
    for _ in 0..ROUNDS {
        let Some(candidate) = find(is_plausible) else { return first.filter(|_| !circuit.is_full()) };
        let mut example = find(wrong_with(&seen, &candidate))?;
        seen.iter().for_each(|&id| example[id as usize] = candidate[id as usize]);
        is_plausible = is_plausible & !wrong_with(&others, &example);
        first.get_or_insert(example);
    }
    None
}

fn find(goal: Wire<'_>) -> Option<Assignment> {
    match Search::new(&goal.domain.gates(), goal.raw, goal.raw).run(WORK, SAMPLES) {
        Finding::Found(values) => Some(values),
        _ => None,
    }
}
