//! Which loads pass a store, and what is known of the alignment of an access.

use crate::x86::check;
use crate::{function, instructions};

/// Whether a load from `from` is folded past the effect. It is reused past it in just the same cases.
#[track_caller]
fn passes(globals: &str, prologue: &str, from: &str, effect: &str) -> bool {
    let code = |rest: &str| {
        let body = format!("{prologue}%v = load i32, ptr {from}; {effect}; {rest}");
        instructions("x86", &(function("i32", "ptr %p, ptr %q, i32 %x", &body) + globals))
    };
    let is_folded =
        code("%r = xor i32 %v, %x").iter().any(|line| line.starts_with("xorl") && line.contains('('));
    let difference = code(&format!("%w = load i32, ptr {from}; %r = sub i32 %v, %w"));
    assert_eq!(is_folded, !difference.iter().any(|line| line.starts_with("subl")), "{globals} {effect}");
    is_folded
}

#[test]
fn a_load_passes_a_plain_store_beside_it() {
    for (offset, effect, expected) in [
        (4, "store i32 7, ptr %s", true),
        (-1, "store i8 7, ptr %s", true),
        (3, "store i8 7, ptr %s", false),
        (-7, "store i64 7, ptr %s", false),
        (4, "store i32 7, ptr %s; store i32 7, ptr %q", false),
        (4, "store volatile i32 7, ptr %s", false),
        (4, "store atomic i32 7, ptr %s monotonic, align 4", false),
        (4, "store i32 7, ptr %s; fence syncscope(\"singlethread\") acquire", false),
        (4, "%o = addrspacecast ptr %s to ptr addrspace(256); store i32 7, ptr addrspace(256) %o", false),
    ] {
        let beside = format!("%s = getelementptr i8, ptr %p, i64 {offset}; ");
        assert_eq!(passes("", &beside, "%p", effect), expected, "{offset}: {effect}");
    }
}

#[test]
fn a_load_passes_a_store_to_another_variable_only_if_both_are_surely_defined_here() {
    for (other, expected) in [
        ("internal global i32 0", true),
        ("dso_local global i32 0", true),
        ("global i32 0", false),
        ("weak dso_local global i32 0", false),
        ("common dso_local global i32 0", false),
        ("external dso_local global i32", false),
        ("internal alias i32, ptr @a", false),
        ("internal global i32 0, section \"overlay\"", false),
        ("internal global i16 0", false),
    ] {
        let globals = format!("@a = internal global i32 0\n@b = {other}");
        assert_eq!(passes(&globals, "", "@a", "store i32 7, ptr @b"), expected, "{other}");
    }
}

#[test]
fn a_load_passes_a_store_to_another_local_unless_they_share_a_slot() {
    let locals = "%a = alloca i32; %b = alloca i32; call void @llvm.lifetime.start.p0(ptr %a); ";
    let (end, start) =
        ("call void @llvm.lifetime.end.p0(ptr %a)", "call void @llvm.lifetime.start.p0(ptr %b)");
    assert!(passes("", locals, "%a", &format!("{start}; store i32 7, ptr %b")));
    assert!(!passes("", locals, "%a", &format!("{end}; {start}; store i32 7, ptr %b")));
    assert!(!passes("", locals, "%a", "store i32 7, ptr %p"));
}

#[test]
fn memory_is_updated_in_place_past_a_store_beside_it() {
    let body = "%v = load i32, ptr %p; %s = getelementptr i32, ptr %p, i64 1; store i32 7, ptr %s; \
                %w = or i32 %v, 12; store i32 %w, ptr %p";
    check("void", "ptr %p", body, &["movl $7", "orl $12, "], &["movl (%rdi),"]);
}

#[test]
fn unoptimised_code_reads_a_variable_again_after_any_store() {
    let body = "%a = alloca i32; %b = alloca i32; %v = load i32, ptr %a; store i32 7, ptr %b; \
                %w = load i32, ptr %a; %r = sub i32 %v, %w";
    let ir = function("i32", "", body).replacen(") {", ") noinline optnone {", 1);
    crate::check("x86", &ir, &["movl $7", "subl"], &[]);
}

#[test]
fn a_local_destination_is_realigned_for_its_stores() {
    let transfer = |call: &str, offset| {
        let local = format!("%a = alloca [20 x i8], align 1; %d = getelementptr i8, ptr %a, i32 {offset}");
        function(
            "void",
            "ptr %s",
            &format!("{local}; call void @llvm.{call}, i32 16, i1 false); call void %s(ptr %a)"),
        )
    };
    for call in [
        "memcpy.p0.p0.i32(ptr %d, ptr align 4 %s",
        "memmove.p0.p0.i32(ptr %d, ptr %s",
        "memset.p0.i32(ptr %d, i8 1",
    ] {
        crate::check("mips", &transfer(call, 4), &["sw"], &["swl", "sb"]);
        crate::check("mips", &transfer(call, 1), &["swl"], &[]);
        crate::check("x86", &transfer(call, 0), &["movaps (%rsp)"], &["andq %rsp"]);
    }
}

#[test]
fn alignment_is_inferred_from_a_slot_or_a_symbol() {
    for (base, offset, wanted) in
        [("%a", 4, "lw"), ("%a", 6, "lwl"), ("@g", 12, "lw"), ("@g", 1, "lwl"), ("%p", 4, "lwl")]
    {
        let body = format!(
            "%a = alloca [16 x i8], align 4; %q = getelementptr i8, ptr {base}, i32 {offset}; %r = load i32, ptr %q, align 1"
        );
        let ir = function("i32", "ptr %p", &body) + "@g = external global [16 x i8], align 4";
        crate::check("mips", &ir, &[wanted], if wanted == "lw" { &["lwl"] } else { &[] });
    }
}

#[test]
fn a_constant_source_is_copied_as_immediates() {
    let body = "call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr @text, i64 4, i1 false)";
    let ir = function("void", "ptr %d", body) + "@text = private constant [4 x i8] c\"\\01\\00\\00\\01\"";
    crate::check("x86", &ir, &["movl $16777217"], &["* text"]);
}

#[test]
fn the_tail_of_a_volatile_copy_does_not_overlap() {
    let body = "call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %s, i64 7, i1 true)";
    check("void", "ptr %d, ptr %s", body, &["movl (%rdi)", "movw 4(%rdi)", "movb 6(%rdi)"], &["* 3(%rdi)"]);
}

#[test]
fn each_target_limits_the_stores_of_an_inline_transfer() {
    for (target, width, limits) in [("x86", 16, [8, 8, 16]), ("mips", 4, [16, 8, 8])] {
        let calls = [
            ("memcpy", ".p0", "ptr align 4 %s"),
            ("memmove", ".p0", "ptr align 4 %s"),
            ("memset", "", "i8 0"),
        ];
        for ((name, suffix, source), limit) in calls.into_iter().zip(limits) {
            let is_call = |stores: u32| {
                let size = stores * width;
                let body = format!(
                    "call void @llvm.{name}.p0{suffix}.i32(ptr align 4 %d, {source}, i32 {size}, i1 false)"
                );
                instructions(target, &function("void", "ptr %d, ptr %s", &body))
                    .iter()
                    .any(|line| line.contains(name))
            };
            assert_eq!([is_call(limit), is_call(limit + 1)], [false, true], "{name} on {target}");
        }
    }
}
