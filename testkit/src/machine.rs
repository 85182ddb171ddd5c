//! The processors that tests run on, each with its toolchain.

use std::ffi::OsString;
use std::path::Path;

use crate::{Job, root};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Machine {
    pub name: &'static str,
    pub triple: &'static str,
    /// The description of a target that is not built in, from the top of the checkout.
    pub description: Option<&'static str>,
    pub clang_flags: &'static [&'static str],
    pub llc_flags: &'static [&'static str],
    pub emulator: Option<&'static str>,
}

pub const X86: Machine = Machine {
    name: "x86",
    triple: "x86_64-linux-gnu",
    description: None,
    clang_flags: &[],
    llc_flags: &[],
    emulator: None,
};

pub const MIPS: Machine = Machine {
    name: "mips",
    triple: "mipsel-linux-gnu",
    description: None,
    clang_flags: &[],
    llc_flags: &["-mcpu=mips32r2", "-mattr=+fpxx,+nooddspreg"],
    emulator: Some("qemu-mipsel"),
};

pub const MACHINES: &[Machine] = &[X86, MIPS];

impl Machine {
    /// What to give as `--target`.
    pub fn target(&self) -> OsString {
        self.description.map_or(self.name.into(), |path| root().join(path).into())
    }

    /// C or C++ to LLVM IR. Further flags may follow, here and below.
    pub fn clang(&self, source: &Path, ir: &Path) -> Job {
        let job = Job::new("clang-22").arg(format!("--target={}", self.triple)).args(self.clang_flags);
        job.args(["-w", "-S", "-emit-llvm"]).arg(source).arg("-o").arg(ir)
    }

    /// LLVM IR to assembly, by the `isel` command at `isel`.
    pub fn isel(&self, isel: impl AsRef<Path>, ir: &Path, assembly: &Path) -> Job {
        Job::new(isel.as_ref())
            .args(["compile", "--target"])
            .arg(self.target())
            .arg(ir)
            .arg("-o")
            .arg(assembly)
    }

    /// LLVM IR to assembly that GNU as reads, by the peer.
    pub fn llc(&self, ir: &Path, assembly: &Path) -> Job {
        let job = Job::new("llc-22").arg(format!("-mtriple={}", self.triple)).args(self.llc_flags);
        job.args(["-relocation-model=pic", "-asm-verbose=0", "-dwarf-directory=0"])
            .arg(ir)
            .arg("-o")
            .arg(assembly)
    }

    pub fn gcc(&self) -> Job {
        Job::new(format!("{}-gcc", self.triple))
    }

    pub fn link(&self, inputs: &[&Path], executable: &Path) -> Job {
        self.gcc().args(inputs).arg("-o").arg(executable).args(["-lm", "-latomic", "-pthread"])
    }

    pub fn execute(&self, executable: &Path) -> Job {
        let job = match self.emulator {
            Some(emulator) => {
                Job::new(emulator).args(["-L", &format!("/usr/{}", self.triple)]).arg(executable)
            }
            None => Job::new(executable),
        };
        job.seconds(120)
    }
}
