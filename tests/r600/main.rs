//! R600: what the rules fold, what the finisher and the simulator refuse, and the graph's divergence and sequences.

mod division;
mod folding;
mod graph;
mod listings;
mod mesa;
mod refusals;
mod simulator;

use assert_cmd::cargo::cargo_bin_cmd;
use isel::{Options, Target};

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
    let output = cargo_bin_cmd!("isel")
        .args(["run", "-"])
        .args(arguments.split(' '))
        .write_stdin(listing)
        .output()
        .unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap().trim_end().to_owned();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        Some(1 | 2) => Err(text(output.stderr)),
        _ => panic!("{output:?}"),
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, String>, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "expected {words:?} in\n{error}");
}
