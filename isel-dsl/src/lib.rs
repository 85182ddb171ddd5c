//! Compiles and checks .isel files. Internal to `isel`: no stable interface.

mod catalog;
pub mod check;
mod describe;
pub mod diagnostic;
mod driver;
mod expand;
mod failure;
mod files;
mod limits;
pub mod parallel;
mod program;
pub mod refute;
pub mod sources;
mod syntax;
pub mod tables;
mod typing;

pub use diagnostic::{Code, Diagnostic, Severity};
pub use driver::{Loaded, Prelude, compile, load, program};
pub use files::{Input, with_plain_lines};
pub use program::Program;
pub use sources::{SourceFile, Sources, Span};
