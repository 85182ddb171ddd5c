//! The description with the rules that have been added to it.

use std::collections::HashMap;
use std::path::PathBuf;

use dag_core::Target;
use dag_core::rule::Rule;
use isel_dsl::refute::{self, Verdict};
use isel_dsl::{Code, Diagnostic, Input, Prelude, Program};

use crate::prove::{self, Outcome, Solver, SolverError};

/// How many times as long as a build to test a rule where there is no solver.
const TESTING_EFFORT: usize = 25;

pub struct Draft {
    pub program: Program,
    pub target: Target,
    /// The errors and the warnings that the rules as a whole get, other than for those that are missing.
    faults: [usize; 2],
}

impl Draft {
    pub fn new(program: Program) -> Option<Draft> {
        let (target, diagnostics) = isel_dsl::build_target(&program);
        let faults = diagnostics.iter().filter(|it| it.code != Some(Code::MissingRule));
        let errors = faults.clone().filter(|it| Diagnostic::is_error(it)).count();
        // Warnings show only once the last error is gone, so until then there may be any number.
        let warnings = if diagnostics.iter().any(Diagnostic::is_error) { usize::MAX } else { faults.count() };
        Some(Draft { program, target: target?, faults: [errors, warnings] })
    }

    /// With more text at the end of the main file, unless the build would then have more to say.
    pub fn extended(&self, input: &Input, text: &str) -> Option<Draft> {
        let files = self.program.sources.files().iter();
        let mut texts: Vec<(PathBuf, String)> =
            files.filter_map(|it| Some((it.path.clone()?, it.text.clone()))).collect();
        texts.first_mut()?.1 += &format!("\n{text}");
        let input = input.clone().replacing(HashMap::from_iter(texts));
        let draft = Draft::new(isel_dsl::program(&input, Prelude::Trust).ok()?)?;
        draft.faults.iter().zip(self.faults).all(|(&new, old)| new <= old).then_some(draft)
    }

    pub fn is_complete(&self) -> bool {
        self.faults[1] != usize::MAX
    }

    pub fn has_rule(&self, name: &str) -> bool {
        self.program.rules.iter().any(|rule| rule.name == name)
    }

    /// Whether a rule is proved, or else only tested. One that is wrong, or that no check can judge, is neither.
    pub fn judge(&self, name: &str, solver: Option<&Solver>) -> Result<Option<bool>, SolverError> {
        let description = &self.program.description;
        let instances: Vec<&Rule> = self.program.rules.iter().filter(|rule| rule.name == name).collect();
        let effort = if solver.is_some() { 1 } else { TESTING_EFFORT };
        if instances.iter().any(|rule| refute::test_rule(description, rule, effort) != Verdict::NotRefuted) {
            return Ok(None);
        }
        let Some(solver) = solver else { return Ok(Some(false)) };
        Ok(match prove::verify_rule(description, &instances, &[], solver)?.outcome {
            Outcome::Proved => Some(true),
            Outcome::Tested { .. } => Some(false),
            Outcome::Trusted { .. } | Outcome::Refuted { .. } => None,
        })
    }
}
