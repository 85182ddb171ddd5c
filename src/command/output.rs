//! Writes a result whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::report::{Failure, Outcome};

pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        // The reader has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| Failure::input(format!("can't write the output: {error}"))),
    }
}

/// No path, or `-`, is standard output.
pub fn write(path: Option<&Path>, bytes: impl AsRef<[u8]>) -> Outcome {
    match path.filter(|path| *path != Path::new("-")) {
        None => print(bytes),
        Some(path) => replace(path, bytes.as_ref())
            .map_err(|error| Failure::input(format!("can't write `{}`: {error}", path.display()))),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe can't be replaced.
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let mut file =
        tempfile::Builder::new().prefix(".isel-").make_in(folder, |path| File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}
