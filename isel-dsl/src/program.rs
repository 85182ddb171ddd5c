//! A target after expansion and typing: what the checks and the table compiler read.

use dag_core::description::Description;
use dag_core::op::Op;
use dag_core::rule::{Origin, Rule};

use crate::sources::{Sources, Span};

#[derive(Debug)]
pub struct Program {
    pub description: Description,
    /// The `target` record, for faults of the target as a whole.
    pub origin: Origin,
    /// The target's and the prelude's. The instances of one generic rule are adjacent and share an `Origin`.
    pub rules: Vec<Rule>,
    /// Instances of the `combine` rules over `int` at widths that have no registers, for the checker alone.
    pub probes: Vec<Rule>,
    /// Where each of the description's hooks is declared.
    pub hook_spans: Vec<Span>,
    /// The instructions and forms that don't set `pattern` and whose `sem` can't be one, each with the reason.
    pub without_pattern: Vec<(Op, &'static str)>,
    /// The library routines that records name, and where.
    pub routines: Vec<(String, Span)>,
    pub sites: Sites,
    pub sources: Sources,
}

/// A record's name, and where it is defined.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub name: String,
    pub origin: Origin,
}

/// The records whose origin the description doesn't keep. Each list is in the order of the description's own.
#[derive(Debug, Default)]
pub struct Sites {
    pub registers: Vec<Site>,
    pub runtime_names: Vec<Site>,
    pub conventions: Vec<Site>,
    pub frame: Site,
    pub branches: Site,
}
