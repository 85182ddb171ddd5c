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

const MIPSEB: Machine = Machine {
    name: "mipseb",
    triple: "mips-linux-gnu",
    description: Some("examples/mipseb.isel"),
    emulator: Some("qemu-mips"),
    ..MIPS
};

const RISCV: Machine = Machine {
    name: "riscv",
    triple: "riscv64-linux-gnu",
    description: Some("examples/riscv/riscv64.isel"),
    clang_flags: &[],
    llc_flags: &["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"],
    emulator: Some("qemu-riscv64"),
};

pub const MACHINES: &[Machine] = &[X86, MIPS, MIPSEB, RISCV];

/// Examples that are run only where they use a feature of the language that no other target does.
pub const PORTS: &[Machine] = &[
    Machine {
        name: "aarch64",
        triple: "aarch64-linux-gnu",
        description: Some("examples/aarch64.isel"),
        emulator: Some("qemu-aarch64"),
        ..X86
    },
    Machine {
        name: "armv7",
        triple: "arm-linux-gnueabihf",
        description: Some("examples/armv7.isel"),
        clang_flags: &["-march=armv7-a", "-marm"],
        llc_flags: &["-mcpu=cortex-a8"],
        emulator: Some("qemu-arm"),
    },
    Machine {
        name: "ppc64le",
        triple: "powerpc64le-linux-gnu",
        description: Some("examples/ppc64le.isel"),
        emulator: Some("qemu-ppc64le"),
        ..X86
    },
];

impl Machine {
    /// The others are checked at every compilation, which takes seconds in a debug build, so fewer tests run on them.
    pub fn is_built_in(&self) -> bool {
        self.description.is_none()
    }

    /// The main file of its description, from the top of the checkout.
    pub fn source(&self) -> String {
        self.description.map_or_else(|| format!("targets/{}.isel", self.name), String::from)
    }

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

    /// `isel test` of a description for this machine, with its whole toolchain.
    pub fn exercise(&self, isel: impl AsRef<Path>, description: &Path) -> Job {
        let triple = self.triple;
        let clang = format!("clang-22 --target={triple} {}", self.clang_flags.join(" "));
        let run = self.emulator.map(|emulator| format!("--run={emulator} -L /usr/{triple}"));
        let job = Job::new(isel.as_ref()).arg("test").arg(description);
        job.args(["--cc", &format!("{triple}-gcc"), "--clang", &clang]).args(run)
    }

    /// LLVM IR to assembly that GNU as reads, by the peer.
    pub fn llc(&self, ir: &Path, assembly: &Path) -> Job {
        let job = Job::new("llc-22").arg(format!("-mtriple={}", self.triple)).args(self.llc_flags);
        job.args(["-relocation-model=pic", "-asm-verbose=0", "-dwarf-directory=0"])
            .arg(ir)
            .arg("-o")
            .arg(assembly)
    }

    /// Removes the lines in which llc names RISC-V extensions that are newer than GNU as.
    pub fn drop_extension_lists(&self, assembly: &Path) -> std::io::Result<()> {
        if *self != RISCV {
            return Ok(());
        }
        let text = std::fs::read(assembly)?;
        let is_list =
            |line: &[u8]| line.starts_with(b"\t.attribute\t") || line.starts_with(b"\t.option\tarch");
        let kept: Vec<&[u8]> =
            text.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_list(line)).collect();
        std::fs::write(assembly, kept.concat())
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
