//! `isel test --assembler` passes on every description that has encodings, and finds a wrong bit.

use std::path::Path;

use serde_json::Value;

use crate::{ISEL, Scratch, assert_in_order, machine};

/// Debian's GNU as would put a `sync` before each `ll`, and refuse odd float registers.
const MIPS_FLAGS: &str = "-c -modd-spreg -Wa,-mno-fix-loongson3-llsc";
const RV32I: &str = "riscv64-linux-gnu-gcc -c -march=rv32i -mabi=ilp32";

/// The results that are failures. At least `least_passed` others must be passes.
#[track_caller]
fn failures(description: &Path, assembler: &str, least_passed: usize) -> Vec<Value> {
    let job = ISEL.command("test --samples=8 --message-format=json").arg(description);
    let finished = job.args(["--assembler", assembler]).finish().unwrap();
    let results: Vec<Value> =
        finished.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let with = |outcome: &str| Vec::from_iter(results.iter().filter(|it| it["outcome"] == outcome).cloned());
    let (passed, failed) = (with("passed").len(), with("failed"));
    assert_eq!(finished.status, i32::from(!failed.is_empty()), "{}", finished.stderr);
    assert!(passed >= least_passed, "only {passed} passed: {failed:#?}\n{:#?}", with("skipped"));
    failed
}

#[track_caller]
fn passes(name: &str, assembler: &str, least_passed: usize) {
    let failed = failures(&testkit::root().join(machine(name).source()), assembler, least_passed);
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn x86_has_the_bits_of_gnu_as() {
    passes("x86", "as", 900);
}

#[test]
fn mips_has_the_bits_of_gnu_as() {
    passes("mips", &format!("mipsel-linux-gnu-gcc {MIPS_FLAGS}"), 330);
}

#[test]
fn big_endian_mips_has_the_bits_of_gnu_as() {
    passes("mipseb", &format!("mips-linux-gnu-gcc {MIPS_FLAGS}"), 330);
}

#[test]
fn riscv_has_the_bits_of_gnu_as() {
    passes("riscv", "riscv64-linux-gnu-gcc -c", 400);
}

#[test]
fn the_template_has_the_bits_of_gnu_as() {
    let failed = failures(&Scratch::with_template().path("tiny.isel"), RV32I, 60);
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn one_wrong_bit_fails_its_instruction_alone() {
    let scratch = Scratch::with_template();
    let right = String::from_utf8(scratch.read("tiny.isel")).unwrap();
    scratch.write("tiny.isel", right.replace("0000000 $t $s 100 $d", "0000001 $t $s 100 $d"));
    let failed = failures(&scratch.path("tiny.isel"), RV32I, 60);
    let [failure] = &failed[..] else { panic!("{failed:#?}") };
    assert_eq!(failure["name"], "XOR");
    assert_eq!(failure["line"], 1 + right.lines().position(|line| line.starts_with("def XOR ")).unwrap());
    assert_in_order(failure["reason"].as_str().unwrap(), &["`xor x", "but the other assembler makes"]);
}
