//! Builds the program that holds the cases, and talks to it.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::children::Child;

/// How to build and run a program for the target. Each command is a program and its first arguments.
pub struct Toolchain {
    pub compiler: Vec<String>,
    /// Empty to run the program directly.
    pub runner: Vec<String>,
    /// An existing folder for the files.
    pub folder: PathBuf,
}

const ASSEMBLY: &str = "cases.s";

pub fn case_name(index: usize) -> String {
    format!("isel_case_{index}")
}

fn command(words: &[String], last: &Path) -> Command {
    let mut words = words.iter().map(Path::new).chain([last]);
    let mut command = Command::new(words.next().unwrap_or(last));
    command.args(words);
    command
}

fn cant_run(command: &Command, error: io::Error) -> String {
    format!("can't run `{}`: {error}", command.get_program().display())
}

impl Toolchain {
    /// Gives the lines that the assembler refuses, counted from 0, each with what it says.
    pub(super) fn build(&self, lines: &[String], cases: usize) -> Result<Vec<(usize, String)>, String> {
        let declarations: String =
            (0..cases).map(|index| format!("void {}(void *);\n", case_name(index))).collect();
        let table: String = (0..cases).map(|index| format!("{},\n", case_name(index))).collect();
        let driver = format!(
            "{declarations}static void (*const cases[])(void *) = {{\n{table}0}};\n{}",
            include_str!("driver.c")
        );
        for (name, text) in [(ASSEMBLY, lines.join("\n") + "\n"), ("driver.c", driver)] {
            let path = self.folder.join(name);
            std::fs::write(&path, text)
                .map_err(|error| format!("can't write `{}`: {error}", path.display()))?;
        }
        let mut compiler = command(&self.compiler, &self.folder.join(ASSEMBLY));
        compiler.arg(self.folder.join("driver.c")).arg("-o").arg(self.folder.join("cases"));
        // A compiler that is killed leaves its own temporary files, so they go where they will be removed.
        compiler
            .env("TMPDIR", &self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let output = Child::spawn_group(&mut compiler)
            .and_then(Child::wait_with_output)
            .map_err(|error| cant_run(&compiler, error))?;
        if output.status.success() {
            return Ok(Vec::new());
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let located =
            errors.lines().filter(|line| line.to_lowercase().contains("error")).filter_map(|line| {
                let (number, message) = line.split_once(ASSEMBLY)?.1.strip_prefix(':')?.split_once(':')?;
                Some((number.parse::<usize>().ok()?.checked_sub(1)?, message.trim().to_string()))
            });
        let located: Vec<_> = located.collect();
        if located.is_empty() {
            return Err(format!("the test program doesn't build:\n{}", errors.trim_end()));
        }
        Ok(located)
    }

    pub(super) fn start(&self) -> Result<Process, String> {
        let mut program = command(&self.runner, &self.folder.join("cases"));
        let child = Child::spawn(program.stdin(Stdio::piped()).stdout(Stdio::piped()))
            .map_err(|error| cant_run(&program, error))?;
        let mut process = Process { child, address: 0 };
        let mut address = [0; 8];
        process
            .exchange(&[], &mut address)
            .map_err(|end| format!("the test program doesn't start: {end}"))?;
        process.address = u64::from_le_bytes(address).into();
        Ok(process)
    }
}

pub struct Process {
    child: Child,
    /// The address of the program's buffer.
    pub address: u128,
}

impl Process {
    /// The buffer after the case has run, or how the program ended.
    pub fn run(&mut self, case: usize, buffer: &[u8]) -> Result<Vec<u8>, String> {
        let request =
            [&(case as u32).to_le_bytes()[..], &(buffer.len() as u16).to_le_bytes(), buffer].concat();
        let mut after = vec![0; buffer.len()];
        self.exchange(&request, &mut after).map(|()| after)
    }

    fn exchange(&mut self, request: &[u8], reply: &mut [u8]) -> Result<(), String> {
        let pipes = self.child.process.stdin.as_mut().zip(self.child.process.stdout.as_mut());
        if pipes.is_some_and(|(input, output)| {
            input.write_all(request).and_then(|()| output.read_exact(reply)).is_ok()
        }) {
            return Ok(());
        }
        Err(self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
