//! Invalid input. In each case, `«` marks where the error has to point.

use crate::read_all;
use llvm_reader::limits::MAX_NESTING;

#[track_caller]
fn check(marked: &str, expected: &str) {
    let error = read_all(&marked.replace('«', "")).expect_err(marked);
    assert!(error.message.contains(expected), "{marked}\n{error}");
    assert_eq!(Some(error.span.start as usize), marked.find('«'), "{marked}\n{error}");
}

#[track_caller]
fn check_body(body: &str, expected: &str) {
    check(&format!("define void @f(i32 %a, i1 %c, ptr %p) personality ptr @f {{ {body} }}"), expected);
}

#[test]
fn names() {
    check("@a = global ptr «@b", "`@b` is not defined");
    check("@a = global i8 0 «@a = global i8 0", "defined twice");
    check("@a = global «%t zeroinitializer", "not defined as a type");
    check("%t = type {} «%t = type {}", "defined twice");
    check("@a = global i8 0, «comdat($c)", "comdat is not defined");
    check("!0 = !{} «!0 = !{}", "defined twice");
    check("@«\"\\FF\" = global i8 0", "not UTF-8");
    check("«@\"a\\00\" = global i8 0", "zero byte");
    check("@a = alias i8, ptr @b «@b = alias i8, ptr @a", "alias of itself");
    check("«@a = alias i8, ptr @b @b = external global i8", "that this module defines");
    check("declare «oddcc void @f()", "calling convention");
    check_body("%x = add i32 «%y, 1 ret void", "`%y` is not defined");
    check_body("«%a = add i32 1, 1 ret void", "defined twice");
    check_body("«%0 = add i32 1, 1 ret void", "next free number is 1");
    check_body("br label «%nowhere", "not defined");
    check_body("br label «%a", "both as a value and as a block");
    check_body("br label %b b: br label %b «b: ret void", "defined twice");
    check_body("«%x = store i8 0, ptr %p ret void", "gives no value");
    check_body("ret void, !dbg «!4", "`!4` is not defined");
    check_body("store ptr blockaddress(@f, «%no), ptr %p ret void", "must be a block");
}

#[test]
fn types() {
    check("%t = type { i8, [2 x «%t] }", "contains itself");
    check("%t = type opaque @g = global «%t zeroinitializer", "has no size");
    check("@g = global [2 x «void] undef", "can't be held in memory");
    check("@g = global «<0 x i8> undef", "one or more");
    check("@g = global ptr addrspace(1) «@g", "has type `ptr`, but is used as `ptr addrspace(1)`");
    check("target datalayout = «\"p:0:8\"", "`p:0:8` is not valid");
    check_body("%x = add i64 «%a, 1 ret void", "has type `i32`, but is used as `i64`");
    check_body(
        "br label %b d: %y = add i8 «%x, 1 ret void b: %x = add i32 1, 1 br label %d",
        "has type `i32`",
    );
    check_body("%x = «fadd i32 %a, %a ret void", "floating-point operands");
    check_body("%x = «zext i32 %a to i32 ret void", "`zext` can't turn `i32` into `i32`");
    check_body("%x = «bitcast ptr %p to i64 ret void", "can't turn");
    check_body("%x = «sext <2 x i8> undef to i32 ret void", "can't turn");
    check_body("%x = «select i32 %a, i8 1, i8 2 ret void", "type `i1`");
    check_body("%x = load i8, «i32 %a ret void", "a pointer");
    check_body("%x = extractvalue { i8 } undef, «1 ret void", "no member 1");
    check_body("%x = «getelementptr { i8 }, ptr %p, i32 0, i32 %a ret void", "constant `i32`");
    check_body("%x = «shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4> ret void", "below 4");
    check_body("call void (i8) @f«() ret void", "has 1 parameters");
    check_body("call void @f(«i8 byval(i8) 0) ret void", "a pointer for this attribute");
    check_body("«ret i32 %a", "`void` is what this function must return");
    check_body("«store atomic i24 0, ptr %p release, align 4 ret void", "power of two");
    check_body("load atomic i8, ptr %p «release, align 1 ret void", "not an ordering");
    check_body("load i8, ptr %p, align «3 ret void", "power of two");
}

