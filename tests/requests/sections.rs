//! Requests that show in the sections and the data.

use crate::{gives, module_flag};

#[test]
fn a_large_variable_without_an_alignment_gets_what_the_optimiser_assumes() {
    gives("x86", "@g = global [17 x i8] zeroinitializer", &[".p2align 4"]);
    gives("x86", "@g = global [16 x i8] zeroinitializer", &["!.p2align"]);
    gives("x86", "@g = global [17 x i8] zeroinitializer, align 1", &["!.p2align"]);
}

#[test]
fn a_pragma_names_the_section_for_each_kind_of_contents() {
    let ir = r#"@z = global i32 0 #0
        @d = global i32 1 #0
        @c = constant i32 1 #0
        define void @f() "implicit-section-name"="code" { ret void }
        attributes #0 = { "bss-section"="zeros" "data-section"="values" "rodata-section"="fixed" }"#;
    gives(
        "x86",
        ir,
        &[r#"zeros,"aw",@nobits"#, r#"values,"aw",@progbits"#, r#"fixed,"a","#, r#"code,"ax","#],
    );
}

#[test]
fn metadata_ties_a_section_to_a_symbol_or_keeps_it_out_of_the_program() {
    let ir = r#"@g = global i32 1
        @about = global i32 2, section "notes", !associated !0
        @more = global i32 3, section "extra", !exclude !1
        @map = constant i32 4, section "__llvm_covmap"
        !0 = !{ptr @g}
        !1 = !{}"#;
    gives("x86", ir, &[r#"notes,"awo",@progbits,g,unique"#, r#"extra,"e""#, r#"__llvm_covmap,"","#]);
}

#[test]
fn sections_of_one_name_whose_flags_differ_stay_apart() {
    let ir = r#"@own = thread_local global i32 1, section "both"
        @shared = global i32 2, section "both""#;
    gives("x86", ir, &[r#"both,"awT",@progbits,unique,1"#, r#"both,"aw",@progbits;"#]);
}

#[test]
fn libraries_that_the_module_needs_are_listed_for_the_linker() {
    gives("x86", "!llvm.dependent-libraries = !{!0}\n!0 = !{!\"m\"}", &[".deplibs", ".asciz \"m\""]);
}

#[test]
fn a_library_reaches_its_own_exports_through_private_aliases() {
    let ir = "@g = dso_local global i32 0\ndefine ptr @f() { ret ptr @g }";
    gives("x86", ir, &[".Lg0.g(%rip)", ".set .Lg0.g, g", ".globl g"]);
    gives("x86", &(ir.to_owned() + &module_flag("PIE Level", "i32 2")), &["leaq g(%rip)", "!.set"]);
}

#[test]
fn in_the_medium_model_only_large_data_is_far() {
    let ir = "@large = internal global [65537 x i8] zeroinitializer
        @small = internal global [65536 x i8] zeroinitializer
        define void @f(ptr %p) { store volatile ptr @large, ptr %p  store volatile ptr @small, ptr %p  ret void }";
    let medium = ir.to_owned() + &module_flag("Code Model", "i32 3");
    gives("x86", &medium, &[r#".lbss,"awl""#, "$large@GOTOFF", "small(%rip)"]);
    gives("x86", ir, &["!.lbss", "large(%rip)"]);
}

#[test]
fn a_relative_pointer_to_a_function_of_another_module_goes_to_a_stub() {
    let ir = "declare void @g()
        @t = constant { i32, i32 } { i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @g to i64),
                                                                i64 ptrtoint (ptr @t to i64)) to i32) }";
    gives("x86", ir, &["R_X86_64_PLT32, g+4"]);
}

#[test]
fn the_signature_that_a_sanitiser_checks_lies_just_before_the_function() {
    let ir = "define void @f() !func_sanitize !0 { ret void }\n!0 = !{i32 7, i32 9}";
    gives("x86", ir, &[".4byte 7; .4byte 9; f:"]);
}
