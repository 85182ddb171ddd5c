//! A core with no operating system: its images are built from the description, and run by the owner's emulator.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use assembly::Isa;
use assembly::hardware::{Hardware, Startup};
use objects::link::{Format, Image, Linker};
use simulate::{Console, Program, Simulator, Stop};

use super::programs::Compiler;
use crate::children::Child;

/// No image of a test needs nearly so many instructions, or prints nearly so much.
const MOST_STEPS: u64 = 50_000_000;
const MOST_OUTPUT_BYTES: u64 = 1 << 24;
/// So much of what an emulator complains of is quoted.
const MOST_COMPLAINT_BYTES: u64 = 400;

pub struct Core<'c> {
    pub isa: &'c Isa<'c>,
    pub hardware: &'c Hardware,
    pub compiler: Compiler<'c>,
    /// A program and its first arguments, which the image's path follows. If it is empty, the simulator runs the image.
    pub runner: Vec<String>,
    pub format: Format,
    /// The file that each image is written to.
    pub image_path: &'c Path,
    /// How long one image may take.
    pub time_limit: Duration,
}

/// The lines that an image printed, and how it ended.
pub struct Transcript {
    pub lines: Vec<String>,
    pub end: String,
}

impl<'c> Core<'c> {
    fn features(&self) -> u128 {
        dag_core::Mode::new(self.isa.description, false, true).features
    }

    pub(super) fn assemble(&self, text: &str) -> Result<Vec<u8>, String> {
        objects::assemble(self.isa, self.features(), text).map_err(|errors| {
            format!(
                "the assembler refuses `{}`: {}",
                assembly::excerpt(errors[0].span.of(text)),
                errors[0].message
            )
        })
    }

    pub(super) fn linker(&self, kept: &[String]) -> Result<Linker<'c>, String> {
        Linker::new(self.isa, self.hardware, Startup::ENTRY, kept).map_err(|error| error.to_string())
    }

    /// An emulator needn't end by itself: it is stopped once its lines are complete.
    pub(super) fn run(
        &self,
        image: &Image,
        is_complete: &dyn Fn(&[String]) -> bool,
    ) -> Result<Transcript, String> {
        let [program, arguments @ ..] = &self.runner[..] else { return Ok(self.simulate(image)?.0) };
        write_executable(self.image_path, &image.write(self.format)?)
            .map_err(|error| format!("can't write `{}`: {error}", self.image_path.display()))?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .arg(self.image_path)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child =
            Child::spawn_group(&mut command).map_err(|error| format!("can't run `{program}`: {error}"))?;
        let (output, errors) =
            child.process.stdout.take().zip(child.process.stderr.take()).expect("they are piped");
        let ((sender, receiver), (complain, complaints)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            lines(output.take(MOST_OUTPUT_BYTES)).try_for_each(|line| sender.send(line))
        });
        std::thread::spawn(move || {
            let mut errors = errors;
            _ = complain.send(Vec::from_iter(lines(errors.by_ref().take(MOST_COMPLAINT_BYTES))).join("; "));
            io::copy(&mut errors, &mut io::sink())
        });
        let (start, mut lines) = (Instant::now(), Vec::new());
        let is_late = loop {
            match receiver.recv_timeout(self.time_limit.saturating_sub(start.elapsed())) {
                Ok(line) => lines.push(line),
                Err(why) => break why == RecvTimeoutError::Timeout,
            }
            if is_complete(&lines) {
                break false;
            }
        };
        let status = child.end().map_or_else(|error| error.to_string(), |status| status.to_string());
        let end = if is_late { format!("no answer in {} s", self.time_limit.as_secs()) } else { status };
        let said = complaints.recv_timeout(Duration::from_secs(1)).ok().filter(|said| !said.is_empty());
        Ok(Transcript { lines, end: said.map_or(end.clone(), |said| format!("{end}, saying {said:?}")) })
    }

    /// It also gives the names of the instructions that ran.
    pub(super) fn simulate(&self, image: &Image) -> Result<(Transcript, Vec<String>), String> {
        let (elf, mut printed) = (image.write(Format::Elf)?, Vec::new());
        let program = Program::read(self.isa, &elf)?;
        let console = Console {
            input: Box::new(io::empty()),
            output: Box::new(&mut printed),
            errors: Box::new(io::sink()),
        };
        let mut simulator = Simulator::new(self.isa, self.hardware, self.features(), &program, console)?;
        let end = match simulator.run(MOST_STEPS) {
            Ok(()) => format!("no end after {MOST_STEPS} instructions"),
            Err(Stop::Exited(status)) => format!("exit status: {status}"),
            Err(Stop::Console(error)) => error.to_string(),
            Err(Stop::Fault(_, reason)) => format!("{reason}, {}", simulator.whereabouts().join(", ")),
        };
        let used = simulator.instructions_run().iter().map(|name| format!("`{name}`")).collect();
        drop(simulator);
        Ok((Transcript { lines: lines(&printed[..]).collect(), end }, used))
    }
}

/// The lines that aren't blank, without the carriage returns of a serial port.
fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let raw = BufReader::new(stream).split(b'\n').map_while(Result::ok);
    raw.map(|line| String::from_utf8_lossy(&line).trim().to_owned()).filter(|line| !line.is_empty())
}

fn write_executable(path: &Path, bytes: &[u8]) -> io::Result<()> {
    std::fs::write(path, bytes)?;
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
