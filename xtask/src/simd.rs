//! Programs for x86 that use its intrinsics, each as a single module.

use std::path::{Path, PathBuf};

use anyhow::Result;
use testkit::{Job, Machine};

use crate::cache::cached;

/// Each chooses among its SIMD paths at run time, and some have paths for AVX-512.
const CRATES: &str = r#"
crc32fast = "=1.5.6"
memchr = "=2.8.4"
sha2 = "=0.10.9"
simd-adler32 = "=0.3.10"
twox-hash = "=2.1.5"
zlib-rs = { version = "=0.6.10", features = ["avx512"] }
"#;

#[derive(Clone, Copy)]
pub enum Program {
    Crates,
    /// The JPEG codec of Debian's libstb-dev, for this `-march`.
    Images(&'static str),
}

pub const PROGRAMS: [Program; 3] = [Program::Crates, Program::Images("x86-64"), Program::Images("x86-64-v3")];

impl Program {
    pub fn name(self) -> String {
        match self {
            Program::Crates => "crates".into(),
            Program::Images(processor) => format!("images-{processor}"),
        }
    }

    pub fn module(self, machine: &Machine) -> Result<PathBuf> {
        let drivers = testkit::root().join("xtask/drivers");
        cached(&format!("simd/{}.ll", self.name()), |module| match self {
            Program::Crates => cargo_project(&drivers.join("crates.rs"), module),
            Program::Images(processor) => {
                let clang = machine.clang(&drivers.join("images.c"), module);
                clang.args(["-O2", &format!("-march={processor}")]).run().map(drop)
            }
        })
    }
}

/// Follows the recipe in `docs/intrinsics.md`.
fn cargo_project(main: &Path, module: &Path) -> Result<()> {
    let manifest = module.with_file_name("Cargo.toml");
    let text = format!(
        "[package]\nname = \"crates\"\nedition = \"2024\"\n[workspace]\n[[bin]]\nname = \"crates\"\npath = {main:?}\n\
         [profile.release]\nlto = \"fat\"\ncodegen-units = 1\n[dependencies]{CRATES}"
    );
    std::fs::write(&manifest, text)?;
    let cargo = Job::new(env!("CARGO")).args(["rustc", "--release", "--manifest-path"]).arg(manifest);
    let cargo = cargo.arg("--target-dir").arg(module.with_file_name("target"));
    cargo.args(["--", &format!("--emit=llvm-ir={}", module.display())]).seconds(1800).run().map(drop)
}
