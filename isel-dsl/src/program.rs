//! A target after expansion and typing: what the checks and the table compiler read.

use assembly::hardware::{Behaviour, Hardware};
use assembly::set::{InstructionId, InstructionSet};
use dag_core::description::Description;
use dag_core::op::Op;
use dag_core::rule::{Origin, Rule};

use crate::diagnostic::Diagnostic;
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
    /// It is absent for a description that writes only text.
    pub encodings: Option<Encodings>,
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

/// The instruction set, and where its parts were written.
#[derive(Debug)]
pub struct Encodings {
    pub set: InstructionSet,
    pub hardware: Hardware,
    pub object: Span,
    /// For each of the start-up routines, its lines.
    pub routines: Vec<Span>,
    pub restated: Vec<Restated>,
    /// For each of the set's instructions, its record and that record's `encoding`.
    pub origins: Vec<Origin>,
    pub bits: Vec<Span>,
    pub imms: Vec<Span>,
    /// For each of the description's instructions.
    pub insts: Vec<InstFacts>,
    /// What the analysis of the encodings found wrong.
    pub diagnostics: Vec<Diagnostic>,
    /// Each is from a template to the instructions on its lines, and holds if they do what its `sem` says.
    pub claims: Vec<Rule>,
}

/// An instruction that has a `does` as well as a `sem`.
#[derive(Debug)]
pub struct Restated {
    pub instruction: InstructionId,
    /// What it would do if it had only its `sem`.
    pub promised: Behaviour,
    pub sem: Span,
    pub does: Span,
}

#[derive(Debug)]
pub struct InstFacts {
    /// The instruction that it is, if it has bits of its own.
    pub own: Option<InstructionId>,
    pub asm: Span,
    pub states_size: Option<Span>,
    pub states_range: Option<Span>,
}
