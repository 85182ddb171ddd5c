//! Objects: the assembler, the disassembler, and compiling straight to ELF.

mod assembler;
mod compiled;
mod disassembler;
mod elf;
mod encodings;
mod errors;
mod recipes;
mod round_trip;
mod toolchain;

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use isel::{Options, Target};
use tempfile::TempDir;
use testkit::{Isel, Job, MACHINES, Machine, PORTS};

const ISEL: Isel = testkit::isel!();

fn machine(name: &str) -> &'static Machine {
    Machine::named(name)
}

/// Each description is loaded once for all the tests.
fn target(machine: &Machine) -> &'static Target {
    const COUNT: usize = MACHINES.len() + PORTS.len();
    static LOADED: [OnceLock<Target>; COUNT] = [const { OnceLock::new() }; COUNT];
    let index = MACHINES.iter().chain(PORTS).position(|it| it == machine).unwrap();
    LOADED[index].get_or_init(|| match machine.is_built_in() {
        true => Target::named(machine.target_name()).unwrap(),
        false => Target::load(machine.target()).unwrap(),
    })
}

#[track_caller]
fn assemble(target: &Target, text: &str) -> Vec<u8> {
    match isel::assemble(text, target, &Options::default()) {
        Ok(object) => object,
        Err(errors) => panic!("{}: {errors}", target.name()),
    }
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("no `{part}` in its place:\n{text:.4000}")
        };
        rest = after;
    }
}

/// A folder in which commands run.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    fn with(name: &str, content: impl AsRef<[u8]>) -> Scratch {
        let scratch = Scratch::new();
        scratch.write(name, content);
        scratch
    }

    /// It holds `tiny.isel`, as `isel new` writes it.
    fn with_template() -> Scratch {
        let scratch = Scratch::new();
        scratch.prints("isel new tiny");
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// A line for the shell, in which `isel` is the command under test.
    fn shell(&self, line: &str) -> Job {
        ISEL.shell(line).folder(self.0.path()).memory_mib(1024)
    }

    #[track_caller]
    fn prints(&self, line: &str) -> String {
        self.shell(line).run().unwrap().text()
    }

    /// The line ends as for bad input, and says each of `parts`, in order.
    #[track_caller]
    fn refuses(&self, line: &str, parts: &[&str]) -> testkit::Finished {
        let finished = self.shell(line).finish().unwrap();
        assert_eq!(finished.status, 1, "`{line}`: {:.2000}", finished.stderr);
        assert_in_order(&finished.stderr, parts);
        finished
    }
}
