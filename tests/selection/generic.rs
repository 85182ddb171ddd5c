//! What the builder and the graph do for every target, seen through one.

use crate::x86::check;
use crate::{function, instructions};

fn count(mnemonic: &str, result: &str, parameters: &str, body: &str) -> usize {
    let lines = instructions("x86", &function(result, parameters, body));
    lines.iter().filter(|line| line.split(' ').next() == Some(mnemonic)).count()
}

fn transfer(name: &str, source: &str, length: u32) -> String {
    format!("call void @llvm.{name}.i64(ptr %d, {source}, i64 {length}, i1 false)")
}

#[test]
fn a_block_may_have_any_number_of_effects() {
    let stores = vec!["store volatile i8 %v, ptr %p"; 70_000].join("; ");
    assert_eq!(count("movb", "void", "ptr %p, i8 %v", &stores), 70_000);
}

#[test]
fn a_short_copy_is_inline_and_its_tail_overlaps() {
    check("void", "ptr %d, ptr %s", &transfer("memcpy.p0.p0", "ptr %s", 0), &["ret"], &["movq", "call"]);
    check(
        "void",
        "ptr %d, ptr %s",
        &transfer("memcpy.p0.p0", "ptr %s", 7),
        &["movl 3(%rdi)"],
        &["movb", "movw"],
    );
    check("void", "ptr %d, ptr %s", &transfer("memcpy.p0.p0", "ptr %s", 4000), &["* memcpy"], &[]);
    check(
        "void",
        "ptr %d, ptr %s",
        &transfer("memcpy.inline.p0.p0", "ptr %s", 4000),
        &["movups"],
        &["* memcpy"],
    );
}

#[test]
fn a_move_loads_everything_first() {
    let wanted = ["movups (%rsi)", "movups (%rsi)", "movups (%rdi)", "movups (%rdi)"];
    check("void", "ptr %d, ptr %s", &transfer("memmove.p0.p0", "ptr %s", 32), &wanted, &["* memmove"]);
}

#[test]
fn a_fill_repeats_its_byte() {
    check("void", "ptr %d", &transfer("memset.p0", "i8 3", 4), &["movl $50529027"], &["* memset"]);
    check("void", "ptr %d", &transfer("memset.p0", "i8 undef", 4), &[], &["movl", "* memset"]);
}

#[test]
fn va_arg_rounds_up_only_what_is_aligned_beyond_a_slot() {
    crate::check(
        "mips",
        &function("i64", "ptr %list", "%r = va_arg ptr %list, i64"),
        &["addiu , 7", "ins", "sw"],
        &[],
    );
    crate::check(
        "mips",
        &function("ptr", "ptr %list", "%r = va_arg ptr %list, ptr"),
        &["addiu , 4", "sw"],
        &["ins"],
    );
}

#[test]
fn vectors_are_split_and_widened() {
    assert_eq!(count("psubw", "<24 x i16>", "<24 x i16> %a, <24 x i16> %b", "%r = sub <24 x i16> %a, %b"), 3);
    assert_eq!(
        count("mulps", "<2 x float>", "<2 x float> %a, <2 x float> %b", "%r = fmul <2 x float> %a, %b"),
        1
    );
}

#[test]
fn an_unrolled_operation_leaves_padding_alone() {
    assert_eq!(count("divl", "<3 x i32>", "<3 x i32> %a, <3 x i32> %b", "%r = urem <3 x i32> %a, %b"), 3);
}

#[test]
fn vscale_is_fixed() {
    check("i32", "", "%v = call i32 @llvm.vscale.i32(); %r = mul i32 %v, 12", &["movl $12"], &["imull"]);
}

#[test]
fn a_harmless_predicated_operation_ignores_its_mask() {
    let body = "%r = call <2 x i64> @llvm.vp.add.v2i64(<2 x i64> %a, <2 x i64> %b, <2 x i1> %m, i32 %n)";
    check("<2 x i64>", "<2 x i64> %a, <2 x i64> %b, <2 x i1> %m, i32 %n", body, &["paddq"], &["je", "jne"]);
}

#[test]
fn a_strict_conversion_stays_though_unused() {
    let call = "%r = call double @llvm.experimental.constrained.fpext.f64.f32(float %x, metadata !\"fpexcept.strict\")";
    check("void", "float %x", call, &["cvtss2sd"], &[]);
}

#[test]
fn a_strict_conversion_must_change_the_width() {
    let convert = |name: &str, to: &str, rounding: &str| {
        let arguments = format!("double %x, {rounding}metadata !\"fpexcept.strict\"");
        function(
            "void",
            "double %x",
            &format!("%r = call {to} @llvm.experimental.constrained.{name}.f64({arguments})"),
        )
    };
    let dynamic = "metadata !\"round.dynamic\", ";
    crate::check("x86", &convert("fptrunc.f32", "float", dynamic), &["cvtsd2ss"], &[]);
    let x86 = isel::Target::named("x86").unwrap();
    for ir in [convert("fptrunc.f64", "double", dynamic), convert("fpext.f64", "double", "")] {
        let refusal = isel::compile(&ir, &x86, &isel::Options::default()).unwrap_err().to_string();
        assert!(refusal.contains("don't fit the intrinsic"), "{refusal}");
    }
}

