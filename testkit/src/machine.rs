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
    /// The built-in target and the `--mcpu` of a processor that has no target of its own.
    pub member_of: Option<(&'static str, &'static str)>,
    pub clang_flags: &'static [&'static str],
    pub llc_flags: &'static [&'static str],
    /// A command, with any flags.
    pub emulator: Option<&'static str>,
}

pub const X86: Machine = Machine {
    name: "x86",
    triple: "x86_64-linux-gnu",
    description: None,
    member_of: None,
    clang_flags: &[],
    llc_flags: &[],
    emulator: None,
};

pub const MIPS: Machine = Machine {
    name: "mips",
    triple: "mipsel-linux-gnu",
    description: None,
    member_of: None,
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

const MIPSR6: Machine = Machine {
    name: "mipsr6",
    triple: "mipsisa32r6el-linux-gnu",
    member_of: Some(("mips", "mips32r6")),
    llc_flags: &["-mcpu=mips32r6"],
    ..MIPS
};

/// The processor that qemu chooses by itself ignores changes of the rounding mode.
const MIPS64: Machine = Machine {
    name: "mips64",
    triple: "mips64el-linux-gnuabi64",
    llc_flags: &["-mcpu=mips64r2"],
    emulator: Some("qemu-mips64el -cpu MIPS64R2-generic"),
    ..MIPS
};

const MIPS64R6: Machine = Machine {
    name: "mips64r6",
    triple: "mipsisa64r6el-linux-gnuabi64",
    member_of: Some(("mips64", "mips64r6")),
    llc_flags: &["-mcpu=mips64r6"],
    emulator: Some("qemu-mips64el"),
    ..MIPS
};

const RISCV: Machine = Machine {
    name: "riscv",
    triple: "riscv64-linux-gnu",
    description: Some("examples/riscv/riscv64.isel"),
    member_of: None,
    clang_flags: &[],
    llc_flags: &["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"],
    emulator: Some("qemu-riscv64"),
};

pub const MACHINES: &[Machine] = &[X86, MIPS, MIPSEB, RISCV];

/// Examples, and relatives of the machines above. To save time, fewer tests run on them.
pub const PORTS: &[Machine] = &[
    MIPSR6,
    MIPS64,
    MIPS64R6,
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
        member_of: None,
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

    /// Whether it gets every program, and the larger number of random ones.
    pub fn is_tested_fully(&self) -> bool {
        self.is_built_in() && MACHINES.contains(self)
    }

    pub fn named(name: &str) -> &'static Machine {
        MACHINES.iter().chain(PORTS).find(|machine| machine.name == name).expect("a machine has this name")
    }

    /// The name of its target, if that is built in.
    pub fn target_name(&self) -> &'static str {
        self.member_of.map_or(self.name, |(target, _)| target)
    }

    /// What to give as `--mcpu`, if anything.
    pub fn cpu(&self) -> Option<&'static str> {
        self.member_of.map(|(_, cpu)| cpu)
    }

    /// The main file of its description, from the top of the checkout.
    pub fn source(&self) -> String {
        self.description.map_or_else(|| format!("targets/{}.isel", self.target_name()), String::from)
    }

    /// What to give as `--target`.
    pub fn target(&self) -> OsString {
        self.description.map_or(self.target_name().into(), |path| root().join(path).into())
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
            .args(self.cpu().map(|cpu| format!("--mcpu={cpu}")))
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
        job.args(["--cc", &format!("{triple}-gcc"), "--clang", &clang])
            .args(run)
            .args(self.cpu().map(|cpu| format!("--mcpu={cpu}")))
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
                let mut words = emulator.split(' ');
                Job::new(words.next().unwrap_or_default())
                    .args(words)
                    .args(["-L", &format!("/usr/{}", self.triple)])
                    .arg(executable)
            }
            None => Job::new(executable),
        };
        job.seconds(120)
    }
}