#[test]
fn constants() {
    check("@g = global float «0.1", "not a value of type `float`");
    check("@g = global ptr «0", "not a value of type `ptr`");
    check("@g = global i8 «null", "not the type of this constant");
    check("@g = global [2 x i8] «[i8 1]", "has 2 members, but this has 1");
    check("@g = global { i8 } { «i16 1 }", "type `i8`, found `i16`");
    check("@g = global [2 x i8] «c\"abc\"", "3 bytes");
    check_body("«switch i32 %a, label %b [i32 1, label %b i32 1, label %b] b: ret void", "two cases for 1");
}

#[test]
fn control_flow() {
    check_body("%x = add i32 1, 1 «b: ret void", "no terminator");
    check("define void @f() { call void @f() «}", "no terminator");
    check_body("call void @f()\n«stor i8 0, ptr %p ret void", "expected an instruction");
    check_body("e: «br label %e", "entry block");
    check_body("«musttail call void @f() unreachable", "followed by a `ret`");
    check_body("«invoke void @f() to label %b unwind label %b b: ret void", "no `landingpad`");
    check_body("«br label %b b: landingpad i8 cleanup ret void", "only unwinding");
}

#[test]
fn phis() {
    let diamond = "e: br i1 %c, label %l, label %j l: br label %j j:";
    check_body(&format!("{diamond} «%x = phi i8 [0, %e] ret void"), "no value for `%l`");
    check_body(&format!("{diamond} %x = phi i8 [0, %e], [0, %l], [«0, %j] ret void"), "does not branch here");
    check_body(&format!("{diamond} %x = phi i8 [0, %e], [0, %l], [«1, %l] ret void"), "two different values");
    check_body(&format!("{diamond} fence acquire %x = «phi i8 [0, %e], [0, %l] ret void"), "must come first");
}

#[test]
fn dominance() {
    let (split, pad) = ("e: br i1 %c, label %l, label %j l:", "u: landingpad i8 cleanup");
    let invoke = "%x = invoke i8 %p() to label %j unwind label %u";
    for body in [
        "%x = add i8 «%x, 1 ret void".to_owned(),
        format!("{split} %x = add i8 1, 1 br label %j j: %y = add i8 «%x, 1 ret void"),
        format!("{split} %x = add i8 1, 1 br label %j j: %y = phi i8 [%x, %l], [«%x, %e] ret void"),
        format!("{invoke} j: ret void {pad} %y = add i8 «%x, 1 ret void"),
        format!("{invoke} j: %y = add i8 «%x, 1 ret void {pad} br label %j"),
        format!("e: {invoke} j: ret void u: phi i8 [«%x, %e] landingpad i8 cleanup ret void"),
    ] {
        check_body(&body, "does not dominate");
    }
}

#[test]
fn files_cut_short() {
    check("define void @f() «{ ret void", "never closed");
    check("@g = global [1 x i8] c«\"a", "never closed");
    check("!0 = !«{!1,", "never closed");
    check("declare void @f(i8,«\n", "the file ends here");
}

#[test]
fn typed_pointers() {
    check("declare void @f(i8«*)", "typed pointers");
    check("%t = type { %t«* }", "typed pointers");
    check("@g = global void «(i32)* null", "typed pointers");
    check("@g = global i8 «addrspace(1)* null", "typed pointers");
}

#[test]
fn limits() {
    check("@g = global «i65537 0", "limits of 1 to 65536");
    check("@g = global <«65537 x i8> undef", "limit of 65536");
    check("@g = global «[9999999999 x [9999999999 x i8]] undef", "larger than the limit");
    check_body("load «[2000000 x i8], ptr %p ret void", "scalars in one value");
    let deep = 50 * MAX_NESTING as usize;
    let links = (0..deep).map(|i| format!("%t{} = type {{ %t{i} }}\n", i + 1));
    for source in [
        format!("@g = global {}", "{".repeat(deep)),
        format!("@g = global i8 {}", "add (i8 ".repeat(deep)),
        format!("@g = global ptr {}", "getelementptr (i8, ptr ".repeat(deep)),
        format!("!0 = {}", "!{".repeat(deep)),
        format!("%t0 = type i8 {}", links.clone().collect::<String>()),
        format!("{} %t0 = type i8", links.rev().collect::<String>()),
    ] {
        assert!(read_all(&source).unwrap_err().message.contains("nests deeper"));
    }
}
