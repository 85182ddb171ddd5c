//! Real programs as single modules: the C sources that pinned crates carry, each with a driver from `drivers/`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use testkit::{Job, Machine};
use wildmatch::WildMatch;

use crate::cache::{cached, listing};

pub struct Program {
    pub name: &'static str,
    package: &'static str,
    version: &'static str,
    folder: &'static str,
    /// The C files of the folder that are not part of the library.
    skipped: &'static [&'static str],
}

pub const PROGRAMS: [Program; 5] = [
    Program { name: "zlib", package: "libz-sys", version: "1.1.33", folder: "src/zlib", skipped: &["gz*"] },
    Program {
        name: "bzip2",
        package: "bzip2-sys",
        version: "0.1.13",
        folder: "bzip2-1.0.8",
        skipped: &["bzip2*", "dlltest.c", "mk251.c", "spewG.c", "unzcrash.c"],
    },
    Program {
        name: "lz4",
        package: "lz4-sys",
        version: "1.11.1",
        folder: "liblz4/lib",
        skipped: &["lz4f*", "xxhash.c"],
    },
    Program { name: "lua", package: "lua-src", version: "551.1.1", folder: "lua-5.4.9", skipped: &[] },
    Program {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        folder: "sqlite3",
        skipped: &["wasm*"],
    },
];

impl Program {
    /// The program as `clang -O2` and `llvm-link` make it.
    pub fn module(&self, machine: &Machine) -> Result<PathBuf> {
        cached(&format!("programs/{}.{}.ll", self.name, machine.name), |module| {
            let (folder, sources) = self.sources(&module.with_file_name("Cargo.toml"))?;
            let mut link = Job::new("llvm-link-22").args(["-S", "-o"]).arg(module);
            for (index, source) in sources.into_iter().enumerate() {
                let part = module.with_file_name(format!("{index}.ll"));
                machine
                    .clang(&source, &part)
                    .args(["-O2", "-DSQLITE_OMIT_LOAD_EXTENSION", "-I"])
                    .arg(&folder)
                    .run()?;
                link = link.arg(part);
            }
            link.run().map(drop)
        })
    }

    /// The folder of the library's headers, and the C files with the driver's. It writes `manifest` to get them.
    pub fn sources(&self, manifest: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
        let folder = self.unpacked(manifest)?.join(self.folder);
        let wanted = |name: &String| {
            name.ends_with(".c") && !self.skipped.iter().any(|pattern| WildMatch::new(pattern).matches(name))
        };
        let library = listing(&folder)?.into_iter().filter(wanted).map(|name| folder.join(name));
        let driver = testkit::root().join(format!("xtask/drivers/{}.c", self.name));
        let sources = library.chain([driver]).collect();
        Ok((folder, sources))
    }

    /// Has cargo fetch the crate, through a manifest that depends on it.
    fn unpacked(&self, manifest: &Path) -> Result<PathBuf> {
        let Program { package, version, .. } = self;
        let text = format!(
            "[package]\nname = \"corpus\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n[dependencies]\n{package} = \"={version}\"\n"
        );
        std::fs::write(manifest, text)?;
        let cargo =
            Job::new(env!("CARGO")).args(["metadata", "--format-version=1", "--manifest-path"]).arg(manifest);
        let metadata: serde_json::Value = serde_json::from_slice(&cargo.run()?.stdout)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let path = packages
            .find(|found| found["name"] == *package)
            .and_then(|found| found["manifest_path"].as_str());
        Ok(Path::new(path.context("cargo did not list the crate")?).with_file_name(""))
    }
}
