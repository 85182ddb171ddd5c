//! What a module or a flag asks for is done, or refused. `tests/programs` has the requests whose effects can be run.

mod code;
mod flags;
mod ordinary_builds;
mod refusals;
mod sections;
mod vocabulary;

use std::sync::LazyLock;

use isel::{Options, Target};

const ISEL: testkit::Isel = testkit::isel!();

/// A built-in target, or one of the examples, which is checked only once.
fn target(name: &str) -> Target {
    fn load(file: &str) -> Target {
        Target::load(testkit::root().join("examples").join(file)).unwrap()
    }
    static AARCH64: LazyLock<Target> = LazyLock::new(|| load("aarch64.isel"));
    static ARMV7: LazyLock<Target> = LazyLock::new(|| load("armv7.isel"));
    static PPC64LE: LazyLock<Target> = LazyLock::new(|| load("ppc64le.isel"));
    static RISCV: LazyLock<Target> = LazyLock::new(|| load("riscv/riscv64.isel"));
    match name {
        "aarch64" => AARCH64.clone(),
        "armv7" => ARMV7.clone(),
        "ppc64le" => PPC64LE.clone(),
        "riscv" => RISCV.clone(),
        _ => Target::named(name).unwrap(),
    }
}

fn module_flag(name: &str, value: &str) -> String {
    format!("\n!llvm.module.flags = !{{!99}}\n!99 = !{{i32 1, !\"{name}\", {value}}}\n")
}

/// The assembly, with one space for each run of blanks and `; ` between its lines.
#[track_caller]
fn assembly(name: &str, ir: &str) -> String {
    let compiled = isel::compile_with_warnings(ir, &target(name), &Options::default()).unwrap();
    assert!(compiled.warnings.is_none(), "{:?}", compiled.warnings);
    let lines = compiled.assembly.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    Vec::from_iter(lines).join("; ")
}

/// The assembly has each part, except for those that start with `!`.
#[track_caller]
fn gives(name: &str, ir: &str, parts: &[&str]) {
    let text = assembly(name, ir);
    for part in parts {
        let (wanted, part) = part.strip_prefix('!').map_or((true, *part), |absent| (false, absent));
        assert_eq!(text.contains(part), wanted, "`{part}` in: {text}");
    }
}

#[track_caller]
fn refused(name: &str, ir: &str, part: &str) {
    let message = isel::compile(ir, &target(name), &Options::default()).unwrap_err().to_string();
    assert!(message.contains(part) && message.contains("<input>:"), "no `{part}` in:\n{message}");
}
