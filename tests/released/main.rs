//! What releases have offered. Later releases must pass all of this unedited: add to it, and never change it.
//!
//! So it uses only the public library, the command, and the files in this folder.

mod builder;
mod command;
mod graphs;
mod language;
mod library;
mod objects;
mod toolchain;

use std::path::Path;
use std::process::{Command, Output};

/// The files as they were released.
fn language_1() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/language-1"))
}

/// Runs a line of shell in `folder`, where `$isel` is the command and `$files` is [`language_1`].
fn shell(line: &str, folder: &Path) -> Output {
    let mut shell = Command::new("sh");
    shell.env("isel", env!("CARGO_BIN_EXE_isel")).env("files", language_1());
    shell.args(["-ec", &line.replace("$isel", "\"$isel\"").replace("$files", "\"$files\"")]);
    shell.current_dir(folder).output().unwrap()
}

#[track_caller]
fn printed(line: &str, folder: &Path) -> String {
    let output = shell(line, folder);
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
