//! Keeps a signal from leaving temporary files behind.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

/// What a signal removes before it ends the process. It waits for the lock.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// An interrupt takes effect only once the guard is dropped.
pub fn postpone() -> MutexGuard<'static, Vec<PathBuf>> {
    #[cfg(unix)]
    {
        static WATCHING: std::sync::Once = std::sync::Once::new();
        // If they can't be caught, signals do what they always do.
        WATCHING.call_once(|| drop(watch()));
    }
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder that an interrupt removes too.
pub fn scratch_folder() -> io::Result<TempDir> {
    let mut folders = postpone();
    tempfile::tempdir().inspect(|folder| folders.push(folder.path().into()))
}

#[cfg(unix)]
fn watch() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    std::thread::Builder::new().spawn(move || {
        // Once its signal is caught, a write past the limit on a file's size fails like any other.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let folders = postpone();
            folders.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
            drop(signal_hook::low_level::emulate_default_handler(signal));
        }
    })?;
    Ok(())
}
