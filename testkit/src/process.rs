//! Runs a command under caps on time, memory and file size.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;

/// A command to run. Unless told otherwise, it runs in an empty folder and has no input.
pub struct Job {
    words: Vec<OsString>,
    seconds: u32,
    memory_mib: u64,
    folder: Option<PathBuf>,
    stdin: Option<Vec<u8>>,
}

pub struct Finished {
    /// The exit status, or 128 plus a signal's number.
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>) -> Job {
        Job {
            words: vec![program.as_ref().into()],
            seconds: 300,
            memory_mib: 8192,
            folder: None,
            stdin: None,
        }
    }

    pub fn arg(self, word: impl AsRef<OsStr>) -> Job {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job {
        self.words.extend(words.into_iter().map(|word| word.as_ref().into()));
        self
    }

    pub fn seconds(self, seconds: u32) -> Job {
        Job { seconds, ..self }
    }

    pub fn memory_mib(self, memory_mib: u64) -> Job {
        Job { memory_mib, ..self }
    }

    pub fn folder(self, folder: &Path) -> Job {
        Job { folder: Some(folder.into()), ..self }
    }

    /// Feeds it these bytes through a pipe.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Job {
        Job { stdin: Some(bytes.into()), ..self }
    }

    /// The same command several times over, measured as one.
    pub fn repeated(self, times: u32) -> Job {
        let script = format!("for _ in $(seq {times}); do \"$@\" || exit; done");
        self.under(["sh", "-c", &script, "sh"])
    }

    /// The command as the last arguments of another.
    pub fn under<const N: usize>(mut self, words: [&str; N]) -> Job {
        self.words.splice(..0, words.map(OsString::from));
        self
    }

    /// Runs it to its end, whatever its exit status. A missing program or a time-out is an error.
    pub fn finish(&self) -> Result<Finished> {
        let scratch = tempfile::tempdir()?;
        let usage = scratch.path().join("usage");
        let mut command = Command::new("prlimit");
        command
            .args([format!("--data={}", self.memory_mib << 20), format!("--fsize={}", 1 << 30)])
            .args(["--core=0", "/usr/bin/time", "-f", "%U %S %M", "-o"])
            .arg(&usage)
            .args(["timeout", "--kill-after=5", &self.seconds.to_string()])
            .args(&self.words)
            .current_dir(self.folder.as_deref().unwrap_or(scratch.path()));
        let output = self.output_of(&mut command).context("can't start prlimit")?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let status = output.status.code().unwrap_or(-1);
        if status == TIMED_OUT {
            bail!("`{self}` did not end in {} s", self.seconds);
        }
        if status == NOT_FOUND {
            bail!("can't run `{self}`; scripts/test installs what the tests need\n{stderr}");
        }
        let usage = std::fs::read_to_string(usage)?;
        let figures: Vec<f64> = usage.lines().last().unwrap_or("").split(' ').flat_map(str::parse).collect();
        let [user, system, peak_kib] = figures[..] else { bail!("`{self}` was not measured: {usage}") };
        Ok(Finished {
            status,
            stdout: output.stdout,
            stderr,
            cpu_seconds: user + system,
            peak_mib: peak_kib / 1024.0,
        })
    }

    fn output_of(&self, command: &mut Command) -> std::io::Result<Output> {
        let Some(bytes) = &self.stdin else { return command.stdin(Stdio::null()).output() };
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut pipe = child.stdin.take().expect("it was asked for above");
        std::thread::scope(|scope| {
            // The command may end without reading all of its input, so a failed write is no error.
            scope.spawn(move || pipe.write_all(bytes).ok());
            child.wait_with_output()
        })
    }

    /// Runs it, and fails unless it exits with 0.
    pub fn run(&self) -> Result<Finished> {
        let finished = self.finish()?;
        if finished.status != 0 {
            let printed = format!("{}{}", finished.stderr, finished.text());
            let start: Vec<&str> = printed.lines().take(40).collect();
            bail!("`{self}` exited with {}\n{}", finished.status, start.join("\n"));
        }
        Ok(finished)
    }
}

impl std::fmt::Display for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.words.join(OsStr::new(" ")).display())
    }
}

impl Finished {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}
