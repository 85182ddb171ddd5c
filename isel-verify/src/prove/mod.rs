//! Proves the claims that `refute` states, with z3.

#[cfg(test)]
mod agreement;
mod integers;
mod parts;
mod question;
mod session;
mod smt;
mod solver;
mod strategy;

use dag_core::description::Description;
use dag_core::meaning::Unmodelled;
use dag_core::rule::{Origin, Rule};
use isel_dsl::parallel::map_in_parallel;
use isel_dsl::refute::claim::{Claim, Model};
use isel_dsl::refute::obligation::{Obligation, obligations};
use isel_dsl::refute::{self, Counterexample, Verdict, rule_name};
use isel_dsl::{Code, Program};

use self::solver::Answer;
pub use self::solver::{Solver, SolverError};
use self::strategy::{attempt, glance};

/// How many times as long as a build to test what the solver can't decide.
const TESTING_EFFORT: usize = 25;
/// At a width where a rule can't fire, the solver joins the search only up to this one.
const SOLVED_PROBE_BITS: u32 = 16;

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

/// Which rules to verify, and how.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Only the rules and records whose names contain one of these, unless there are none.
    pub only: &'a [String],
    /// How many solvers to run at once, or else one for each processor.
    pub threads: Option<usize>,
}

enum Goal<'p> {
    /// The instances that can fire, and those at other widths.
    Rule {
        instances: Vec<&'p Rule>,
        probes: Vec<&'p Rule>,
    },
    Obligation(Obligation<'p>),
}

