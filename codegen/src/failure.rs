//! An error that is yet to be put in words about its global.

use std::fmt::Display;

use llvm_reader::{Error, GlobalId, Module};

/// Why a function or variable can't be written.
pub struct Failure {
    pub message: String,
    /// Where in the source, or 0 for the global as a whole.
    pub location: u32,
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure { message, location: 0 }
    }
}

/// `location` is a place in the source, or 0 for the global as a whole.
#[cold]
pub fn error_in(module: &Module, id: GlobalId, location: u32, message: impl Display) -> Error {
    let global = &module[id];
    let span = if location == 0 { global.span } else { module.span_at(location) };
    let kind = if global.function().is_some() { "function" } else { "global" };
    Error { span, message: format!("in {kind} `{}`: {message}", global.name.escape_debug()), help: None }
}
