//! Writes a result whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::interrupt;
use crate::report::{Failure, Outcome};

/// These name files that are open already, perhaps with earlier output in them.
const DESCRIPTORS: [&str; 3] = ["/dev/stderr", "/dev/fd", "/proc"];

pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    print_with(|out| out.write_all(bytes.as_ref()))
}

/// For output that is too large to be put together first.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    stream(io::BufWriter::new(io::stdout().lock()), write)
        .map_err(|error| Failure::input(format!("can't write the output: {error}")))
}

/// No path, or `-`, is standard output.
pub fn write(path: Option<&Path>, bytes: impl AsRef<[u8]>) -> Outcome {
    write_as(path, bytes.as_ref(), false)
}

/// Whoever can read an executable can also run it.
pub fn write_as(path: Option<&Path>, bytes: &[u8], is_executable: bool) -> Outcome {
    let Some(path) = path.filter(|&path| path != "-" && path != "/dev/stdout") else { return print(bytes) };
    let written = match is_stream(path) {
        true => {
            File::options().append(true).open(path).and_then(|file| stream(file, |out| out.write_all(bytes)))
        }
        false => replace(path, bytes, is_executable),
    };
    written.map_err(|error| Failure::input(format!("can't write `{}`: {error}", path.display())))
}

/// Refuses to write an object to a terminal, which would obey some of its bytes.
pub fn spare_terminal(path: Option<&Path>) -> Outcome {
    match path.is_none_or(|path| path == "-" || path == "/dev/stdout") && io::stdout().is_terminal() {
        true => Err(Failure::usage("an object can't be shown on a terminal", "name a file for it with `-o`")),
        false => Ok(()),
    }
}

fn is_stream(path: &Path) -> bool {
    DESCRIPTORS.iter().any(|start| path.starts_with(start))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// The one name of the file that [`write`] would replace or make, unless it would write to a stream.
pub fn replaced_file(path: &Path) -> Option<PathBuf> {
    if path == "-" || path == "/dev/stdout" || is_stream(path) {
        return None;
    }
    match fs::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let path = through_links(std::path::absolute(path).ok()?);
            Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
        }
        found => found.ok(),
    }
}

fn stream(mut to: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    match write(&mut to).and_then(|()| to.flush()) {
        // The reader has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn replace(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    let permissions = match fs::metadata(path) {
        Ok(metadata) if metadata.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Ok(metadata) => Some(metadata.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = through_links(std::path::absolute(path)?);
    let folder = path.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| io::Error::other("its folder doesn't exist"))?;
    let _until_done = interrupt::postpone();
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let mut file =
        tempfile::Builder::new().prefix(".isel-").make_in(folder, |path| File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    #[cfg(unix)]
    if is_executable {
        use std::os::unix::fs::PermissionsExt;
        let mode = file.as_file().metadata()?.permissions().mode();
        file.as_file().set_permissions(fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    file.persist(path)?;
    Ok(())
}

/// The file that a chain of links leads to, which needn't exist yet. The chain must have no cycle.
fn through_links(mut path: PathBuf) -> PathBuf {
    while let Ok(next) = fs::read_link(&path) {
        path.set_file_name(next);
    }
    path
}
