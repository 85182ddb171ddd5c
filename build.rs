//! Registers each `targets/*.isel` as a built-in target, lists the files of the runtime library, and tells the JIT
//! which machine it will run on.

use std::error::Error;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs};

/// These are built in only when the cargo feature of the same name is on. Any other is always built in.
const OPTIONAL: [&str; 4] = ["mips", "mips64", "r600", "x86"];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    println!("cargo::rustc-env=ISEL_HOST_TRIPLE={}", env::var("TARGET")?);
    fs::write(out.join("targets.rs"), targets()?)?;
    Ok(fs::write(out.join("runtime.rs"), runtime()?)?)
}

fn runtime() -> Result<String, Box<dyn Error>> {
    println!("cargo::rerun-if-changed=runtime");

    let mut list = String::new();
    for folder in ["", "include/"] {
        for name in files(&format!("runtime/{folder}"), &[".c", ".h"])? {
            let path = format!("/runtime/{folder}{name}");
            writeln!(
                list,
                "(\"{folder}{name}\", include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),"
            )?;
        }
    }
    Ok(format!("[\n{list}]"))
}

/// In the order of their names.
fn files(folder: &str, endings: &[&str]) -> Result<Vec<String>, Box<dyn Error>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        // Editors leave hidden copies beside the files that they have open.
        let is_wanted = |name: &String| !name.starts_with('.') && endings.iter().any(|it| name.ends_with(it));
        names.extend(entry?.file_name().into_string().ok().filter(is_wanted));
    }
    names.sort();
    Ok(names)
}

fn targets() -> Result<String, Box<dyn Error>> {
    println!("cargo::rerun-if-changed=targets");

    let files = files("targets", &[".isel"])?;
    let names = files.iter().filter_map(|file| file.strip_suffix(".isel")).map(str::to_owned);
    let mut list = String::new();
    for name in names {
        if OPTIONAL.contains(&name.as_str()) {
            write!(list, "#[cfg(feature = {name:?})] ")?;
        }
        writeln!(list, "({name:?}, || crate::include_target!({:?})),", format!("targets/{name}.isel"))?;
    }
    Ok(format!("[\n{list}]"))
}
