//! Proves the claims that `refute` states, with z3.

#[cfg(test)]
mod agreement;
mod question;
mod session;
mod smt;
mod solver;
mod strategy;

use dag_core::description::Description;
use dag_core::meaning::Unmodelled;
use dag_core::rule::{Origin, Rule};
use isel_dsl::Program;
use isel_dsl::parallel::map_in_parallel;
use isel_dsl::refute::claim::Claim;
use isel_dsl::refute::obligation::{Obligation, obligations};
use isel_dsl::refute::{self, Counterexample, Verdict, rule_name};

use self::solver::Answer;
pub use self::solver::{Solver, SolverError};
use self::strategy::attempt;

/// How many times as long as a build to test what the solver can't decide.
const TESTING_EFFORT: usize = 25;

/// From best to worst.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    Proved,
    Tested { reason: String },
    Trusted { reason: String },
    Refuted { counterexample: Counterexample },
}

/// A rule as it is written, with all of its instances, or a promise of a record.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Verified {
    /// With the types of the instance that decided the outcome, unless it is proved.
    pub name: String,
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub outcome: Outcome,
}

enum Goal<'p> {
    Rule(Vec<&'p Rule>),
    Obligation(Obligation<'p>),
}

/// Verifies the target's rules and records, and the prelude's rules as they stand for it.
/// `progress` is told the total each time one is done.
pub fn verify(
    program: &Program,
    solver: &Solver,
    threads: Option<usize>,
    progress: impl Fn(usize) + Sync,
) -> Result<Vec<Verified>, SolverError> {
    let description = &program.description;
    // Narrow instances come first: a solver finds a fault there soonest.
    let mut rules: Vec<&Rule> = program.rules.iter().chain(&program.probes).collect();
    rules.sort_by_key(|rule| (rule.origin.id, rule.instance.iter().map(|ty| ty.bits()).sum::<u32>()));
    let groups = rules.chunk_by(|a, b| a.origin.id == b.origin.id).map(|group| Goal::Rule(group.to_vec()));
    let subjects: Vec<_> = groups.chain(obligations(description).into_iter().map(Goal::Obligation)).collect();
    let verified = map_in_parallel(&subjects, threads, |subject| {
        let verified = match subject {
            Goal::Rule(instances) => verify_rule(description, instances, solver),
            Goal::Obligation(obligation) => {
                decide(description, obligation.property.claim(description), Some(solver)).map(|outcome| {
                    Verified::new(
                        format!("{} as {}", obligation.name, obligation.role),
                        obligation.origin,
                        outcome,
                    )
                })
            }
        };
        progress(subjects.len());
        verified
    });
    verified.into_iter().collect()
}

/// What the solver alone says of one rule: a counterexample, if it finds one in time.
pub fn solve(
    description: &Description,
    rule: &Rule,
    solver: &Solver,
) -> Result<Option<Counterexample>, SolverError> {
    let Ok(claim) = refute::rule::claim(description, rule) else { return Ok(None) };
    Ok(match attempt(solver, &claim)? {
        Answer::Model(values) if claim.hook.is_none() => Counterexample::new(description, &claim, &values),
        _ => None,
    })
}

impl Verified {
    fn new(name: String, origin: &Origin, outcome: Outcome) -> Verified {
        Verified { name, file: origin.file.clone(), line: origin.line, outcome }
    }
}

fn verify_rule(
    description: &Description,
    instances: &[&Rule],
    solver: &Solver,
) -> Result<Verified, SolverError> {
    let first = instances[0];
    let mut worst = Verified::new(first.name.clone(), &first.origin, Outcome::Proved);
    if let Some(reason) = first.trusted.clone() {
        return Ok(Verified { outcome: Outcome::Trusted { reason }, ..worst });
    }
    for rule in instances {
        // Once one instance is beyond the solver, so is the rule, and the wider ones would only take as long again.
        let solver = (worst.outcome == Outcome::Proved).then_some(solver);
        match decide(description, refute::rule::claim(description, rule), solver)? {
            outcome @ Outcome::Refuted { .. } => {
                return Ok(Verified { name: rule_name(rule), outcome, ..worst });
            }
            outcome if outcome != Outcome::Proved && solver.is_some() => {
                worst = Verified { name: rule_name(rule), outcome, ..worst };
            }
            _ => {}
        }
    }
    Ok(worst)
}

fn decide(
    description: &Description,
    claim: Result<Claim, Unmodelled>,
    solver: Option<&Solver>,
) -> Result<Outcome, SolverError> {
    let claim = match claim {
        Ok(claim) => claim,
        Err(reason) => return Ok(Outcome::Trusted { reason: reason.to_string() }),
    };
    let answer = solver.map_or(Ok(Answer::GaveUp), |solver| attempt(solver, &claim))?;
    let reason = match (answer, claim.hook) {
        (Answer::Impossible, _) => return Ok(Outcome::Proved),
        (_, Some(hook)) => {
            return Ok(Outcome::Trusted {
                reason: format!("it relies on the hook `{}`", description[hook].name),
            });
        }
        (Answer::Model(values), _) => match Counterexample::new(description, &claim, &values) {
            Some(counterexample) => return Ok(Outcome::Refuted { counterexample }),
            None => "the solver doesn't know what one of its functions computes".into(),
        },
        (Answer::GaveUp, _) => "the solver reached its limit".into(),
    };
    Ok(match refute::test(description, &claim, TESTING_EFFORT) {
        Verdict::Refuted(counterexample) => Outcome::Refuted { counterexample },
        _ => Outcome::Tested { reason },
    })
}
