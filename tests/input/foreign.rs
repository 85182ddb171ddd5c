//! What isn't IR for the target is told what to do.

use crate::{GCD, Scratch, refused};

#[test]
fn files_of_other_kinds_are_refused() {
    let scratch = Scratch::with("main.c", "int main(void) { return 0; }\n");
    scratch.prints(
        "clang-22 -c -emit-llvm main.c && clang-22 -S main.c && clang-22 -c main.c && touch empty.ll &&
         clang-15 -S -emit-llvm -Xclang -no-opaque-pointers main.c -o typed.ll",
    );
    for (file, parts) in [
        ("main.c", ["main.c:1:1", "clang -S -emit-llvm"]),
        ("main.s", ["main.s:1:", "clang -S -emit-llvm"]),
        ("main.o", ["object file", "clang -S -emit-llvm"]),
        ("main.bc", ["bitcode", "llvm-dis"]),
        ("typed.ll", ["typed pointers", "opt -S"]),
        ("empty.ll", ["`empty.ll` is empty", "check the command"]),
        (".", ["folder", "`.ll` file"]),
    ] {
        scratch.refuses(&format!("isel compile {file}"), &parts);
    }
}

#[test]
fn modules_for_other_machines_are_refused() {
    for (target, header, cause) in [
        ("x86", "triple = \"x86_64-pc-windows-msvc\"", "windows"),
        ("x86", "triple = \"x86_64-apple-macosx14.0.0\"", "apple"),
        ("x86", "datalayout = \"e-p:32:32\"", "32-bit pointers"),
        ("mips", "datalayout = \"E-p:32:32\"", "big-endian"),
    ] {
        refused(target, &format!("target {header}\n{GCD}"), &["in.ll:1:", cause, "clang --target="]);
    }
}

#[test]
fn unknown_or_misused_intrinsics_are_refused() {
    let calling = |call: &str| format!("define void @f() {{\n  call {call}\n  ret void\n}}");
    refused(
        "x86",
        &calling("void @llvm.of.the.future()"),
        &["in.ll:2:", "`llvm.of.the.future` is not supported"],
    );
    refused("mips", &calling("i32 @llvm.ctpop.i32(float 1.0)"), &["in.ll:2:", "don't fit the intrinsic"]);
    refused("x86", &calling("i8 @llvm.sdiv.fix.i8(i8 1, i8 1, i32 -1)"), &["in.ll:2:", "beyond its width"]);
}

#[test]
fn a_protection_that_would_be_left_out_is_refused() {
    refused("x86", "define void @f() safestack { ret void }", &["in.ll:1:", "`safestack`"]);
}

#[test]
fn attributes_and_metadata_of_the_future_change_nothing() {
    let module = |attribute: &str, attachment: &str| {
        format!(
            "@g = global i32 1{attachment}\n\
             define {attribute} i32 @f(ptr {attribute} %p) {attribute} #0 {{\n\
               %v = load i32, ptr %p{attachment}\n\
               %w = call {attribute} i32 @f(ptr {attribute} %p) {attribute}{attachment}\n\
               ret i32 %v\n\
             }}\n\
             attributes #0 = {{ {attribute} }}\n\
             !0 = !DIFuture(shape: DW_SHAPE_round, of: !{{}})"
        )
    };
    let assembly = |ir| Scratch::with("in.ll", ir).prints("isel compile -t x86 in.ll");
    assert_eq!(assembly(module("novel novel(a: b, 3) \"k\"=\"v\"", ", !novel !0")), assembly(module("", "")));
}

#[test]
fn any_line_end_gives_the_same_place() {
    for end in ["\n", "\r\n", "\r"] {
        refused("x86", &GCD.replace("%x, %y", "%x, %z").replace('\n', end), &["in.ll:16:"]);
    }
}