/// Verifies the target's rules and records, and the prelude's rules as they stand for it.
/// `progress` is told the total each time one is done.
pub fn verify(
    program: &Program,
    solver: &Solver,
    options: Options,
    progress: impl Fn(usize) + Sync,
) -> Result<Vec<Verified>, SolverError> {
    let description = &program.description;
    let is_wanted =
        |name: &str| options.only.is_empty() || options.only.iter().any(|part| name.contains(part));
    // Narrow instances come first: a solver finds a fault there soonest.
    let mut rules: Vec<&Rule> = program.rules.iter().filter(|rule| is_wanted(&rule.name)).collect();
    rules.sort_by_key(|rule| (rule.origin.id, bits(rule)));
    let rules = rules.chunk_by(|a, b| a.origin.id == b.origin.id).map(|instances| Goal::Rule {
        instances: instances.to_vec(),
        probes: program.probes.iter().filter(|probe| probe.origin.id == instances[0].origin.id).collect(),
    });
    let records = obligations(description).into_iter().filter(|obligation| is_wanted(obligation.name));
    let goals: Vec<_> = rules.chain(records.map(Goal::Obligation)).collect();
    let verified = map_in_parallel(&goals, options.threads, |goal| {
        solver.check()?;
        let verified = match goal {
            Goal::Rule { instances, probes } => verify_rule(description, instances, probes, solver),
            Goal::Obligation(obligation) => verify_obligation(description, obligation, solver),
        };
        progress(goals.len());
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
    let Ok(claim) = refute::rule::claim(description, rule, Model::Lenient, &[]) else { return Ok(None) };
    Ok(counterexample(description, &claim, attempt(solver, &claim)?))
}

/// The verdict on a claim without assumptions, of which there are too many to give each the solver's full limit.
pub(crate) fn decide_briefly(
    description: &Description,
    claim: &Claim,
    solver: &Solver,
) -> Result<Outcome, SolverError> {
    let counterexample = match glance(solver, claim)? {
        Answer::Impossible => return Ok(Outcome::Proved),
        answer => counterexample(description, claim, answer),
    };
    let searched = || match refute::test(description, claim, 1) {
        Verdict::Refuted(counterexample) => Some(counterexample),
        _ => None,
    };
    Ok(match counterexample.or_else(searched) {
        Some(counterexample) => Outcome::Refuted { counterexample },
        None => Outcome::Tested { reason: "the solver reached its limit".into() },
    })
}

impl Verified {
    fn new(name: String, origin: &Origin, outcome: Outcome) -> Verified {
        Verified { name, file: origin.file.clone(), line: origin.line, outcome }
    }
}

fn bits(rule: &Rule) -> u32 {
    rule.instance.iter().map(|ty| ty.bits()).sum()
}

/// Inputs that show the rule to be wrong, unless an assumption may excuse them.
fn counterexample(description: &Description, claim: &Claim, answer: Answer) -> Option<Counterexample> {
    let (Answer::Model(values), None) = (answer, claim.assumption) else { return None };
    Counterexample::new(description, claim, &values)
}

/// One rule as it is written: its instances, narrowest first, and its probes.
pub fn verify_rule(
    description: &Description,
    instances: &[&Rule],
    probes: &[&Rule],
    solver: &Solver,
) -> Result<Verified, SolverError> {
    let first = instances[0];
    let mut worst = Verified::new(first.name.clone(), &first.origin, Outcome::Proved);
    if let Some(reason) = first.trusted.clone() {
        return Ok(Verified { outcome: Outcome::Trusted { reason }, ..worst });
    }
    if let Some(flag) = refute::rule::added_fast_math_flags(first).names().next() {
        let right = format!("states `{flag}`, which the pattern doesn't require");
        let counterexample = Counterexample::without_inputs(Code::UnearnedFlag, "adds a flag", right);
        return Ok(Verified { outcome: Outcome::Refuted { counterexample }, ..worst });
    }
    for rule in instances {
        // Once one instance is beyond the solver, so is the rule, and the wider ones would only take as long again.
        let solver = (worst.outcome == Outcome::Proved).then_some(solver);
        match decide_instance(description, rule, solver)? {
            outcome @ Outcome::Refuted { .. } => {
                return Ok(Verified { name: rule_name(rule), outcome, ..worst });
            }
            outcome if outcome != Outcome::Proved && solver.is_some() => {
                worst = Verified { name: rule_name(rule), outcome, ..worst };
            }
            _ => {}
        }
    }
    for probe in probes {
        if let Some(counterexample) = refute_probe(description, probe, solver)? {
            return Ok(Verified {
                name: rule_name(probe),
                outcome: Outcome::Refuted { counterexample },
                ..worst
            });
        }
    }
    Ok(worst)
}

fn decide_instance(
    description: &Description,
    rule: &Rule,
    solver: Option<&Solver>,
) -> Result<Outcome, SolverError> {
    let state = |rule: &Rule, model| refute::rule::claim(description, rule, model, &[]);
    let strict = state(rule, Model::Strict);
    // A guard that is too large to unfold may only say when the rule is worth using.
    if let (Err(Unmodelled::TooLarge), Some(solver)) = (&strict, solver)
        && let Ok(unguarded) = state(&Rule { guard: None, ..rule.clone() }, Model::Strict)
        && let Answer::Impossible = attempt(solver, &unguarded)?
    {
        return Ok(Outcome::Proved);
    }
    let test = || refute::test_rule(description, rule, TESTING_EFFORT);
    decide(description, strict, || state(rule, Model::Lenient), test, solver)
}

/// Nothing needs to be proved at a width where the rule can't fire, but a counterexample there counts.
fn refute_probe(
    description: &Description,
    probe: &Rule,
    solver: &Solver,
) -> Result<Option<Counterexample>, SolverError> {
    if bits(probe) <= SOLVED_PROBE_BITS
        && let Ok(claim) = refute::rule::claim(description, probe, Model::Strict, &[])
    {
        match glance(solver, &claim)? {
            Answer::Impossible => return Ok(None),
            answer @ Answer::Model(_) if claim.assumption.is_none() => {
                return Ok(counterexample(description, &claim, answer));
            }
            _ => {}
        }
    }
    Ok(if let Verdict::Refuted(example) = refute::test_rule(description, probe, 1) {
        Some(example)
    } else {
        None
    })
}

fn verify_obligation(
    description: &Description,
    &Obligation { code, origin, name, ref role, property }: &Obligation,
    solver: &Solver,
) -> Result<Verified, SolverError> {
    let outcome = match property.flaw(description) {
        Some(flaw) => {
            Outcome::Refuted { counterexample: Counterexample::without_inputs(code, "can't serve", flaw) }
        }
        None => {
            let state = |model| property.claim(description, model);
            let test = || refute::test_obligation(description, property, TESTING_EFFORT);
            decide(description, state(Model::Strict), || state(Model::Lenient), test, Some(solver))?
        }
    };
    Ok(Verified::new(format!("{name} as {role}"), origin, outcome))
}

/// Only the strict claim can prove a rule, and only a claim without assumptions can refute it. What the solver leaves
/// open is up to `test`.
fn decide(
    description: &Description,
    strict: Result<Claim, Unmodelled>,
    lenient: impl FnOnce() -> Result<Claim, Unmodelled>,
    test: impl FnOnce() -> Verdict,
    solver: Option<&Solver>,
) -> Result<Outcome, SolverError> {
    let tested = |reason: &str| Outcome::Tested { reason: reason.into() };
    let unproved = match (&strict, solver) {
        (Err(reason), _) => tested(&reason.to_string()),
        (_, None) => tested("a narrower instance isn't proved"),
        (Ok(claim), Some(solver)) => match (attempt(solver, claim)?, claim.assumption) {
            (Answer::Impossible, _) => return Ok(Outcome::Proved),
            (Answer::GaveUp, _) => tested("the solver reached its limit"),
            (Answer::Model(_), Some(assumption)) => {
                if let Some(claim) = lenient().ok().filter(|claim| claim.assumption.is_none())
                    && let Some(counterexample) =
                        counterexample(description, &claim, attempt(solver, &claim)?)
                {
                    return Ok(Outcome::Refuted { counterexample });
                }
                Outcome::Trusted { reason: assumption.reason(description) }
            }
            (answer, _) => match counterexample(description, claim, answer) {
                Some(counterexample) => return Ok(Outcome::Refuted { counterexample }),
                None => tested("the solver doesn't know what one of its functions computes"),
            },
        },
    };
    Ok(match test() {
        Verdict::Refuted(counterexample) => Outcome::Refuted { counterexample },
        Verdict::Undecided(reason) => Outcome::Trusted { reason },
        Verdict::NeverApplies { .. } | Verdict::NotRefuted => unproved,
    })
}
