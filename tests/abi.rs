//! The C calling convention against gcc. For seeded random signatures, one side of each call is built by `isel` and
//! the other by gcc, and each checks every scalar that it gets. `ISEL_SEEDS=100..200` tries others.

use std::ops::Range;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use testkit::signatures::generate;
use testkit::{MACHINES, Machine, PORTS};

const SEEDS: u64 = 3;
const FUNCTIONS: usize = 60;
const FUNCTIONS_OF_A_PORT: usize = 20;

fn check(machine: &Machine, seed: u64, we_call: bool) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ours, theirs, ir, assembly, executable] =
        ["ours.c", "theirs.c", "ours.ll", "ours.s", "out"].map(|name| folder.path().join(name));
    let paths = if we_call { [&ours, &theirs] } else { [&theirs, &ours] };
    let functions = if PORTS.contains(machine) { FUNCTIONS_OF_A_PORT } else { FUNCTIONS };
    for (path, source) in paths.into_iter().zip(generate(machine, seed, functions)) {
        std::fs::write(path, source)?;
    }
    let level = if seed == 0 { "-O0" } else { "-O2" };
    machine.clang(&ours, &ir).arg(level).run()?;
    machine.isel(testkit::isel!(), &ir, &assembly).arg(level).run()?;
    machine.link(&[&assembly, &theirs], &executable).arg("-w").run()?;
    machine.execute(&executable).run()?;
    Ok(())
}

fn seeds(machine: &Machine) -> Result<Range<u64>> {
    Ok(testkit::chosen_seeds()?.unwrap_or(if machine.is_tested_fully() {
        0..SEEDS
    } else {
        SEEDS - 1..SEEDS
    }))
}

fn main() -> Result<()> {
    let mut trials = Vec::new();
    for machine in MACHINES.iter().chain(PORTS) {
        for (seed, we_call) in seeds(machine)?.flat_map(|seed| [(seed, true), (seed, false)]) {
            let name = format!("{}/{}/{seed}", machine.name, if we_call { "caller" } else { "callee" });
            let check = move || check(machine, seed, we_call).map_err(|error| format!("{error:#}").into());
            trials.push(Trial::test(name, check));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
