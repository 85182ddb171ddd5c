//! `cargo xtask bare`: GCC's execution tests go through `isel cc` and `isel run`, with no other tool but clang.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use rayon::prelude::*;
use testkit::{Finished, Job};

use crate::conformance::{TORTURE_FLAGS, torture_sources};

/// Each line has the names of some tests, a colon, and why they can't pass.
const EXCLUDED: &str = include_str!("../bare-excluded.txt");
const MOST_STEPS: u64 = 500_000_000;

#[derive(Args)]
pub struct Arguments {
    /// A description with 16-bit pointers and a memory map
    #[arg(long, default_value = "examples/wren16.isel")]
    target: PathBuf,
    /// Run only every Nth test
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Run only the tests whose name contains this
    #[arg(long, default_value = "")]
    only: String,
    /// The level of optimisation, as clang takes it
    #[arg(short = 'O', default_value = "s")]
    level: String,
    /// The command to judge [default: a release build]
    #[arg(long)]
    isel: Option<PathBuf>,
}

struct Toolchain {
    isel: PathBuf,
    target: PathBuf,
    level: String,
    /// A folder that holds clang alone.
    path: tempfile::TempDir,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let toolchain = Toolchain {
        isel: crate::binary(arguments.isel.as_deref())?,
        target: testkit::root().join(&arguments.target),
        level: format!("-O{}", arguments.level),
        path: tempfile::tempdir()?,
    };
    std::os::unix::fs::symlink("/usr/bin/clang-22", toolchain.path.path().join("clang"))?;
    let chosen = torture_sources()?.into_iter().filter(|source| name(source).contains(&arguments.only));
    let sources: Vec<PathBuf> = chosen.step_by(arguments.every.into()).collect();
    let judge = |source: &PathBuf| {
        toolchain.passes(source).inspect_err(|error| println!("FAIL {}: {error:#}", name(source))).ok()
    };
    let verdicts: Vec<Option<bool>> = sources.par_iter().map(judge).collect();
    let [passed, skipped, failed] = [Some(true), Some(false), None]
        .map(|kind| verdicts.iter().filter(|&&verdict| verdict == kind).count());
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    // Without clang, for one, every test would be skipped.
    ensure!(failed == 0 && passed > skipped, "conformance fell short");
    Ok(())
}

fn name(source: &Path) -> String {
    source.file_stem().unwrap_or_default().display().to_string()
}

fn is_excluded(source: &Path) -> Result<bool> {
    let mut names = EXCLUDED.lines().flat_map(|line| line.split(':').next().unwrap_or("").split_whitespace());
    let text = String::from_utf8_lossy(&std::fs::read(source)?).into_owned();
    Ok(names.any(|listed| listed == name(source)) || text.contains("dg-require-effective-target int32"))
}

/// Whether the test isn't C to clang, needs more of a C library than the runtime has, or needs more memory.
fn is_out_of_reach(diagnostics: &str) -> bool {
    // Other names that start with underscores are routines that the compiler itself calls.
    let is_excuse = |error: &str| {
        error.starts_with("nothing defines `__builtin_")
            || error.starts_with("nothing defines `") && !error.starts_with("nothing defines `__")
            || error.contains("bytes, but the program needs")
    };
    let errors = Vec::from_iter(diagnostics.lines().filter_map(|line| line.strip_prefix("error: ")));
    errors.iter().any(|error| error.starts_with("clang fails on"))
        || !errors.is_empty() && errors.into_iter().all(is_excuse)
}

impl Toolchain {
    fn isel(&self, command: &str) -> Job {
        let mut path = OsString::from("PATH=");
        path.push(self.path.path());
        Job::new("env").arg(path).arg(&self.isel).args([command, "--target"]).arg(&self.target)
    }

    /// Gives false for a test that is skipped.
    fn passes(&self, source: &Path) -> Result<bool> {
        if is_excluded(source)? {
            return Ok(false);
        }
        let folder = tempfile::tempdir()?;
        let image = folder.path().join("test.elf");
        let cc = self.isel("cc").arg(&self.level).args(TORTURE_FLAGS).arg(source).arg("-o").arg(&image);
        let Finished { status, stderr, .. } = cc.finish()?;
        if status == 1 && is_out_of_reach(&stderr) {
            return Ok(false);
        }
        ensure!(status == 0, "`{cc}` exited with {status}\n{stderr:.2000}");
        self.isel("run").args(["--steps", &MOST_STEPS.to_string()]).arg(&image).run()?;
        Ok(true)
    }
}
