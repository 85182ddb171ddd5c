//! Turns a module of LLVM IR into assembly. Internal to `isel`: no stable interface.

pub mod mir;
mod options;
pub mod symbols;
mod unit;

pub use options::{Level, Options};
pub use unit::Unit;
