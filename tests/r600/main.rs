//! R600: what the rules fold, what the finisher and the simulator refuse, and the graph's divergence and sequences.

mod division;
mod folding;
mod graph;
mod listings;
mod mesa;
mod refusals;
mod simulator;

use isel::{Options, Target};
use testkit::Isel;

const ISEL: Isel = testkit::isel!();

fn compile(ir: &str) -> Result<String, String> {
    isel::compile(ir, &Target::named("r600").unwrap(), &Options::default())
        .map_err(|errors| errors.to_string())
}

/// A kernel whose first parameter is `%out`.
fn kernel(params: &str, body: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %out{params}) {{\n{body}\nret void\n}}\n")
}

/// What `isel run` prints, or its error.
fn run(listing: &str, arguments: &str) -> Result<String, String> {
    let finished = ISEL.command(&format!("run - {arguments}")).stdin(listing).finish().unwrap();
    match finished.status {
        0 => Ok(finished.text().trim_end().to_owned()),
        1 | 2 => Err(finished.stderr.trim_end().to_owned()),
        status => panic!("`isel run` exited with {status}\n{}", finished.stderr),
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, String>, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "expected {words:?} in\n{error}");
}
