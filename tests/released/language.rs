//! Descriptions in language 1 still load, and the code that they give still runs.

use std::fs;

use crate::{language_1, printed, shell};

/// `calls.ll` checks itself.
fn runs(description: &str, triple: &str, emulator: &str) {
    let folder = tempfile::tempdir().unwrap();
    let runner = if emulator.is_empty() { String::new() } else { format!("{emulator} -L /usr/{triple}") };
    let script = format!(
        "$isel compile $files/calls.ll --target $files/{description} -o calls.s
         {triple}-gcc calls.s -o calls
         timeout 60 {runner} ./calls"
    );
    assert_eq!(printed(&script, folder.path()), "");
}

#[test]
fn x86_runs() {
    runs("x86.isel", "x86_64-linux-gnu", "");
}

#[test]
fn mips_runs() {
    runs("mips.isel", "mipsel-linux-gnu", "qemu-mipsel");
}

#[test]
fn a_derived_target_runs() {
    runs("mipseb.isel", "mips-linux-gnu", "qemu-mips");
}

#[test]
fn riscv_runs() {
    runs("riscv64.isel", "riscv64-linux-gnu", "qemu-riscv64");
}

#[test]
fn aarch64_runs() {
    runs("aarch64.isel", "aarch64-linux-gnu", "qemu-aarch64");
}

#[test]
fn r600_runs() {
    let folder = tempfile::tempdir().unwrap();
    let script = "$isel compile $files/scale.ll --target $files/r600.isel |
                  $isel run - --grid 4 --group 4 'f32[]=1,2,3,4' f32=0.5";
    assert_eq!(printed(script, folder.path()), "0.5 1.0 1.5 2.0\n");
}

#[test]
fn the_other_examples_pass_the_checks() {
    for file in ["reference.isel", "armv7.isel", "ppc64le.isel"] {
        assert!(printed(&format!("$isel check {file}"), language_1()).contains(file));
    }
}

#[test]
fn a_node_serves_further_intrinsics_and_has_a_newer_encoding() {
    let assembly = printed("$isel compile newer.ll --target newer.isel", language_1());
    for wanted in ["vpavgb", "vmaskmovps"] {
        assert!(assembly.contains(wanted), "no {wanted}:\n{assembly}");
    }
}

#[test]
fn each_rule_of_the_prelude_can_still_be_disabled() {
    let folder = tempfile::tempdir().unwrap();
    let names = fs::read_to_string(language_1().join("prelude-rules.txt")).unwrap();
    let items: String =
        names.lines().chain(["never_a_rule"]).map(|name| format!("disable {name};\n")).collect();
    let text = fs::read_to_string(language_1().join("new.isel")).unwrap() + &items;
    fs::write(folder.path().join("bare.isel"), text).unwrap();
    let errors =
        String::from_utf8(shell("$isel check bare.isel --message-format json", folder.path()).stderr)
            .unwrap();
    let unknown: Vec<&str> = errors.lines().filter(|line| line.contains("E0007")).collect();
    assert!(unknown.len() == 1 && unknown[0].contains("never_a_rule"), "{errors}");
}
