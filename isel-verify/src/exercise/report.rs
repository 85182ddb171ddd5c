//! Which tests to run, and what each of them found.

use dag_core::rule::Origin;

pub struct Settings {
    /// Sets of operands for each choice of registers and immediates.
    pub samples: usize,
    /// Unless this is empty, only the records whose names contain one of these texts are tested.
    pub only: Vec<String>,
}

impl Settings {
    pub fn selects(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| name.contains(text))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    Passed { runs: usize },
    Skipped { reason: String },
    Failed { reason: String },
}

impl Outcome {
    pub fn skipped(reason: impl Into<String>) -> Outcome {
        Outcome::Skipped { reason: reason.into() }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Outcome::Failed { .. })
    }
}

/// The result of one test of one record.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Exercised {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// What was tested about the record, such as "atomicity". An instruction's own test has none.
    pub aspect: Option<&'static str>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Exercised {
    pub fn new(name: &str, origin: &Origin, aspect: Option<&'static str>, outcome: Outcome) -> Self {
        Exercised { name: name.into(), file: origin.file.clone(), line: origin.line, aspect, outcome }
    }
}
