//! `isel run`

mod kernel;

pub use kernel::{Arguments, run};
