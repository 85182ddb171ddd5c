//! Lists the files of the prelude, so that the crate can embed them.

use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=prelude");
    let mut names = Vec::new();
    for entry in fs::read_dir("prelude")? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".isel")));
    }
    names.sort();
    let mut list = String::new();
    for name in names {
        let path = format!("prelude/{name}");
        let _ = writeln!(
            list,
            r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#
        );
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("prelude.rs"), format!("&[{list}]"))
}
