//! Runs scripts in z3 within limits, and reads its answers. Whatever is neither an answer nor a limit is an error.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use isel_dsl::refute::circuit::{FALSE, Gate, GateId};
use isel_dsl::refute::search::{Assignment, complete};

use super::question::{Question, Script};
use super::session::{Ending, Session};

/// z3 counts its work in steps, which don't depend on the load as time does. About this many take a second.
const STEPS_IN_A_SECOND: u64 = 2_000_000;
/// Building a wide multiplier takes seconds and hardly any steps, so memory is rationed along with them.
const STEPS_FOR_A_MEGABYTE: u64 = 100_000;
const LEAST_MEGABYTES: u64 = 40;
const MOST_MEGABYTES: u64 = 2048;
/// z3 is told to give up after this many times the limit in elapsed time, in case its steps are slow.
const PATIENCE: u64 = 10;
/// A solver that is still silent after twice that time hangs.
const HANG: u64 = 2 * PATIENCE;
/// z3 exits with this status when it reaches its limit on memory.
const OUT_OF_MEMORY: i32 = 101;
/// Besides its verdicts and values, z3 may print a few complaints about its limits.
const SPARE_LINES: usize = 16;

#[derive(Debug)]
pub struct Solver {
    program: PathBuf,
    seconds: u32,
    /// The reply to each script so far. Scripts repeat, because targets share the prelude and many rules have the
    /// same shape.
    replies: Mutex<HashMap<String, Reply>>,
    idle: Mutex<Vec<Session>>,
    /// Once the solver has failed, it is asked nothing more.
    failure: OnceLock<SolverError>,
}

#[derive(Clone, Debug)]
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
    /// These inputs do set the goal.
    Model(Assignment),
    /// The solver's inputs set the goal only for another meaning of some function that it doesn't know.
    Spurious,
    GaveUp,
}

