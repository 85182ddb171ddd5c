//! Compiles seeded random IR for each machine, runs it, and compares every value with the meaning of its operation.
//!
//! Every third module goes through `opt -O2` first, which adds the flags, alignments and poison that it can infer.
//! It has faults of its own, so where only such a module fails, first check what it made of the instruction.
//! `ISEL_SEEDS=FROM..TO` chooses other seeds. A failure prints the instruction and keeps the folder with the module.

mod poison;
mod program;
mod steps;
mod value;

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use libtest_mimic::{Arguments, Trial};
use testkit::{Job, MACHINES, Machine, PORTS};

use self::program::Program;

fn main() -> Result<()> {
    let mut trials = Vec::new();
    for machine in MACHINES.iter().chain(PORTS) {
        for seed in seeds(machine)? {
            let check = move || check(machine, seed).map_err(|error| format!("{error:#}").into());
            trials.push(Trial::test(format!("{}/seed-{seed}", machine.name), check));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn seeds(machine: &Machine) -> Result<Range<u64>> {
    let count = if machine.is_tested_fully() { 12 } else { 2 };
    Ok(testkit::chosen_seeds()?.unwrap_or(0..count))
}

fn check(machine: &Machine, seed: u64) -> Result<()> {
    let is_optimised = seed % 3 == 1;
    let program = Program::generate(seed, machine, is_optimised);
    let mut folder = tempfile::tempdir()?;
    folder.disable_cleanup(true);
    let [mut ir, optimised, assembly, executable] =
        ["in.ll", "optimised.ll", "out.s", "out"].map(|name| folder.path().join(name));
    std::fs::write(&ir, program.text())?;
    if is_optimised {
        let triple = format!("-mtriple={}", machine.triple);
        Job::new("opt-22").args(["-O2", "-S", &triple]).arg(&ir).arg("-o").arg(&optimised).run()?;
        ir = optimised;
    }
    let level = if seed % 4 == 3 { "-O0" } else { "-O2" };
    machine.isel(testkit::isel!(), &ir, &assembly).arg(level).run()?;
    machine.link(&[&assembly], &executable).run()?;
    let output = machine.execute(&executable).run()?.stdout;
    ensure!(output.len() == program.output_size(), "{} wrote {} bytes", executable.display(), output.len());
    if let Some(difference) = program.first_difference(&output) {
        bail!("in {} at {level}:\n{difference}", ir.display());
    }
    folder.disable_cleanup(false);
    Ok(())
}