#[test]
fn a_constant_is_added_to_a_symbol_by_the_assembler() {
    let body =
        "%p = getelementptr i32, ptr @g, i64 5; %q = getelementptr i8, ptr %p, i64 -8; %r = load i32, ptr %q";
    let ir = function("i32", "", body) + "@g = internal global [8 x i32] zeroinitializer";
    crate::check("x86", &ir, &["movl g+12(%rip)"], &["leaq", "addq"]);
}

#[test]
fn the_padding_of_a_widened_vector_touches_no_memory() {
    let body = "%v = load <3 x i32>, ptr %s, align 4; %w = add <3 x i32> %v, %v; store <3 x i32> %w, ptr %d, align 4";
    let whole = ["movups", "movdqu", "movaps (", "paddd (", "* 12("];
    check("void", "ptr %d, ptr %s", body, &["* 8(%rsi)", "paddd", "* 8(%rdi)"], &whole);
}

#[test]
fn arithmetic_on_one_bit_is_logic() {
    check("i1", "i1 %a, i1 %b", "%r = add i1 %a, %b", &["xorl"], &["addl", "leal"]);
    check("i1", "i1 %a, i1 %b", "%r = mul i1 %a, %b", &["andl"], &["imull"]);
}

#[test]
fn constant_pointers_are_compared_at_compile_time() {
    check("i1", "", "%r = icmp ne ptr inttoptr (i8 4 to ptr), null", &["movl $1"], &["cmpq", "testq"]);
    let weak = function("i1", "", "%r = icmp ne ptr @weak, null") + "@weak = extern_weak global i8";
    crate::check("x86", &weak, &["movq weak@GOTPCREL", "setne"], &[]);
}

#[test]
fn a_shift_that_loses_no_bits_may_still_reach_the_sign() {
    check("i32", "i8 %n", "%s = shl nuw i8 1, %n; %r = sext i8 %s to i32", &["shll", "movsbl"], &[]);
    check("i32", "i8 %n", "%s = shl nsw i8 1, %n; %r = sext i8 %s to i32", &["shll"], &["movsbl"]);
}

#[test]
fn constants_that_keep_their_sign_may_still_wrap_as_unsigned() {
    let body = "%a = udiv i8 -1, 1; %m = mul nsw i8 %a, 7; %r = zext i8 %m to i32";
    crate::check("mips", &function("i32", "", body), &["addiu $zero, 249"], &[]);
}

#[test]
fn an_atomic_load_may_be_extended_in_another_block() {
    let body = "%v = load atomic i8, ptr %p acquire, align 1; br label %next; next:; %r = sext i8 %v to i32";
    check("i32", "ptr %p", body, &["* (%rdi)", "movsbl"], &[]);
}

#[test]
fn a_strong_protector_guards_only_arrays_and_exposed_addresses() {
    let is_guarded = |ty: &str, body: &str| {
        let ir = function("void", "ptr %out, i64 %i", &format!("%p = alloca {ty}; {body}"));
        let lines = instructions("x86", &ir.replacen(") {", ") sspstrong {", 1));
        lines.iter().any(|line| line.contains("__stack_chk_fail"))
    };
    let store_at = |index: &str| format!("%q = getelementptr i32, ptr %p, i64 {index}; store i32 0, ptr %q");
    assert!(!is_guarded("i64", &format!("call void @llvm.lifetime.start.p0(ptr %p); {}", store_at("1"))));
    assert!(is_guarded("{i8, [2 x i8]}", "store i8 0, ptr %p"));
    for index in ["2", "-1", "%i"] {
        assert!(is_guarded("i64", &store_at(index)), "{index}");
    }
    for body in ["store ptr %p, ptr %out", "call void %out(ptr %p)", "%v = load i128, ptr %p"] {
        assert!(is_guarded("i64", body), "{body}");
    }
}

#[test]
fn an_index_that_is_poison_stays_inside_its_vector() {
    let body = "%i = sub nuw i64 7, %x; %r = insertelement <8 x i16> %v, i16 1, i64 %i";
    check("<8 x i16>", "<8 x i16> %v, i64 %x", body, &["* $7", "subq", "* $7", "movw $1"], &[]);
}

#[test]
fn a_lane_that_overflows_leaves_its_neighbour_alone() {
    let body = "%s = add nuw i8 %a, %b; %v = insertelement <4 x i8> zeroinitializer, i8 %s, i32 1; \
                %u = insertelement <4 x i8> %v, i8 %b, i32 2; \
                %w = bitcast <4 x i8> %u to <2 x i16>; %r = extractelement <2 x i16> %w, i32 1";
    crate::check(
        "mips",
        &function("i16", "i8 zeroext %a, i8 zeroext %b", body),
        &["addu", "andi $v0, 255"],
        &[],
    );
}
