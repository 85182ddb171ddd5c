//! The long checks and the benchmarks: `cargo xtask --help`.

mod bare;
mod bench;
mod cache;
mod chart;
mod conformance;
mod corpus;
mod install;
mod instructions;
mod latency;
mod mutate;
mod simd;
mod simulator;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use testkit::{MACHINES, Machine, PORTS};

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Compile and run outside programs, and compare with llc's builds
    Conformance(conformance::Arguments),
    /// Run GCC's execution tests on a 16-bit core, through `isel cc` and `isel run`
    Bare(bare::Arguments),
    /// Measure compile time, memory, run time and size beside llc, and the JIT beside Cranelift
    Bench(bench::Arguments),
    /// Count the instructions that compiling one module takes, with valgrind
    Instructions(instructions::Arguments),
    /// Measure how soon the language server reports on an edit
    Latency(latency::Arguments),
    /// Measure the simulator beside qemu
    Simulator(simulator::Arguments),
    /// Break the shipped descriptions in small ways, and count how many of the breaks are caught
    Mutate(mutate::Arguments),
    /// Install from git and from packaged crates, and build an outside crate against each
    Install,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Conformance(arguments) => conformance::run(&arguments),
        Task::Bare(arguments) => bare::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Instructions(arguments) => instructions::run(&arguments),
        Task::Latency(arguments) => latency::run(&arguments),
        Task::Simulator(arguments) => simulator::run(&arguments),
        Task::Mutate(arguments) => mutate::run(&arguments),
        Task::Install => install::run(),
    }
}

/// The `isel` command: the one given, or else one that is built with optimisation.
fn binary(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = given {
        return path.canonicalize().with_context(|| format!("can't find {}", path.display()));
    }
    let folder = testkit::root().join("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "isel", "--target-dir"]).arg(&folder);
    ensure!(cargo.current_dir(testkit::root()).status()?.success(), "the build failed");
    Ok(folder.join("release/isel"))
}

fn machine_named(name: &str) -> Result<Machine> {
    let names: Vec<&str> = MACHINES.iter().chain(PORTS).map(|machine| machine.name).collect();
    let found = MACHINES.iter().chain(PORTS).find(|machine| machine.name == name);
    found.copied().with_context(|| format!("the machines are {}", names.join(", ")))
}
