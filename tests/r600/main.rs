//! R600: what the rules fold, what the finisher and the simulator refuse, and the graph's divergence and sequences.

mod bits;
mod division;
mod folding;
mod graph;
mod listings;
mod loaded;
mod mesa;
mod objects;
mod private;
mod refusals;
mod simulator;
mod waits;

use isel::{Options, Target};
use testkit::{Isel, Job};

const ISEL: Isel = testkit::isel!();

fn compile(ir: &str) -> Result<String, String> {
    isel::compile(ir, &Target::named("r600").unwrap(), &Options::default())
        .map_err(|errors| errors.to_string())
}

fn compile_object(ir: &str) -> Result<Vec<u8>, String> {
    let object = isel::compile_object(ir, &Target::named("r600").unwrap(), &Options::default());
    object.map(|object| object.bytes).map_err(|errors| errors.to_string())
}

fn assemble(listing: &str) -> Result<Vec<u8>, String> {
    isel::assemble(listing, &Target::named("r600").unwrap(), &Options::default())
        .map_err(|errors| errors.to_string())
}

/// llc's listing or its object, as `filetype` says.
fn llc(ir: &str, filetype: &str) -> Vec<u8> {
    let job = Job::new("llc-22").args(["-mtriple=r600", "-mcpu=redwood", "-o", "-", "-filetype", filetype]);
    job.stdin(ir).run().unwrap().stdout
}

/// A kernel whose first parameter is `%out`.
fn kernel(params: &str, body: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %out{params}) {{\n{body}\nret void\n}}\n")
}

/// What `isel run` prints, or its error.
fn run(program: &(impl AsRef<[u8]> + ?Sized), arguments: &str) -> Result<String, String> {
    outcome(&format!("run - {arguments}"), program.as_ref())
}

fn disassemble(object: &[u8]) -> Result<String, String> {
    outcome("disassemble --target r600 -", object)
}

fn outcome(command: &str, input: &[u8]) -> Result<String, String> {
    let finished = ISEL.command(command).stdin(input).finish().unwrap();
    match finished.status {
        0 => Ok(finished.text().trim_end().to_owned()),
        1 | 2 => Err(finished.stderr.trim_end().to_owned()),
        status => panic!("`isel {command}` exited with {status}\n{}", finished.stderr),
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, String>, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "expected {words:?} in\n{error}");
}
