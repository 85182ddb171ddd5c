//! A program that passes by exiting with 0, such as those in `tests/programs`.
//!
//! `NAME.c` and `NAME.cpp` go through clang, `NAME.ll` is read as it is, and `NAME.rs` brings all of std.
//! `NAME.MACHINE.c` is for that machine alone. A line with `clang-flags:` adds to clang's. A program that tests `BY_GCC`
//! is also compiled by gcc with that macro, and the two halves are linked.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{Job, MACHINES, Machine, PORTS, root};

/// All that runs on a machine that is not built in, beside its own programs.
const SAMPLE: [&str; 5] =
    ["atomic-operations.ll", "call-shapes.ll", "large-frames.c", "rare-operations.c", "wide_integers.c"];

#[derive(Clone)]
pub struct SelfChecking {
    source: PathBuf,
    text: String,
}

impl SelfChecking {
    pub fn read(source: &Path) -> Result<SelfChecking> {
        Ok(SelfChecking { source: source.into(), text: std::fs::read_to_string(source)? })
    }

    /// Those in `tests/programs`, by name.
    pub fn all() -> Result<Vec<SelfChecking>> {
        let entries = std::fs::read_dir(root().join("tests/programs"))?;
        let mut sources: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        sources.retain(|path| path.extension().is_some_and(|kind| kind != "h"));
        sources.sort();
        sources.iter().map(|source| SelfChecking::read(source)).collect()
    }

    pub fn name(&self) -> &str {
        self.source.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    fn names(&self, machine: &Machine) -> bool {
        self.name().split('.').skip(1).any(|part| part == machine.name)
    }

    /// A port that is not built in has only the programs that name it.
    pub fn suits(&self, machine: &Machine) -> bool {
        let is_for_all = !MACHINES.iter().chain(PORTS).any(|machine| self.names(machine));
        let is_chosen = machine.is_tested_fully() || SAMPLE.contains(&self.name());
        self.names(machine)
            || is_for_all && is_chosen && (machine.is_built_in() || MACHINES.contains(machine))
    }

    /// The file of its IR, which is made in `folder` if need be.
    pub fn ir(&self, machine: &Machine, flags: &str, folder: &Path) -> Result<PathBuf> {
        let ir = folder.join("in.ll");
        let job = match self.name().rsplit('.').next() {
            Some("ll") => return Ok(self.source.clone()),
            Some("rs") => {
                // rustc merges the standard library into the module only when it also links.
                let outputs =
                    format!("--emit=llvm-ir={},link={}", ir.display(), folder.join("by-rustc").display());
                let flags = ["--edition=2024", "--crate-name=program", "-O", "-Clto=fat", &outputs];
                Job::new("rustc").args(flags).arg(&self.source)
            }
            _ => {
                let lines = self.text.lines().filter_map(|line| line.split_once("clang-flags:"));
                machine
                    .clang(&self.source, &ir)
                    .args(flags.split(' '))
                    .args(lines.flat_map(|(_, rest)| rest.split_whitespace()))
            }
        };
        job.run()?;
        Ok(ir)
    }

    /// Makes the executable, beside the assembly.
    pub fn link(&self, machine: &Machine, assembly: &Path) -> Result<PathBuf> {
        let executable = assembly.with_extension("");
        let other_half = [Path::new("-DBY_GCC"), "-w".as_ref(), "-O1".as_ref(), &self.source];
        machine
            .link(&[assembly], &executable)
            .args(self.text.contains("BY_GCC").then_some(other_half).into_iter().flatten())
            .args(self.name().ends_with(".cpp").then_some("-lstdc++"))
            .run()?;
        Ok(executable)
    }
}
