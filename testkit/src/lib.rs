//! Builds and runs programs for the tests and benchmarks of `isel`.

mod isel;
mod machine;
mod process;
mod self_checking;
pub mod signatures;

use std::path::Path;

pub use isel::Isel;
pub use machine::{MACHINES, MIPS, Machine, PORTS, X86};
pub use process::{Finished, Job};
pub use self_checking::SelfChecking;

/// The top folder of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate lies inside the workspace")
}

/// The seeds that `ISEL_SEEDS` asks a random test for, in place of its own.
pub fn chosen_seeds() -> anyhow::Result<Option<std::ops::Range<u64>>> {
    let Ok(text) = std::env::var("ISEL_SEEDS") else { return Ok(None) };
    let Some((from, to)) = text.split_once("..") else {
        anyhow::bail!("ISEL_SEEDS should look like 100..200")
    };
    Ok(Some(from.parse()?..to.parse()?))
}
