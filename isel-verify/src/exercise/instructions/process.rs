//! Builds the program that holds the routines, and talks to it. `driver.c` is the other end.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::case::{DATA_BYTES, Memory, Placement};
use super::session::{Job, Replies, Session};
use crate::children::Child;
use crate::exercise::toolchain::{Toolchain, does_not_build};

/// A line of assembly that the assembler refuses, counted from 0, and the whole complaint.
pub struct Refusal {
    pub line: usize,
    pub reason: String,
}

/// Makes the object `NAME.o`, or finds lines that the assembler refuses.
pub fn assemble(
    toolchain: &Toolchain,
    name: &str,
    lines: &[String],
) -> Result<Result<PathBuf, Vec<Refusal>>, String> {
    let source = toolchain.write(&format!("{name}.s"), &(lines.join("\n") + "\n"))?;
    let messages = match toolchain.build(&[&source], &["-c"], &format!("{name}.o"))? {
        Ok(object) => return Ok(Ok(object)),
        Err(messages) => messages,
    };
    let locate = |message: &str| {
        let (number, message) = message.split_once(&format!("{name}.s:"))?.1.split_once(':')?;
        let line = number.parse::<usize>().ok()?.checked_sub(1)?;
        let reason = format!("the assembler refuses `{}`: {}", lines.get(line)?, message.trim());
        Some(Refusal { line, reason })
    };
    let errors = messages.lines().filter(|message| message.to_lowercase().contains("error"));
    let refusals: Vec<_> = errors.filter_map(locate).collect();
    if refusals.is_empty() { Err(does_not_build(messages)) } else { Ok(Err(refusals)) }
}

/// The compiled `driver.c`.
pub struct Driver<'t> {
    pub toolchain: &'t Toolchain,
    object: PathBuf,
}

impl<'t> Driver<'t> {
    pub fn new(toolchain: &'t Toolchain) -> Result<Self, String> {
        let object = toolchain.compile_c("driver", include_str!("driver.c"))?.map_err(does_not_build)?;
        Ok(Driver { toolchain, object })
    }

    /// Links it with the assembly of some routines.
    pub fn link(&self, name: &str, lines: &[String]) -> Result<PathBuf, String> {
        let routines =
            assemble(self.toolchain, name, lines)?.map_err(|mut refusals| refusals.swap_remove(0).reason)?;
        self.toolchain.build(&[&self.object, &routines], &["-pthread"], name)?.map_err(does_not_build)
    }
}

#[derive(Clone, Copy)]
enum Request {
    Run,
    FindLanding,
    Contend,
}

/// A running driver. An error from one of its requests says how it ended.
pub struct Process {
    child: Child,
    pub memory: Memory,
}

impl Process {
    pub fn start(toolchain: &Toolchain, executable: &Path) -> Result<Process, String> {
        let mut process = Process { child: toolchain.start(executable)?, memory: Memory::LIKELY };
        let mut number =
            || process.ask_number(&[]).map_err(|end| format!("the test program doesn't start ({end})"));
        let memory = Memory { slots: number()?, page: number()?, page_bytes: number()?, landing: 0 };
        process.memory = memory;
        Ok(process)
    }

    /// Runs the routine against another thread. `contend` in the driver takes the numbers, and gives the answer.
    pub fn contend(&mut self, routine: usize, image: &[u8], numbers: [usize; 7]) -> Result<u128, String> {
        let request = self.request(Request::Contend, routine, image, Placement::Middle);
        self.ask_number(&[request, encode(&numbers)].concat())
    }

    fn request(&self, request: Request, routine: usize, image: &[u8], placement: Placement) -> Vec<u8> {
        let slots = image.len().saturating_sub(DATA_BYTES);
        let header = [request as usize, routine, slots, self.memory.offset_in_page(placement)];
        [&encode(&header), image].concat()
    }

    fn ask_number(&mut self, request: &[u8]) -> Result<u128, String> {
        let mut bytes = [0; 8];
        self.exchange(request, &mut bytes).map(|()| u64::from_le_bytes(bytes).into())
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

impl Session for Process {
    fn memory(&mut self, routine: usize, _: usize) -> Result<Memory, String> {
        let landing =
            self.ask_number(&self.request(Request::FindLanding, routine, &[], Placement::Middle))?;
        Ok(Memory { landing, ..self.memory })
    }

    fn run_all(&mut self, jobs: &[Job]) -> Replies {
        let mut images = Vec::new();
        let outcome = jobs.iter().try_for_each(|job| {
            let (request, mut after) =
                (self.request(Request::Run, job.routine, job.image, job.placement), job.image.to_vec());
            self.exchange(&request, &mut after).map(|()| images.push(after))
        });
        Replies { images, end: outcome.err() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}

fn encode(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
}
