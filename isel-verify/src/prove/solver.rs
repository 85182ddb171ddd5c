//! Asks z3 a question within limits, and reads its answer.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use super::question::Question;
use super::session::Session;
use isel_dsl::refute::circuit::FALSE;
use isel_dsl::refute::search::{Assignment, complete};

/// z3 counts its work in steps, which don't depend on the load as time does. About this many take a second.
const STEPS_IN_A_SECOND: u64 = 2_000_000;
/// Building a wide multiplier takes seconds and hardly any steps, so memory is rationed along with them.
const STEPS_FOR_A_MEGABYTE: u64 = 100_000;
const LEAST_MEGABYTES: u64 = 40;
const MOST_MEGABYTES: u64 = 2048;
/// As a last resort, z3 is stopped after this many times the limit in elapsed time.
const PATIENCE: u64 = 10;

#[derive(Debug)]
pub struct Solver {
    program: PathBuf,
    seconds: u32,
    /// The answer to each script so far. Scripts repeat, because targets share the prelude and many rules have the
    /// same shape.
    answers: Mutex<HashMap<String, String>>,
    idle: Mutex<Vec<Session>>,
}

#[derive(Debug)]
pub struct SolverError {
    program: PathBuf,
    cause: String,
}

impl fmt::Display for SolverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "can't use the solver `{}`: {}", self.program.display(), self.cause)
    }
}

impl std::error::Error for SolverError {}

pub(super) enum Answer {
    Impossible,
    Model(Assignment),
    GaveUp,
}

impl Solver {
    /// Checks that `program` answers as z3 does. `seconds` limits the work on each claim.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Result<Solver, SolverError> {
        let (answers, idle) = Default::default();
        let solver = Solver { program: program.into(), seconds: seconds.max(1), answers, idle };
        match solver.start()?.finish("(assert false)(check-sat)\n").as_deref() {
            Some("unsat") => Ok(solver),
            _ => Err(solver.error("it doesn't answer as z3 does")),
        }
    }

    /// The work that one claim may take, in z3's own steps.
    pub(super) fn steps(&self) -> u64 {
        u64::from(self.seconds) * STEPS_IN_A_SECOND
    }

    pub(super) fn ask(&self, question: Question, steps: u64) -> Result<Answer, SolverError> {
        if question.goal == FALSE {
            return Ok(Answer::Impossible);
        }
        let script = question.script();
        let text = self.limits(steps, script.checks) + &script.text;
        let known = locked(&self.answers).get(&text).cloned();
        let output = known.map_or_else(|| self.run(&text), Ok)?;
        locked(&self.answers).insert(text, output.clone());

        // A script asks for a model after every verdict, since it can't tell which will have one.
        let mut lines = output.lines().map(str::trim).filter(|line| !line.contains("model is not available"));
        for _ in 0..script.checks {
            match lines.next() {
                Some("unsat") => {}
                Some("sat") => {
                    let mut values = vec![0; question.gates.len()];
                    for id in script.unknowns {
                        let Some(value) = lines.next().and_then(literal) else { return Ok(Answer::GaveUp) };
                        values[id as usize] = value;
                    }
                    return Ok(Answer::Model(complete(question.gates, values)));
                }
                Some(error) if error.starts_with("(error \"line") && !is_about_a_limit(error) => {
                    return Err(self.error(error));
                }
                _ => return Ok(Answer::GaveUp),
            }
        }
        Ok(Answer::Impossible)
    }

    fn limits(&self, steps: u64, checks: usize) -> String {
        let limits = [
            ("rlimit", steps / checks as u64),
            ("memory_max_size", (LEAST_MEGABYTES + steps / STEPS_FOR_A_MEGABYTE).min(MOST_MEGABYTES)),
            ("timeout", u64::from(self.seconds) * PATIENCE * 1000),
        ];
        limits.map(|(name, most)| format!("(set-option :{name} {})\n", most.min(u32::MAX.into()))).concat()
    }

    fn run(&self, text: &str) -> Result<String, SolverError> {
        let idle = locked(&self.idle).pop();
        let (output, session) = idle.map_or_else(|| self.start(), Ok)?.run(text);
        locked(&self.idle).extend(session);
        Ok(output)
    }

    fn start(&self) -> Result<Session, SolverError> {
        Session::start(&self.program).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                self.error("it isn't installed; on Debian or Ubuntu, run `apt install z3`")
            }
            _ => self.error(error),
        })
    }

    fn error(&self, cause: impl ToString) -> SolverError {
        SolverError { program: self.program.clone(), cause: cause.to_string() }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_about_a_limit(error: &str) -> bool {
    ["memory", "resource", "canceled"].iter().any(|word| error.contains(word))
}

fn literal(text: &str) -> Option<u128> {
    match text.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => None,
    }
}
