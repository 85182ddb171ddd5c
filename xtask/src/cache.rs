//! Inputs that are slow to make are kept under `target/corpus`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The file or folder `name`, which `make` writes the first time. It appears whole or not at all.
pub fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let path = testkit::root().join("target/corpus").join(name);
    if !path.exists() {
        let folder = path.parent().context("no folder")?;
        std::fs::create_dir_all(folder)?;
        let scratch = tempfile::tempdir_in(folder)?;
        let made = scratch.path().join("made");
        make(&made)?;
        std::fs::rename(made, &path)?;
    }
    Ok(path)
}

/// The names in a folder, in order.
pub fn listing(folder: &Path) -> Result<Vec<String>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("can't list {}", folder.display()))?;
    let mut names: Vec<String> =
        entries.flatten().flat_map(|entry| entry.file_name().into_string()).collect();
    names.sort();
    Ok(names)
}
