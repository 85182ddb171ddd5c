//! Builds and runs programs for the tests and benchmarks of `isel`.

mod machine;
mod process;

use std::path::Path;

pub use machine::{MACHINES, MIPS, Machine, PORTS, X86};
pub use process::{Finished, Job};

/// The top folder of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate lies inside the workspace")
}
