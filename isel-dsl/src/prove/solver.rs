//! Runs z3.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::{fmt, thread};

use super::smt;
use crate::refute::circuit::{FALSE, Gate, GateId};
use crate::refute::search::{Assignment, complete};

const MEMORY_MEGABYTES: u32 = 2048;

#[derive(Debug)]
pub struct Solver {
    program: PathBuf,
    pub(super) seconds: u32,
    /// Targets share the prelude, and rules share shapes.
    answers: Mutex<HashMap<String, String>>,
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

pub(crate) enum Answer {
    Impossible,
    Model(Assignment),
    GaveUp,
}

impl Solver {
    /// Checks that `program` answers as z3 does. `seconds` limits each question.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Result<Solver, SolverError> {
        let solver = Solver { program: program.into(), seconds: seconds.max(1), answers: Mutex::default() };
        match solver.run("(assert false)(check-sat)")?.trim() {
            "unsat" | "timeout" => Ok(solver),
            _ => Err(solver.error("it doesn't answer as z3 does")),
        }
    }

    /// Whether any inputs set `goal`.
    pub(crate) fn solve(&self, gates: &[Gate], goal: GateId) -> Result<Answer, SolverError> {
        if goal == FALSE {
            return Ok(Answer::Impossible);
        }
        let problem = smt::problem(gates, goal);
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers().get(&problem.text).cloned();
        let output = known.map_or_else(|| self.run(&problem.text), Ok)?;
        answers().insert(problem.text, output.clone());

        let mut lines = output.lines().map(str::trim);
        match lines.next() {
            Some("unsat") => Ok(Answer::Impossible),
            Some("sat") => {
                let mut values = vec![0; gates.len()];
                for id in problem.unknowns {
                    let Some(value) = lines.next().and_then(literal) else { return Ok(Answer::GaveUp) };
                    values[id as usize] = value;
                }
                Ok(Answer::Model(complete(gates, values)))
            }
            Some(error) if error.starts_with("(error \"line") && !error.contains("memory") => {
                Err(self.error(error))
            }
            _ => Ok(Answer::GaveUp),
        }
    }

    fn run(&self, text: &str) -> Result<String, SolverError> {
        let mut command = Command::new(&self.program);
        command.args([
            "-in",
            "-smt2",
            &format!("-T:{}", self.seconds),
            &format!("-memory:{MEMORY_MEGABYTES}"),
        ]);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                self.error("it isn't installed; on Debian or Ubuntu, run `apt install z3`")
            }
            _ => self.error(error),
        })?;
        let input = child.stdin.take();
        let output = thread::scope(|scope| {
            // A solver that stops reading has given up, which its output shows.
            scope.spawn(move || input.map(|mut input| input.write_all(text.as_bytes())));
            child.wait_with_output()
        });
        Ok(String::from_utf8_lossy(&output.map_err(|error| self.error(error))?.stdout).into_owned())
    }

    fn error(&self, cause: impl ToString) -> SolverError {
        SolverError { program: self.program.clone(), cause: cause.to_string() }
    }
}

fn literal(text: &str) -> Option<u128> {
    match text.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => None,
    }
}
