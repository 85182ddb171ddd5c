//! `cargo xtask conformance`: outside programs must behave as llc's builds of them do.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use testkit::{Finished, Job, Machine};

use crate::cache::{cached, listing};
use crate::corpus::{PROGRAMS, Program};
use crate::simd;

const GCC_SOURCE: &str = "/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz";
pub const TORTURE_FLAGS: [&str; 5] =
    ["-std=gnu17", "-Wno-everything", "-fwrapv", "-fgnu89-inline", "-fno-strict-aliasing"];

#[derive(Args)]
pub struct Arguments {
    #[arg(required = true)]
    suites: Vec<Suite>,
    #[arg(long, value_delimiter = ',', default_value = "x86,mips", value_parser = crate::machine_named)]
    machines: Vec<Machine>,
    /// Run only every Nth case of each suite
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Run only the cases whose name contains this
    #[arg(long, default_value = "")]
    only: String,
    /// The level at which isel compiles
    #[arg(short = 'O', default_value_t = 2)]
    level: u8,
    /// The command to judge [default: a release build]
    #[arg(long)]
    isel: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// zlib, bzip2, lz4, Lua and SQLite
    Programs,
    /// On x86: a Rust program over six crates with SIMD paths, and stb_image (Debian's libstb-dev)
    Simd,
    /// GCC's execution tests, through clang at -O0 and -O2 (Debian's gcc-12-source)
    Torture,
    /// 500 random C programs (Debian's csmith and libcsmith-dev)
    Csmith,
    /// 2,000 random modules from llvm-stress, which are only compiled and assembled
    Stress,
}

enum Case {
    Program(&'static Program),
    Simd(simd::Program),
    Torture(PathBuf, &'static str),
    Csmith(u32),
    Stress(u32),
}

#[derive(PartialEq)]
enum Verdict {
    Passed,
    Failed,
    /// clang or llc can't do it either, the program doesn't end, or it is for another machine.
    NoAnswer,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let isel = crate::binary(arguments.isel.as_deref())?;
    let mut cases: Vec<Case> = Vec::new();
    for suite in &arguments.suites {
        let chosen = suite.cases()?.into_iter().filter(|case| case.name().contains(&arguments.only));
        cases.extend(chosen.step_by(arguments.every.into()));
    }
    let judge = |(case, machine): (&Case, &Machine)| {
        case.judge(&Trial { machine, isel: &isel, level: arguments.level }).unwrap_or_else(|error| {
            println!("FAIL {}/{}: {error:#}", machine.name, case.name());
            Verdict::Failed
        })
    };
    let pairs = cases.iter().flat_map(|case| arguments.machines.iter().map(move |machine| (case, machine)));
    let verdicts: Vec<Verdict> = pairs.par_bridge().map(judge).collect();
    let [passed, failed, skipped] = [Verdict::Passed, Verdict::Failed, Verdict::NoAnswer]
        .map(|kind| verdicts.iter().filter(|verdict| **verdict == kind).count());
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    ensure!(passed > 0 && failed == 0, "conformance fell short");
    Ok(())
}

impl Suite {
    fn cases(self) -> Result<Vec<Case>> {
        Ok(match self {
            Suite::Programs => PROGRAMS.iter().map(Case::Program).collect(),
            Suite::Simd => simd::PROGRAMS.map(Case::Simd).into(),
            Suite::Csmith => (0..500).map(Case::Csmith).collect(),
            Suite::Stress => (0..2000).map(Case::Stress).collect(),
            Suite::Torture => {
                let sources = torture_sources()?;
                let at = |level: &'static str| {
                    sources.iter().map(move |source| Case::Torture(source.clone(), level))
                };
                at("-O0").chain(at("-O2")).collect()
            }
        })
    }
}

/// GCC's execution tests.
pub fn torture_sources() -> Result<Vec<PathBuf>> {
    let root = cached("torture", |folder| {
        std::fs::create_dir(folder)?;
        let members = ["--strip-components=5", "--wildcards", "*/gcc.c-torture/execute/*"];
        Job::new("tar").args(["-xJf", GCC_SOURCE]).args(members).folder(folder).run().map(drop)
    })?;
    let mut sources: Vec<PathBuf> = Vec::new();
    for folder in [root.clone(), root.join("ieee")] {
        sources.extend(
            listing(&folder)?.iter().filter(|name| name.ends_with(".c")).map(|name| folder.join(name)),
        );
    }
    Ok(sources)
}

struct Trial<'a> {
    machine: &'a Machine,
    isel: &'a Path,
    level: u8,
}

