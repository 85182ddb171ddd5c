//! Keeps a signal from leaving temporary files or running programs behind.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

/// What a signal removes before it ends the process. It waits for the lock.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on, a signal that ends the command ends the programs that it has started too.
pub fn watch() {
    #[cfg(unix)]
    {
        static WATCHING: std::sync::Once = std::sync::Once::new();
        // If they can't be caught, signals do what they always do.
        WATCHING.call_once(|| drop(unix::watch()));
    }
}

/// An interrupt takes effect only once the guard is dropped.
pub fn postpone() -> MutexGuard<'static, Vec<PathBuf>> {
    watch();
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder that an interrupt removes too.
pub fn scratch_folder() -> io::Result<TempDir> {
    let mut folders = postpone();
    tempfile::tempdir().inspect(|folder| folders.push(folder.path().into()))
}

#[cfg(unix)]
mod unix {
    use std::ffi::c_int;
    use std::{fs, io};

    use isel_verify::children::{self, Running};
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    /// A file that is being made just as its folder is removed gets in the way once.
    const REMOVAL_ATTEMPTS: usize = 5;

    pub fn watch() -> io::Result<()> {
        let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = signal_hook::iterator::Signals::new(fatal.chain([SIGXFSZ]))?;
        std::thread::Builder::new().spawn(move || {
            // Once its signal is caught, a write past the limit on a file's size fails like any other.
            signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(clean_up_and_end);
        })?;
        Ok(())
    }

    /// Both locks are held to the end, so no other thread reports the death of a child as a failure.
    fn clean_up_and_end(signal: c_int) {
        let (folders, children) = (super::postpone(), children::running());
        for &child in children.iter() {
            let pid = |id: u32| Pid::from_raw(id.cast_signed());
            // It may have ended by itself.
            let _ = match child {
                Running::Process(id) => pid(id).map(|pid| kill_process(pid, Signal::KILL)),
                Running::Group(id) => pid(id).map(|pid| kill_process_group(pid, Signal::KILL)),
            };
        }
        for folder in folders.iter() {
            let _ = (0..REMOVAL_ATTEMPTS).any(|_| fs::remove_dir_all(folder).is_ok());
        }
        drop(signal_hook::low_level::emulate_default_handler(signal));
    }

    /// Under `nohup`, and in a script's background job, some signals are ignored and have to stay so.
    #[expect(
        unsafe_code,
        reason = "neither std nor signal-hook can read a signal's action without changing it"
    )]
    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills in the old one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}
