//! Runs each self-checking program in `tests/programs` on each machine, at both levels. It passes by exiting with 0.
//!
//! `NAME.c` and `NAME.cpp` go through clang at the same level, and `NAME.ll` is read as it is. `NAME.rs` brings all of
//! std, and so runs only at -O2. `NAME.MACHINE.c` is for that machine alone.
//! A line with `clang-flags:` adds to clang's. A program that tests `BY_GCC` is also compiled by gcc with that macro,
//! and the two halves are linked.

use std::path::{Path, PathBuf};

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use testkit::{Job, MACHINES, Machine, PORTS};

/// All that runs on a machine that is not built in, beside its own programs. A port has only its own.
const SAMPLE: [&str; 5] =
    ["atomic-operations.ll", "call-shapes.ll", "large-frames.c", "rare-operations.c", "wide_integers.c"];

fn main() -> Result<()> {
    let mut trials = Vec::new();
    let mut sources: Vec<PathBuf> = std::fs::read_dir(testkit::root().join("tests/programs"))?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    sources.sort();
    for source in sources.iter().filter(|path| path.extension().is_some_and(|kind| kind != "h")) {
        let name = source.file_name().unwrap().to_str().unwrap();
        let is_named = |machine: &&Machine| name.split('.').skip(1).any(|part| part == machine.name);
        let only: Vec<&Machine> = MACHINES.iter().chain(PORTS).filter(is_named).collect();
        for machine in if only.is_empty() { MACHINES.iter().collect() } else { only.clone() } {
            let levels: &[&str] = match machine.is_built_in() {
                true if name.ends_with(".rs") => &["-O2"],
                true => &["-O0", "-O2"],
                false if SAMPLE.contains(&name) || !only.is_empty() => &["-O2"],
                false => &[],
            };
            for &level in levels {
                let source = source.clone();
                let check =
                    move || check(&source, machine, level).map_err(|error| format!("{error:#}").into());
                trials.push(Trial::test(format!("{}/{name}{level}", machine.name), check));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(source: &Path, machine: &Machine, level: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [mut ir, assembly, executable] = ["in.ll", "out.s", "out"].map(|name| folder.path().join(name));
    let text = std::fs::read_to_string(source)?;
    let flags = text
        .lines()
        .filter_map(|line| line.split_once("clang-flags:"))
        .flat_map(|(_, rest)| rest.split_whitespace());
    let kind = source.extension().unwrap().to_str().unwrap();
    match kind {
        "ll" => ir = source.into(),
        "rs" => {
            // rustc merges the standard library into the module only when it also links.
            let outputs = format!("--emit=llvm-ir={},link={}", ir.display(), executable.display());
            Job::new("rustc")
                .args(["--edition=2024", "--crate-name=program", "-O", "-Clto=fat", &outputs])
                .arg(source)
                .run()?;
        }
        _ => drop(machine.clang(source, &ir).arg(level).args(flags).run()?),
    }
    machine.isel(testkit::isel!(), &ir, &assembly).arg(level).run()?;
    let other_half =
        text.contains("BY_GCC").then_some([Path::new("-DBY_GCC"), "-w".as_ref(), "-O1".as_ref(), source]);
    machine
        .link(&[&assembly], &executable)
        .args(other_half.into_iter().flatten())
        .args((kind == "cpp").then_some("-lstdc++"))
        .run()?;
    machine.execute(&executable).run()?;
    Ok(())
}
