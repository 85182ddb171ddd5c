//! Registers each `targets/*.isel` as a built-in target.
//!
//! One that is named like a feature of this package is built in only when that feature is on.

use std::error::Error;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=targets");
    println!("cargo::rerun-if-changed=Cargo.toml");
    // Cargo tells a build script which features are on, but not which exist.
    let manifest: toml::Table = fs::read_to_string("Cargo.toml")?.parse()?;
    let is_feature =
        |name: &str| manifest.get("features").is_some_and(|features| features.get(name).is_some());

    let mut names = Vec::new();
    for entry in fs::read_dir("targets")? {
        let file = entry?.file_name();
        // Editors leave hidden copies beside the files that they have open.
        let name =
            file.to_str().and_then(|file| file.strip_suffix(".isel")).filter(|name| !name.starts_with('.'));
        names.extend(name.map(str::to_owned));
    }
    names.sort();

    let mut list = String::new();
    for name in names {
        if is_feature(&name) {
            write!(list, "#[cfg(feature = {name:?})] ")?;
        }
        writeln!(list, "({name:?}, || crate::include_target!({:?})),", format!("targets/{name}.isel"))?;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    Ok(fs::write(out.join("targets.rs"), format!("[\n{list}]"))?)
}
