//! Requests that show only in the code.

use crate::{assembly, gives, module_flag};

const SWITCH: &str = "define i32 @f(i32 %x, ptr %p) {
      switch i32 %x, label %e [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %g]
    a: store volatile i8 1, ptr %p  br label %b
    b: store volatile i8 2, ptr %p  br label %c
    c: store volatile i8 3, ptr %p  br label %d
    d: store volatile i8 4, ptr %p  br label %g
    g: store volatile i8 5, ptr %p  br label %e
    e: ret i32 %x
    }";

#[test]
fn branch_protection_marks_exactly_the_places_that_are_entered_indirectly() {
    let ir = format!(
        "{SWITCH}
        @table = global ptr @taken
        define internal void @taken() nounwind {{ ret void }}
        define internal void @direct() nounwind {{ ret void }}
        define void @unchecked() nounwind nocf_check {{ call void @direct()  ret void }}
        declare i32 @setjmp(ptr) returns_twice
        define i32 @twice(ptr %p) {{ %r = call i32 @setjmp(ptr %p)  ret i32 %r }}
        {}",
        module_flag("cf-protection-branch", "i32 1")
    );
    gives(
        "x86",
        &ir,
        &["taken:; endbr64", "direct:; ret", "!unchecked:; endbr64", "setjmp@PLT; endbr64", "notrack jmp"],
    );
    gives("x86", &ir, &[".long 0xc0000002, 4, 1, 0"]);
    assert_eq!(assembly("x86", &ir).matches("endbr64").count(), 4);
    gives("x86", SWITCH, &["!endbr64", "!notrack", "!.note.gnu.property"]);
}

