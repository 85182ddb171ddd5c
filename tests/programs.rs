//! Runs each self-checking program in `tests/programs` on each machine that it suits. On one that is tested fully it runs at both
//! levels, except that Rust runs only at -O2. On x86, optimised IR is also compiled at -O0, whose allocator then meets phis.
//! [`SelfChecking`] says what the names of the files mean.

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use testkit::{MACHINES, Machine, PORTS, SelfChecking, X86};

/// The end of a test's name, the front end's flags, and our level.
type Levels = [&'static str; 3];

const UNOPTIMISED: Levels = ["-O0"; 3];
const OPTIMISED: Levels = ["-O2"; 3];
/// Without the macro, a program doesn't check for the optimisations of a back end.
const MIXED: Levels = ["-O2-O0", "-O2 -U__OPTIMIZE__", "-O0"];

fn main() -> Result<()> {
    let mut trials = Vec::new();
    for program in SelfChecking::all()? {
        let name = program.name();
        for machine in MACHINES.iter().chain(PORTS).filter(|machine| program.suits(machine)) {
            let levels: &[Levels] = match machine.is_tested_fully() {
                true if name.ends_with(".rs") => &[OPTIMISED],
                true if *machine == X86 && !name.ends_with(".ll") => &[UNOPTIMISED, OPTIMISED, MIXED],
                true => &[UNOPTIMISED, OPTIMISED],
                false => &[OPTIMISED],
            };
            for &[ending, flags, level] in levels {
                let program = program.clone();
                let check = move || {
                    check(&program, machine, flags, level).map_err(|error| format!("{error:#}").into())
                };
                trials.push(Trial::test(format!("{}/{name}{ending}", machine.name), check));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(program: &SelfChecking, machine: &Machine, flags: &str, level: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (ir, assembly) = (program.ir(machine, flags, folder.path())?, folder.path().join("out.s"));
    machine.isel(testkit::isel!(), &ir, &assembly).arg(level).run()?;
    machine.execute(&program.link(machine, &assembly)?).run()?;
    Ok(())
}
