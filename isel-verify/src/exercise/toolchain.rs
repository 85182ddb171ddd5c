//! Runs the target's C compiler, and the programs that it builds.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::children::Child;

/// What every C file of the tests starts with.
const PRELUDE: &str = include_str!("prelude.h");

/// How to build and run a program for the target. Each command is a program and its first arguments.
pub struct Toolchain {
    /// Without one, only the encodings are tested.
    pub compiler: Vec<String>,
    /// Without one, the C compiler assembles.
    pub assembler: Vec<String>,
    /// Turns C for the target into LLVM IR. It may be empty.
    pub clang: Vec<String>,
    /// Empty to run the program directly.
    pub runner: Vec<String>,
    /// An existing folder for the files.
    pub folder: PathBuf,
}

/// The file that the compiler made, or what it said instead.
pub type Built = Result<PathBuf, String>;

impl Toolchain {
    pub(super) fn write(&self, name: &str, text: &str) -> Result<PathBuf, String> {
        let path = self.folder.join(name);
        std::fs::write(&path, text).map_err(|error| format!("can't write `{}`: {error}", path.display()))?;
        Ok(path)
    }

    /// Makes the file `output`. The outer error means that the compiler couldn't be started.
    pub(super) fn build(&self, inputs: &[&Path], flags: &[&str], output: &str) -> Result<Built, String> {
        self.build_with(&self.compiler, inputs, flags, output)
    }

    pub(super) fn assemble(&self, source: &Path, output: &str) -> Result<Built, String> {
        match self.assembler.is_empty() {
            true => self.build(&[source], &["-c"], output),
            false => self.build_with(&self.assembler, &[source], &[], output),
        }
    }

    fn build_with(
        &self,
        tool: &[String],
        inputs: &[&Path],
        flags: &[&str],
        output: &str,
    ) -> Result<Built, String> {
        let output = self.folder.join(output);
        let mut compiler = command(tool.iter().map(OsStr::new));
        // A compiler that is killed leaves its own temporary files, so they go where they will be removed.
        compiler.args(inputs).args(flags).arg("-o").arg(&output).env("TMPDIR", &self.folder);
        compiler.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let finished = Child::spawn_group(&mut compiler)
            .and_then(Child::wait_with_output)
            .map_err(|error| cant_run(&compiler, error))?;
        if finished.status.success() {
            return Ok(Ok(output));
        }
        let folder = format!("{}{}", self.folder.display(), std::path::MAIN_SEPARATOR);
        Ok(Err(String::from_utf8_lossy(&finished.stderr).trim_end().replace(&folder, "")))
    }

    /// Compiles C text to an object that suits any kind of link. Clang may know an extension that the C compiler lacks.
    pub(super) fn compile_c(&self, name: &str, text: &str) -> Result<Built, String> {
        let built = self.compile_with(&self.compiler, name, text)?;
        if built.is_ok() || self.clang.is_empty() {
            return Ok(built);
        }
        Ok(self.compile_by_clang(name, text)?.or(built))
    }

    pub(super) fn compile_by_clang(&self, name: &str, text: &str) -> Result<Built, String> {
        self.compile_with(&self.clang, name, text)
    }

    fn compile_with(&self, tool: &[String], name: &str, text: &str) -> Result<Built, String> {
        let source = self.write(&format!("{name}.c"), &format!("{PRELUDE}\n{text}"))?;
        let flags = ["-c", "-O2", "-fPIC", "-w", "-pthread", "-funwind-tables"];
        self.build_with(tool, &[&source], &flags, &format!("{name}.o"))
    }

    /// The LLVM IR for C text, if there is a clang to make it.
    pub(super) fn translate_c(&self, name: &str, text: &str) -> Result<Option<String>, String> {
        if self.clang.is_empty() {
            return Ok(None);
        }
        let source = self.write(&format!("{name}.c"), text)?;
        let flags = ["-S", "-emit-llvm", "-O1", "-fPIC", "-w"];
        let ir = self
            .build_with(&self.clang, &[&source], &flags, &format!("{name}.ll"))?
            .map_err(does_not_build)?;
        std::fs::read_to_string(ir).map(Some).map_err(|error| format!("can't read what clang wrote: {error}"))
    }

    /// Starts a program with a pipe for each of its three streams.
    pub(super) fn start(&self, executable: &Path) -> Result<Child, String> {
        let mut program = command(self.runner.iter().map(OsStr::new).chain([executable.as_os_str()]));
        program.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Child::spawn(&mut program).map_err(|error| cant_run(&program, error))
    }

    pub(super) fn run(&self, executable: &Path) -> Result<Output, String> {
        let finished = self.start(executable)?.wait_with_output();
        finished.map_err(|error| format!("can't read what the test program prints: {error}"))
    }
}

/// The error for a file that ought to build whatever the description says.
pub fn does_not_build(messages: String) -> String {
    format!("the test program doesn't build:\n{messages}")
}

fn command<'a>(mut words: impl Iterator<Item = &'a OsStr>) -> Command {
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn cant_run(command: &Command, error: io::Error) -> String {
    format!("can't run `{}`: {error}", command.get_program().display())
}
