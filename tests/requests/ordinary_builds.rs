//! The flags of everyday builds get neither an error nor a warning.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use testkit::{Job, X86};

use crate::ISEL;

fn program(name: &str) -> PathBuf {
    testkit::root().join("tests/programs").join(name)
}

fn compile_quietly(ir: &Path, assembly: &Path) -> Result<()> {
    let remarks = X86.isel(ISEL, ir, assembly).run()?.stderr;
    ensure!(remarks.is_empty(), "{remarks}");
    Ok(())
}

fn run_c_with(flags: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ir, assembly, executable] = ["in.ll", "out.s", "out"].map(|name| folder.path().join(name));
    for name in ["switches.c", "dynamic_stack.c", "setjmp.c", "memory-transfers.c", "exceptions.cpp"] {
        let standard = name.ends_with(".cpp").then_some("-std=c++14");
        X86.clang(&program(name), &ir).args(flags.split_whitespace()).args(standard).run()?;
        compile_quietly(&ir, &assembly)?;
        X86.link(&[&assembly], &executable).arg("-lstdc++").run()?;
        X86.execute(&executable).run()?;
    }
    Ok(())
}

#[test]
fn c_with_all_of_debians_hardening() -> Result<()> {
    let script = "export DEB_BUILD_MAINT_OPTIONS=hardening=+all
        dpkg-buildflags --get CFLAGS; dpkg-buildflags --get CPPFLAGS";
    let flags = Job::new("bash").args(["-ec", script]).run()?.text();
    ensure!(flags.contains("-fstack-protector-strong"), "{flags}");
    run_c_with(&format!("{flags} -fstack-clash-protection -fcf-protection"))
}

#[test]
fn c_for_this_processor() -> Result<()> {
    run_c_with("-O2 -march=native")
}

#[test]
fn c_with_debug_information() -> Result<()> {
    run_c_with("-O0 -g")
}

#[test]
fn rust_in_debug_and_in_release() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ir, assembly, executable] = ["in.ll", "out.s", "out"].map(|name| folder.path().join(name));
    let libraries = Job::new("rustc").args(["--print", "target-libdir"]).run()?.text();
    let libraries = Path::new(libraries.trim());
    let mut names = std::fs::read_dir(libraries)?.flatten().map(|entry| entry.path());
    let is_std = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "so") && path.to_string_lossy().contains("libstd-")
    };
    let std = names.find(is_std).expect("the toolchain has a shared std");
    for profile in [["-Copt-level=0", "-g"], ["-Copt-level=3", "-Cdebuginfo=0"]] {
        let rustc = Job::new("rustc").args([
            "--edition=2024",
            "--crate-name=program",
            "--emit=llvm-ir",
            "-Cprefer-dynamic",
        ]);
        rustc.args(profile).arg(program("panics.x86.rs")).arg("-o").arg(&ir).run()?;
        compile_quietly(&ir, &assembly)?;
        X86.link(&[&assembly, &std], &executable).arg(format!("-Wl,-rpath,{}", libraries.display())).run()?;
        X86.execute(&executable).run()?;
    }
    Ok(())
}