/// The inner error is a diagnostic, which is excused where llc fails too. The outer one never is: a panic, a signal,
/// an internal error, or no end.
fn compile_or_refuse(isel: &Job) -> Result<Result<()>> {
    let Finished { status, stderr, .. } = isel.finish()?;
    let failure = || anyhow!("`{isel}` exited with {status}\n{stderr:.4000}");
    match status {
        0 => Ok(Ok(())),
        1 if !stderr.contains("internal error") => Ok(Err(failure())),
        _ => Err(failure()),
    }
}

impl Case {
    fn name(&self) -> String {
        match self {
            Case::Program(program) => program.name.to_owned(),
            Case::Simd(program) => program.name(),
            Case::Torture(source, level) => {
                format!("{}{level}", source.file_stem().unwrap_or_default().display())
            }
            Case::Csmith(seed) => format!("csmith-{seed}"),
            Case::Stress(seed) => format!("stress-{seed}"),
        }
    }

    fn judge(&self, trial: &Trial<'_>) -> Result<Verdict> {
        let folder = tempfile::tempdir()?;
        let [mut ir, source, assembly, executable] =
            ["in.ll", "in.c", "out.s", "out"].map(|name| folder.path().join(name));
        let machine = trial.machine;
        let ours = |ir: &Path| machine.isel(trial.isel, ir, &assembly).arg(format!("-O{}", trial.level));
        let output = |seconds: u32| -> Result<Vec<u8>> {
            machine.drop_extension_lists(&assembly)?;
            machine.link(&[&assembly], &executable).run()?;
            Ok(machine.execute(&executable).seconds(seconds).run()?.stdout)
        };
        let output_of = |compiler: Job, seconds: u32| compiler.run().and_then(|_| output(seconds));
        let patience: u32 = match self {
            Case::Program(program) => {
                ir = program.module(machine)?;
                120
            }
            Case::Simd(_) if machine.name != "x86" => return Ok(Verdict::NoAnswer),
            Case::Simd(program) => {
                ir = program.module(machine)?;
                120
            }
            Case::Torture(source, level) => {
                if machine.clang(source, &ir).arg(level).args(TORTURE_FLAGS).finish()?.status != 0 {
                    return Ok(Verdict::NoAnswer);
                }
                // These check themselves, so llc is asked only about a failure.
                return match compile_or_refuse(&ours(&ir))?.and_then(|()| output(30)) {
                    Ok(_) => Ok(Verdict::Passed),
                    Err(_) if output_of(machine.llc(&ir, &assembly), 30).is_err() => Ok(Verdict::NoAnswer),
                    Err(error) => Err(error),
                };
            }
            Case::Csmith(seed) => {
                std::fs::write(
                    &source,
                    Job::new("csmith").args(["--seed", &seed.to_string()]).run()?.stdout,
                )?;
                machine
                    .clang(&source, &ir)
                    .args([&format!("-O{}", seed % 3), "-I/usr/include/csmith"])
                    .run()?;
                2
            }
            Case::Stress(seed) => {
                Job::new("llvm-stress-22")
                    .args([&format!("--seed={seed}"), "--size=100", "-o"])
                    .arg(&ir)
                    .run()?;
                ours(&ir).run()?;
                machine.gcc().arg("-c").arg(&assembly).run()?;
                return Ok(Verdict::Passed);
            }
        };
        let expected = match output_of(machine.llc(&ir, &assembly), patience) {
            Err(_) if matches!(self, Case::Csmith(_)) => {
                return compile_or_refuse(&ours(&ir)).map(|_| Verdict::NoAnswer);
            }
            expected => expected?,
        };
        let actual = output_of(ours(&ir), 120)?;
        let text = String::from_utf8_lossy;
        ensure!(actual == expected, "it printed {:?}, and llc's build {:?}", text(&actual), text(&expected));
        Ok(Verdict::Passed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_diagnostic_can_be_excused() {
        let outcome =
            |script| compile_or_refuse(&Job::new("sh").args(["-c", script])).ok().map(|it| it.is_ok());
        assert_eq!(outcome("exit 0"), Some(true));
        assert_eq!(outcome("echo 'error: not supported' >&2; exit 1"), Some(false));
        for crash in ["exit 101", "kill -ABRT $$", "echo 'error: internal error: no registers' >&2; exit 1"] {
            assert_eq!(outcome(crash), None, "{crash}");
        }
    }
}