impl Answer {
    pub(super) fn is_final(&self) -> bool {
        matches!(self, Answer::Impossible | Answer::Model(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Reply {
    Unsatisfiable,
    /// With a value for each of the script's unknowns.
    Satisfiable(Vec<u128>),
    Unknown,
}

impl Solver {
    /// Checks that `program` answers as z3 does. `seconds` limits the work on each claim.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Result<Solver, SolverError> {
        let (replies, idle, failure) = Default::default();
        let solver = Solver { program: program.into(), seconds: seconds.max(1), replies, idle, failure };
        let script = "(declare-const x (_ BitVec 8))\n(assert (= (bvmul x #x03) #x01))\n(check-sat)\n(eval x)\n\
                      (assert (bvult x #x10))\n(check-sat)";
        match solver.start()?.run(script, SPARE_LINES, solver.longest_silence()) {
            (lines, Ending::Complete(session)) if lines == ["sat", "#xab", "unsat"] => {
                locked(&solver.idle).push(session);
                Ok(solver)
            }
            (_, Ending::Silent) => Err(solver.error(solver.hangs())),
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
        self.solve(&question.script(), question.gates, question.goal, steps)
    }

    /// Runs a script that asks whether `goal` can be set. The solver's inputs are tried on the circuit.
    pub(super) fn solve(
        &self,
        script: &Script,
        gates: &[Gate],
        goal: GateId,
        steps: u64,
    ) -> Result<Answer, SolverError> {
        let inputs = match self.reply(script, steps)? {
            Reply::Unsatisfiable => return Ok(Answer::Impossible),
            Reply::Unknown => return Ok(Answer::GaveUp),
            Reply::Satisfiable(inputs) => inputs,
        };
        let mut values = vec![0; gates.len()];
        for (&id, value) in script.unknowns.iter().zip(inputs) {
            if value.checked_shr(gates[id as usize].width).is_some_and(|excess| excess != 0) {
                return Err(self.error("it gave a value that is too wide for its variable"));
            }
            values[id as usize] = value;
        }
        match complete(gates, values) {
            values if values[goal as usize] == 1 => Ok(Answer::Model(values)),
            _ if script.is_exact => Err(self.error("it gave a counterexample that isn't one")),
            _ => Ok(Answer::Spurious),
        }
    }

    /// The first error, if there has been one.
    pub(super) fn check(&self) -> Result<(), SolverError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn reply(&self, script: &Script, steps: u64) -> Result<Reply, SolverError> {
        self.check()?;
        let text = self.limits(steps, script.checks) + &script.text;
        if let Some(known) = locked(&self.replies).get(&text) {
            return Ok(known.clone());
        }
        let idle = locked(&self.idle).pop();
        let most = script.checks * (1 + script.unknowns.len()) + SPARE_LINES;
        let (lines, ending) = idle.map_or_else(|| self.start(), Ok)?.run(&text, most, self.longest_silence());
        let reply = match ending {
            Ending::Complete(session) => {
                locked(&self.idle).push(session);
                read_reply(&lines, script).map_err(|line| self.error(nonsense(line)))?
            }
            Ending::Exited(status) if status.code() == Some(OUT_OF_MEMORY) => {
                read_reply(&lines, script).unwrap_or(Reply::Unknown)
            }
            Ending::Exited(status) => {
                return Err(self.error(format!("it ended before it answered ({status})")));
            }
            Ending::Silent => return Err(self.error(self.hangs())),
            Ending::TooLong => return Err(self.error(nonsense(lines.last()))),
        };
        locked(&self.replies).insert(text, reply.clone());
        Ok(reply)
    }

    fn limits(&self, steps: u64, checks: usize) -> String {
        let limits = [
            ("rlimit", steps / checks as u64),
            ("memory_max_size", (LEAST_MEGABYTES + steps / STEPS_FOR_A_MEGABYTE).min(MOST_MEGABYTES)),
            ("timeout", u64::from(self.seconds) * PATIENCE * 1000),
        ];
        limits.map(|(name, most)| format!("(set-option :{name} {})\n", most.min(u32::MAX.into()))).concat()
    }

    fn longest_silence(&self) -> Duration {
        Duration::from_secs(u64::from(self.seconds) * HANG)
    }

    fn hangs(&self) -> String {
        format!("it gave no answer for {} seconds, and was ended", self.longest_silence().as_secs())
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
        self.failure
            .get_or_init(|| SolverError { program: self.program.clone(), cause: cause.to_string() })
            .clone()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Fails with the line that makes no sense, or with none if the answer stops short.
fn read_reply<'l>(lines: &'l [String], script: &Script) -> Result<Reply, Option<&'l String>> {
    // A script asks for a model after every verdict, since it can't tell which will have one.
    let mut lines = lines.iter().filter(|line| !is_error_about(line, &["model is not available"]));
    let is_at_a_limit = |line: &str| is_error_about(line, &["memory", "resource", "canceled", "timeout"]);
    for _ in 0..script.checks {
        match lines.next().ok_or(None)? {
            line if line == "unsat" => {}
            line if line == "unknown" || is_at_a_limit(line) => return Ok(Reply::Unknown),
            line if line == "sat" => {
                let mut values = Vec::new();
                for _ in &script.unknowns {
                    match lines.next().ok_or(None)? {
                        line if is_at_a_limit(line) => return Ok(Reply::Unknown),
                        line => values.push(literal(line).ok_or(line)?),
                    }
                }
                return Ok(Reply::Satisfiable(values));
            }
            line => return Err(Some(line)),
        }
    }
    lines.find(|line| !is_at_a_limit(line)).map_or(Ok(Reply::Unsatisfiable), |line| Err(Some(line)))
}

fn is_error_about(line: &str, words: &[&str]) -> bool {
    line.starts_with("(error ") && words.iter().any(|word| line.contains(word))
}

fn nonsense(line: Option<&String>) -> String {
    match line {
        Some(line) => {
            format!("it printed {:?}, which is no answer", String::from_iter(line.chars().take(200)))
        }
        None => "it left a question unanswered".into(),
    }
}

fn literal(text: &str) -> Option<u128> {
    match text.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => None,
    }
}
