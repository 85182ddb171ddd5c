//! Starts other programs, and keeps a list of them so that a command that is interrupted can end them.

use std::io;
use std::process::{self, Command, ExitStatus, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What has to be ended so that nothing of a child is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Running {
    Process(u32),
    /// A process group, by its leader.
    Group(u32),
}

static RUNNING: Mutex<Vec<Running>> = Mutex::new(Vec::new());

/// While the guard is held, no child starts, and no thread gets past waiting for one.
pub fn running() -> MutexGuard<'static, Vec<Running>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes a child off the list when it is dropped.
#[derive(Debug)]
struct Entry(Running);

impl Drop for Entry {
    fn drop(&mut self) {
        running().retain(|&other| other != self.0);
    }
}

#[derive(Debug)]
pub struct Child {
    pub process: process::Child,
    entry: Option<Entry>,
}

impl Child {
    /// It stays in our process group, so it can ask for a password at the terminal.
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        Child::listed(command, Running::Process)
    }

    /// It gets a process group of its own, so that the programs that it starts can be ended with it.
    pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Child::listed(command, Running::Group)
    }

    fn listed(command: &mut Command, kind: fn(u32) -> Running) -> io::Result<Child> {
        let mut list = running();
        let process = command.spawn()?;
        let entry = kind(process.id());
        list.push(entry);
        Ok(Child { process, entry: Some(Entry(entry)) })
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.process.wait();
        self.entry = None;
        status
    }

    /// Ends it, with its process group if it has one. The status is its own if it had already ended.
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        #[cfg(unix)]
        if let Some(Entry(Running::Group(id))) = self.entry
            && let Some(leader) = rustix::process::Pid::from_raw(id.cast_signed())
        {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
        let _ = self.process.kill();
        self.wait()
    }

    pub fn wait_with_output(self) -> io::Result<Output> {
        self.process.wait_with_output()
    }
}
