//! Compiles and checks .isel files. Internal to `isel`: no stable interface.

pub mod check;
pub mod diagnostic;
pub mod exercise;
mod parallel;
mod program;
pub mod prove;
pub mod refute;
pub mod sources;
pub mod tables;

pub use diagnostic::{Code, Diagnostic, Severity};
pub use program::Program;
pub use sources::{SourceFile, Sources, Span};
