//! Where a description is found, and which files cargo has to watch for it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use isel_dsl::Sources;

pub fn manifest_folder() -> PathBuf {
    env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into()
}

/// The folder of the `Cargo.toml` that `path` is relative to, for a macro that is called from the file `caller`.
///
/// trybuild compiles each case where it lies, but as part of a package that it generates elsewhere. So a file that
/// isn't in the package being built is looked for in the one that holds the caller.
pub fn package_folder(path: &str, caller: Option<PathBuf>) -> PathBuf {
    let built = manifest_folder();
    let is_generated = |caller: &PathBuf| env::var_os("OUT_DIR").is_some_and(|out| caller.starts_with(out));
    let caller = caller.and_then(|caller| std::path::absolute(caller).ok());
    let foreign =
        caller.filter(|it| !it.starts_with(&built) && !is_generated(it) && !built.join(path).exists());
    let holds_manifest = |folder: &&Path| folder.join("Cargo.toml").is_file();
    foreign.and_then(|caller| caller.ancestors().find(holds_manifest).map(Path::to_owned)).unwrap_or(built)
}

/// The files whose change must rebuild the crate.
pub fn dependencies(sources: &Sources) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = sources.files().iter().filter_map(|file| file.path.clone()).collect();
    if sources.files().iter().any(|file| file.is_linked) {
        paths.extend(file_newer_than_this_build());
    }
    paths
}

/// Cargo watches only the file that a symbolic link led to, and never sees the link being repointed. The one way to
/// look at the link again is to be rebuilt every time, which a dependency on this file brings about.
fn file_newer_than_this_build() -> Option<PathBuf> {
    // The macro runs inside rustc. Cargo caps the lints of a package from a registry or from git, which never changes.
    let value_of = |flag: &str| env::args_os().skip_while(|argument| argument != flag).nth(1);
    let folder = value_of("--out-dir").filter(|_| value_of("--cap-lints").is_none())?;
    let name = format!("{}.isel-links", value_of("--crate-name")?.display());
    let path = std::path::absolute(Path::new(&folder).join(name)).ok()?;
    fs::write(&path, "\n").ok().map(|()| path)
}
