//! A z3 that stays running between scripts, since starting one takes longer than most proofs.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use crate::children::Child;

const END: &str = "end of the answer";

#[derive(Debug)]
pub struct Session(Child);

impl Session {
    pub fn start(program: &Path) -> io::Result<Session> {
        let mut command = Command::new(program);
        command.args(["-in", "-smt2"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Child::spawn_group(&mut command).map(Session)
    }

    /// Runs a script, and returns what z3 prints. The session comes back too, unless z3 has ended, as it does when it
    /// runs out of memory.
    pub fn run(mut self, script: &str) -> (String, Option<Session>) {
        let (Some(input), Some(output)) = (&mut self.0.process.stdin, &mut self.0.process.stdout) else {
            return (String::new(), None);
        };
        let mut printed = String::new();
        let is_complete = thread::scope(|scope| {
            // A solver that stops reading has given up, which its output shows.
            scope.spawn(|| input.write_all(format!("{script}\n(reset)\n(echo \"{END}\")\n").as_bytes()));
            let mut lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.any(|line| {
                printed.extend([&line, "\n"]);
                line.contains(END)
            })
        });
        (printed, is_complete.then_some(self))
    }

    /// The first line that it prints for a short script, after which its input ends.
    pub fn finish(mut self, script: &str) -> Option<String> {
        self.0.process.stdin.take()?.write_all(script.as_bytes()).ok()?;
        BufReader::new(self.0.process.stdout.take()?).lines().next()?.ok()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.0.process.kill();
        let _ = self.0.wait();
    }
}
