//! Input as people bring it, and output under bad conditions, through the command and under caps.

mod foreign;
mod limits;
mod names;
mod output;
mod overwriting;
mod signals;
mod size;
mod solver;
mod standard_input;
mod versions;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use testkit::{Isel, Job};

const ISEL: Isel = testkit::isel!();
const GCD: &str = include_str!("../../examples/gcd.ll");
const TOY: &str = include_str!("../ui/toy.isel");
const KERNEL: &str = "target triple = \"r600\"
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {\nstore i8 7, ptr addrspace(1) %out\nret void\n}";

/// A folder in which commands run.
struct Scratch(TempDir);

impl Scratch {
    fn with(name: &str, content: impl AsRef<[u8]>) -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        scratch.write(name, content);
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn listing(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A line for the shell, in which `isel` is the command under test.
    fn shell(&self, line: &str) -> Job {
        ISEL.shell(line).folder(self.0.path()).seconds(60).memory_mib(1024)
    }

    #[track_caller]
    fn prints(&self, line: &str) -> String {
        self.shell(line).run().unwrap().text()
    }

    /// The line ends as for bad input, and says each of `parts`.
    #[track_caller]
    fn refuses(&self, line: &str, parts: &[&str]) {
        let finished = self.shell(line).finish().unwrap();
        assert_eq!(finished.status, 1, "`{line}`: {:.2000}", finished.stderr);
        for part in parts {
            assert!(finished.stderr.contains(part), "`{line}`: no `{part}` in:\n{:.2000}", finished.stderr);
        }
    }
}

#[track_caller]
fn refused(target: &str, ir: &str, parts: &[&str]) {
    Scratch::with("in.ll", ir).refuses(&format!("isel compile -t {target} in.ll"), parts);
}
