//! A z3 that stays running between scripts, since starting one takes longer than most proofs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::children::Child;

const END: &str = "end of the answer";
/// Nothing that z3 is asked has a longer line for an answer.
const LINE_BYTES: u64 = 4096;

/// Its pipes are served by threads of their own, so that no wait for the solver is without a limit.
#[derive(Debug)]
pub struct Session {
    child: Child,
    scripts: Sender<String>,
    lines: Receiver<String>,
}

/// How the output for a script came to its end.
pub enum Ending {
    /// The solver is ready for another script.
    Complete(Session),
    Exited(ExitStatus),
    Silent,
    TooLong,
}

impl Session {
    pub fn start(program: &Path) -> io::Result<Session> {
        let mut command = Command::new(program);
        command.args(["-in", "-smt2"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = Child::spawn_group(&mut command)?;
        let pipes = child.process.stdin.take().zip(child.process.stdout.take());
        let ((scripts, to_write), (read, lines)) = (mpsc::channel::<String>(), mpsc::sync_channel(64));
        let session = Session { child, scripts, lines };
        let (mut input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        // A solver that stops reading has ended or hangs, which its output shows.
        thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|script| input.write_all(script.as_bytes())))?;
        thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            let next_line = || {
                let mut line = Vec::new();
                let length = output.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).ok()?;
                (length > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
            };
            std::iter::from_fn(next_line).try_for_each(|line| read.send(line))
        })?;
        Ok(session)
    }

    /// Runs a script, and gives the lines that the solver prints, of which there may be `most`. It has `patience` for
    /// each. Unless the output is complete, the solver is ended.
    pub fn run(mut self, script: &str, most: usize, patience: Duration) -> (Vec<String>, Ending) {
        let _ = self.scripts.send(format!("{script}\n(reset)\n(echo \"{END}\")\n"));
        let mut printed = Vec::new();
        let ending = loop {
            match self.lines.recv_timeout(patience) {
                Ok(line) if line.trim_matches('"') == END => break Ending::Complete(self),
                Ok(_) if printed.len() == most => break Ending::TooLong,
                Ok(line) => printed.push(line),
                Err(RecvTimeoutError::Timeout) => break Ending::Silent,
                Err(RecvTimeoutError::Disconnected) => {
                    break self.child.end().map_or(Ending::Silent, Ending::Exited);
                }
            }
        };
        (printed, ending)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.end();
    }
}
