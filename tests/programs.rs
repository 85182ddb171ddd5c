//! Runs each self-checking program in `tests/programs` on each machine that it suits. On one that is tested fully it runs at both
//! levels, except that Rust runs only at -O2. [`SelfChecking`] says what the names of the files mean.

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use testkit::{MACHINES, Machine, PORTS, SelfChecking};

fn main() -> Result<()> {
    let mut trials = Vec::new();
    for program in SelfChecking::all()? {
        let name = program.name();
        for machine in MACHINES.iter().chain(PORTS).filter(|machine| program.suits(machine)) {
            let levels: &[&str] = match machine.is_tested_fully() {
                true if name.ends_with(".rs") => &["-O2"],
                true => &["-O0", "-O2"],
                false => &["-O2"],
            };
            for &level in levels {
                let program = program.clone();
                let check =
                    move || check(&program, machine, level).map_err(|error| format!("{error:#}").into());
                trials.push(Trial::test(format!("{}/{name}{level}", machine.name), check));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(program: &SelfChecking, machine: &Machine, level: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (ir, assembly) = (program.ir(machine, level, folder.path())?, folder.path().join("out.s"));
    machine.isel(testkit::isel!(), &ir, &assembly).arg(level).run()?;
    machine.execute(&program.link(machine, &assembly)?).run()?;
    Ok(())
}
