//! `isel suggest`: finds the rules that a description lacks, and cheaper ones than it has.
//!
//! The search only proposes. Each find is written as a rule and added to the description's text, and it stays only if the
//! build accepts it, it does what it was sought for, and it passes the checks of `isel verify`.

mod constants;
mod cost;
mod draft;
mod function;
mod goals;
mod leaves;
mod operators;
mod pattern;
mod samples;
mod search;
mod sequence;
mod session;

use std::time::Instant;

use dag_core::{Dag, Progress, Target};
use isel_dsl::{Input, Program};

use self::constants::Constants;
use self::draft::Draft;
use self::function::MOST_BITS;
use self::operators::Operand;
use self::search::Toolkit;
use self::session::Session;
use crate::prove::{Solver, SolverError};

/// Sees each graph of a compilation.
pub type Observer<'a> = &'a mut (dyn FnMut(&Dag, Progress) + Send);

/// Compiles the programs that rules are to be cheaper for, and returns whether it could.
pub type Programs<'a> = &'a dyn Fn(&Target, Observer) -> bool;

pub struct Request<'a> {
    /// Its main file must be a file, which the rules are meant for the end of.
    pub input: &'a Input,
    pub solver: Option<&'a Solver>,
    pub programs: Option<Programs<'a>>,
    pub deadline: Instant,
    /// Is told each pattern that is sought.
    pub progress: &'a dyn Fn(&str),
}

#[derive(Clone, serde::Serialize)]
pub struct Suggestion {
    pub name: String,
    pub rule: String,
    /// Otherwise it is only tested.
    pub proved: bool,
    pub cost: usize,
    /// What the same cost before, if it could be compiled.
    pub former_cost: Option<usize>,
    /// By how much the cost of all instructions in the programs fell.
    pub saving: Option<usize>,
}

/// The rules in the order in which they were found. `program` is what `request.input` gives.
pub fn suggest(program: Program, request: &Request) -> Result<Vec<Suggestion>, SolverError> {
    let Some(draft) = Draft::new(program) else { return Ok(Vec::new()) };
    let description = &draft.target.description.clone();
    let operators = operators::operators(&draft.target, cost::usual_mode(description));
    let operands = operators.iter().flat_map(|operator| &operator.operands);
    let imms =
        operands.filter_map(|it| if let Operand::Immediate(imm) = *it { Some(imm) } else { None }).collect();
    let integers =
        description.legal.iter().filter(|(ty, _)| ty.is_int() && !ty.is_vector() && ty.bits() <= MOST_BITS);
    let constants = &Vec::from_iter(integers.map(|&(ty, _)| Constants::new(description, ty, &imms)));
    let toolkit = Toolkit { description, operators, constants, deadline: request.deadline };
    Session::new(request, toolkit, draft).run()
}