#[test]
fn returns_and_indirect_jumps_are_hardened() {
    let with = |attributes: &str| SWITCH.replacen('{', &format!("{attributes} {{"), 1);
    gives("x86", &with("fn_ret_thunk_extern"), &["jmp __x86_return_thunk", "!ret;"]);
    gives("x86", &with(r#""target-features"="+harden-sls-ret""#), &["ret; int3"]);
    let jumps = assembly("x86", &with(r#""target-features"="+harden-sls-ijmp""#));
    assert!(jumps.split("jmp *").nth(1).unwrap().split("; ").nth(1) == Some("int3"), "{jumps}");
}

#[test]
fn without_a_procedure_linkage_table_routines_are_called_through_the_offset_table_too() {
    let ir = "declare void @g() nonlazybind
        define double @f(double %x) { call void @g()  %r = frem double %x, %x  ret double %r }";
    gives(
        "x86",
        &(ir.to_owned() + &module_flag("RtLibUseGOT", "i32 1")),
        &["*g@GOTPCREL", "*fmod@GOTPCREL", "!@PLT"],
    );
}

/// It keeps 30 values at once.
fn crowded(attributes: &str) -> String {
    let loads: String = (0..30).map(|n| format!("%v{n} = load volatile i64, ptr %p\n")).collect();
    let stores: String = (0..30).map(|n| format!("store volatile i64 %v{n}, ptr %p\n")).collect();
    format!("define void @f(ptr %p) {attributes} {{\n{loads}{stores}ret void }}")
}

#[test]
fn a_reserved_register_is_never_touched() {
    for (name, attributes, register) in [
        ("aarch64", r#""target-features"="+reserve-x18""#, "x18"),
        ("aarch64", r#""target-features"="+reserve-x20""#, "x20"),
        ("riscv", r#""target-features"="+reserve-x9""#, "s1,"),
        ("armv7", r#""target-features"="+reserve-r9""#, "r9"),
        ("x86", r#""frame-pointer"="reserved""#, "%rbp"),
    ] {
        gives(name, &crowded(""), &[register]);
        gives(name, &crowded(attributes), &[&format!("!{register}")]);
    }
}

#[test]
fn a_register_variable_can_be_a_register_that_is_reserved() {
    let ir = r#"define i64 @f() "target-features"="+reserve-x18" {
          %r = call i64 @llvm.read_register.i64(metadata !0)
          ret i64 %r
        }
        !0 = !{!"x18"}"#;
    gives("aarch64", ir, &["mov x0, x18"]);
}

#[test]
fn under_strict_alignment_no_access_is_misaligned() {
    let ir = r#"define void @f(ptr %p, ptr %q) "target-features"="+strict-align" {
          %v = load double, ptr %p, align 4
          store double %v, ptr %q, align 8
          call void @llvm.memcpy.p0.p0.i64(ptr align 2 %p, ptr align 8 %q, i64 4, i1 false)
          ret void
        }"#;
    gives("aarch64", ir, &["[x0, #4]", "strh", "!ldr d0, [x0"]);
}

#[test]
fn without_float_registers_copies_and_unnamed_arguments_use_none() {
    let ir = r#"define void @f(ptr %p, ptr %q, ...) "target-features"="-sse,-sse2,-fp-armv8" {
          call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 32, i1 false)
          call void @llvm.va_start.p0(ptr %p)
          ret void
        }"#;
    gives("x86", ir, &["!xmm"]);
    gives("aarch64", ir, &["!str q"]);
}

#[test]
fn a_processor_brings_its_features() {
    let count = |cpu: &str| {
        format!(
            r#"define i32 @f(i32 %x) "target-cpu"="{cpu}" {{ %r = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %r }}"#
        )
    };
    gives("x86", &count("haswell"), &["popcnt"]);
    gives("x86", &count("core2"), &["!popcnt"]);
    let levels =
        r#"define void @f() "target-features"="+mips1,+mips2,+mips32,+mips32r2,-mips32r6" { ret void }"#;
    gives("mips", levels, &["f:"]);
}

#[test]
fn the_stack_guard_is_where_the_system_keeps_it() {
    let ir = "define void @f() sspreq { ret void }";
    gives("x86", ir, &["%fs:"]);
    gives(
        "x86",
        &format!("target triple = \"x86_64-unknown-freebsd14\"\n{ir}"),
        &["__stack_chk_guard", "!%fs:"],
    );
    gives("x86", &(ir.to_owned() + &module_flag("stack-protector-guard", "!\"global\"")), &["!%fs:"]);
}

#[test]
fn a_stack_that_may_be_less_aligned_is_realigned_where_that_matters() {
    let ir = |align: u32| {
        let flag = module_flag("override-stack-alignment", "i32 8");
        format!(
            "define void @f(ptr %p) {{ %a = alloca i64, align {align}  store ptr %a, ptr %p  ret void }}{flag}"
        )
    };
    gives("x86", &ir(16), &["andq $-16, %rsp"]);
    gives("x86", &ir(8), &["!andq"]);
}

#[test]
fn a_trap_calls_the_function_that_is_named() {
    let ir = r#"define void @f() { call void @llvm.trap() "trap-func-name"="halt"  unreachable }"#;
    gives("mips", ir, &["%call16(halt)"]);
}

#[test]
fn a_sequentially_consistent_load_has_a_fence_before_it() {
    let ir = "define i64 @f(ptr %p) { %v = load atomic i64, ptr %p seq_cst, align 8  ret i64 %v }";
    gives("ppc64le", ir, &["sync; ld"]);
}

#[test]
fn the_assembler_takes_the_extensions_of_each_function() {
    let ir = r#"define void @f() "target-features"="+zbb,-c" { ret void }"#;
    gives("riscv", ir, &[".option push; .option norvc; .option arch, +zbb; f:", ".option pop"]);
    gives(
        "ppc64le",
        r#"define void @f() "target-features"="+cpu=power9" { ret void }"#,
        &[".machine power9; f:"],
    );
}

#[test]
fn an_unwinder_can_pass_through_arm_code_unless_nothing_unwinds() {
    let ir = |attributes: &str| {
        format!("declare void @g()\ndefine void @f() {attributes} {{ call void @g()  ret void }}")
    };
    gives("armv7", &ir(""), &[".save {lr}; .pad #4", "!.cantunwind"]);
    gives("armv7", &ir(r#""frame-pointer"="all""#), &[".save {lr}; .save {r11}; .setfp r11, sp, #0"]);
    gives("armv7", &ir("nounwind"), &[".cantunwind"]);
}

#[test]
fn only_what_is_stated_is_known_of_an_address() {
    let ir = "define void @g() align 16 prefix i32 0 { ret void }
        define i64 @f() { %low = and i64 ptrtoint (ptr @g to i64), 15  ret i64 %low }";
    gives("x86", ir, &["g@GOTPCREL"]);
    let ir = "@g = external dso_local global i8, !absolute_symbol !0\n!0 = !{i64 0, i64 256}
        define ptr @f() { ret ptr @g }";
    gives("x86", ir, &["g@GOTPCREL"]);
}

#[test]
fn a_constant_that_a_tool_may_patch_is_read() {
    let ir = r#"@g = internal externally_initialized constant [4 x i8] c"abcd"
        define void @f(ptr %p) { call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @g, i64 4, i1 false)  ret void }"#;
    gives("x86", ir, &["g(%rip)"]);
}
