//! What the hardware can't do gets a message that shows the line.

use crate::{assert_refused, compile, kernel, run};

#[track_caller]
fn check(rest: &str, body: &str, words: &[&str]) {
    assert_refused(compile(&(kernel(", i32 %n", body) + rest)), words);
}

#[test]
fn unsupported_operations_are_refused() {
    let double = "%x = load double, ptr addrspace(1) %out\n%y = fmul double %x, %x\nstore double %y, ptr addrspace(1) %out";
    check("", double, &["f64 arithmetic", "%y = fmul"]);
    let fused = "%x = bitcast i32 %n to float\n%y = call float @llvm.fma.f32(float %x, float %x, float %x)\nstore float %y, ptr addrspace(1) %out";
    check("", fused, &["fmaf", "%y = call"]);
    check(
        "",
        "%x = atomicrmw add ptr addrspace(1) %out, i32 1 monotonic\nstore i32 %x, ptr addrspace(1) %out",
        &["atomic", "%x = atomicrmw"],
    );
    check("", "fence seq_cst", &["only a barrier", "fence seq_cst"]);
    check("", "call void asm sideeffect \"\", \"\"()", &["inline assembly", "call void asm"]);
}

#[test]
fn calls_that_cannot_be_inlined_are_refused() {
    check("declare void @f()", "call void @f()", &["`f` is not defined", "call void @f()"]);
    check(
        "define void @f() {\ncall fastcc void @f()\nret void\n}",
        "call void @f()",
        &["recursion", "call fastcc"],
    );
    check("define void @f(i64 %x) {\nret void\n}", "call void @f(i32 1)", &["don't match"]);
    check("", "%f = inttoptr i32 %n to ptr\ncall void %f()", &["through a pointer", "call void %f()"]);
    let doubling = |level| {
        format!("define void @f{level}() {{\ncall void @f{0}()\ncall void @f{0}()\nret void\n}}\n", level + 1)
    };
    check(
        &((0..40).map(doubling).collect::<String>() + "define void @f40() {\nret void\n}"),
        "call void @f0()",
        &["more than 262144 values"],
    );
}

#[test]
fn unsupported_uses_of_memory_are_refused() {
    check("", "%p = inttoptr i32 %n to ptr\nstore i32 1, ptr %p", &["store i32 1"]);
    check(
        "@g = addrspace(1) global i32 0",
        "store i32 1, ptr addrspace(1) @g",
        &["`g`", "local or constant"],
    );
    check(
        "@l = addrspace(3) global [9000 x i32] undef",
        "store i32 1, ptr addrspace(3) @l",
        &["36000 bytes", "store i32 1"],
    );
    check(
        "",
        "%p = alloca [200 x i32], addrspace(5)\nstore i32 1, ptr addrspace(5) %p",
        &["at most 488 bytes"],
    );
    check(
        "",
        "%p = alloca i32, i32 %n, addrspace(5)\nstore i32 1, ptr addrspace(5) %p",
        &["variable size", "%p = alloca"],
    );
}

#[test]
fn control_flow_that_cannot_be_nested_is_refused() {
    let two_entries = "%c = trunc i32 %n to i1\nbr i1 %c, label %a, label %b
        a:\nstore i32 1, ptr addrspace(1) %out\nbr label %b
        b:\n%x = load i32, ptr addrspace(1) %out\n%d = icmp eq i32 %x, 0\nbr i1 %d, label %a, label %end\nend:";
    check("", two_entries, &["more than one entry"]);
    let level = |n| {
        format!(
            "%c{n} = icmp ugt i32 %n, {n}\nbr i1 %c{n}, label %b{n}, label %end\nb{n}:\nstore i32 {n}, ptr addrspace(1) %out\n"
        )
    };
    let nest = |depth| (0..depth).map(level).collect::<String>() + "br label %end\nend:";
    check("", &nest(300), &["nest more than 250"]);
    assert_eq!(run(&compile(&kernel(", i32 %n", &nest(240))).unwrap(), "i32[1] i32=200").unwrap(), "199");
}

#[test]
fn more_live_values_than_registers_are_refused() {
    let reverse = |lanes: u32| {
        let mask = (0..lanes).rev().map(|lane| format!("i32 {lane}")).collect::<Vec<_>>().join(", ");
        let ty = format!("<{lanes} x i32>");
        format!(
            "%v = load {ty}, ptr addrspace(1) %out\n%w = shufflevector {ty} %v, {ty} poison, {ty} <{mask}>\nstore {ty} %w, ptr addrspace(1) %out"
        )
    };
    check("", &reverse(600), &["more than the 124 registers", "<600 x i32>"]);
    let reversed = run(&compile(&kernel("", &reverse(400))).unwrap(), "i32[400]=1,2").unwrap();
    assert_eq!(reversed, "0 ".repeat(398) + "2 1");
}
