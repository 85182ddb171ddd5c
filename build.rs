//! Registers each `targets/*.isel` as a built-in target.

use std::error::Error;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs};

/// These are built in only when the cargo feature of the same name is on. Any other is always built in.
const OPTIONAL: [&str; 3] = ["mips", "r600", "x86"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=targets");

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
        if OPTIONAL.contains(&name.as_str()) {
            write!(list, "#[cfg(feature = {name:?})] ")?;
        }
        writeln!(list, "({name:?}, || crate::include_target!({:?})),", format!("targets/{name}.isel"))?;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    Ok(fs::write(out.join("targets.rs"), format!("[\n{list}]"))?)
}
