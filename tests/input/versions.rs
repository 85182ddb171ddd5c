//! IR from older releases of clang compiles and runs. `tests/programs` has that of the newest.

use testkit::{MIPS, Machine, X86};

use crate::Scratch;

fn runs(version: u32, machine: Machine, level: &str) {
    let scratch = Scratch::with("old_forms.cpp", include_str!("old_forms.cpp"));
    scratch.prints(&format!(
        "set -e; clang-{version} --target={} {level} -g -S -emit-llvm old_forms.cpp
         isel compile {level} old_forms.ll -o out.s; {} out.s -o program -lstdc++",
        machine.triple,
        machine.gcc()
    ));
    assert_eq!(machine.execute(&scratch.path("program")).run().unwrap().text(), "9 1 3 6 2016 7 42 1\n");
}

#[test]
fn the_ir_of_clang_15_is_read() {
    runs(15, X86, "-O2");
    runs(15, MIPS, "-O0");
}

#[test]
fn the_ir_of_clang_16_is_read() {
    runs(16, MIPS, "-O2");
}

#[test]
fn the_ir_of_clang_19_is_read() {
    runs(19, X86, "-O0");
}
