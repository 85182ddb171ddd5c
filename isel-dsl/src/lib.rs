//! Compiles and checks .isel files. Internal to `isel`: no stable interface.

mod catalog;
mod check;
mod coverage;
mod describe;
pub mod diagnostic;
mod driver;
mod effects;
mod encodings;
mod evaluate;
mod expand;
mod failure;
mod files;
mod fold;
mod instantiate;
mod limits;
pub mod outline;
pub mod parallel;
#[cfg(test)]
mod prelude_docs;
mod program;
pub mod refute;
pub mod sources;
pub mod syntax;
mod tables;
mod typing;
pub mod vocabulary;

pub use coverage::required::required_keys;
pub use diagnostic::{Code, Diagnostic, Severity};
pub use driver::{Loaded, build_target, compile, diagnose, load, missing_keys, outline, program};
pub use files::{Input, with_plain_lines};
pub use instantiate::Prelude;
pub use limits::FILE_BYTES;
pub use program::{Encodings, Program, Site};
pub use sources::{SourceFile, Sources, Span};
