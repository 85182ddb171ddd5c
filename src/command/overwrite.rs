//! Keeps an output from replacing a file that the command reads, under any of its names.

use std::fs;
use std::path::{Path, PathBuf};

use isel::Target;
use same_file::Handle;

use crate::report::{Failure, Outcome};

/// For a command that reads one input with a target.
pub fn spare_module_and_target(output: Option<&Path>, module: &Path, target: &Target) -> Outcome {
    let description = isel::__private::source_files(target).iter().map(PathBuf::as_path);
    spare(output.unwrap_or(Path::new("-")), description.chain([module]))
}

/// `-` is standard output or standard input.
pub fn spare<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Outcome {
    let Some(written) = regular_file(output, Handle::stdout) else { return Ok(()) };
    let is_written = |input: &&Path| regular_file(input, Handle::stdin).is_some_and(|read| read == written);
    let Some(input) = inputs.into_iter().find(is_written) else { return Ok(()) };
    let name = |path: &Path, stream: &str| {
        if path == "-" { stream.to_owned() } else { format!("`{}`", path.display()) }
    };
    let (output, input) = (name(output, "standard output"), name(input, "standard input"));
    Err(Failure::input(format!(
        "can't write {output}: it is the same file as {input}, which this command reads; choose another output"
    )))
}

/// A terminal or a pipe holds nothing to lose, and opening a pipe would wait for its other end.
fn regular_file(path: &Path, stream: fn() -> std::io::Result<Handle>) -> Option<Handle> {
    if path == "-" {
        return stream().ok().filter(|handle| handle.as_file().metadata().is_ok_and(|it| it.is_file()));
    }
    fs::metadata(path).ok().filter(fs::Metadata::is_file).and_then(|_| Handle::from_path(path).ok())
}
