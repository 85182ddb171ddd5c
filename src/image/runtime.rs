//! The runtime library, whose files are a part of this program.

use std::path::PathBuf;
use std::{fs, io};

use dag_core::description::Description;
use tempfile::TempDir;

/// Each with its path under `runtime/`.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/runtime.rs"));
/// What debugging information calls the temporary folder, so that a build can be repeated.
const FOLDER_NAME: &str = "isel-runtime";

pub const FLAGS: [&str; 4] = ["-Os", "-ffreestanding", "-fno-builtin", "-w"];

/// The files, written out for clang.
pub struct Runtime {
    folder: TempDir,
}

impl Runtime {
    pub fn unpack(folder: TempDir) -> io::Result<Runtime> {
        fs::create_dir(folder.path().join("include"))?;
        FILES.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Ok(Runtime { folder })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// The flags with which clang finds the library's headers, and no others but its own.
    pub fn header_flags(&self) -> Vec<std::ffi::OsString> {
        let renaming = format!("-ffile-prefix-map={}={FOLDER_NAME}", self.folder.path().display());
        vec!["-nostdlibinc".into(), "-idirafter".into(), self.path("include").into(), renaming.into()]
    }
}

/// The routines that the library defines under a target's own names: each usual name, with that one.
fn renamed(description: &Description) -> impl Iterator<Item = &(String, String)> {
    let names = &description.runtime_names;
    let is_single = |own: &String| names.iter().filter(|(_, other)| other == own).count() == 1;
    names.iter().filter(move |(_, own)| is_single(own) && file_with(own).is_none())
}

/// The flags with which clang gives them those names.
pub fn renaming_flags(description: &Description) -> impl Iterator<Item = std::ffi::OsString> {
    renamed(description).map(|(usual, own)| format!("-D{usual}={own}").into())
}

/// The file that defines a symbol.
pub fn provider(description: &Description, symbol: &str) -> Option<&'static str> {
    file_with(renamed(description).find(|(_, own)| own == symbol).map_or(symbol, |(usual, _)| usual))
}

fn file_with(symbol: &str) -> Option<&'static str> {
    let provides = |text: &str| {
        let lists = text.lines().filter_map(|line| line.strip_prefix("// Provides:"));
        lists.flat_map(str::split_whitespace).any(|name| name == symbol)
    };
    FILES.iter().find(|(_, text)| provides(text)).map(|&(name, _)| name)
}
