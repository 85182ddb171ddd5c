//! Vectors on x86, without and with AVX2.

use crate::function;
use crate::x86::check;

#[track_caller]
fn check_avx2(result: &str, parameters: &str, body: &str, wanted: &[&str], unwanted: &[&str]) {
    let ir = function(result, parameters, body).replacen(") {", r#") "target-cpu"="x86-64-v3" {"#, 1);
    crate::check("x86", &format!("{ir}declare void @g()"), wanted, unwanted);
}

#[test]
fn a_wide_vector_is_passed_in_one_register() {
    let (parameters, body) = ("<8 x i32> %a, <8 x i32> %b", "%r = sub <8 x i32> %a, %b");
    check_avx2("<8 x i32>", parameters, body, &["vpsubd %ymm1, %ymm0, %ymm0"], &["vzeroupper"]);
    check("<8 x i32>", parameters, body, &["psubd", "psubd"], &["vpsubd"]);
}

#[test]
fn the_upper_halves_are_cleared_before_a_call_that_follows_their_use() {
    let body = "%v = load <8 x i32>, ptr %p; %w = add <8 x i32> %v, %v; store <8 x i32> %w, ptr %p";
    check_avx2("void", "ptr %p", body, &["vpaddd", "vzeroupper", "ret"], &[]);
    check_avx2("void", "ptr %p", &format!("{body}; call void @g()"), &["vpaddd", "vzeroupper", "* g"], &[]);
    check_avx2("void", "ptr %p", &body.replace("<8", "<4"), &["vpaddd"], &["vzeroupper"]);
}

#[test]
fn with_avx_scalars_and_spills_have_its_encodings_too() {
    let body = "%s = fadd double %a, %b; call void @g(); %r = fmul double %s, %s";
    check_avx2("double", "double %a, double %b", body, &["vaddsd", "vmulsd"], &["movsd", "movaps"]);
}

#[test]
fn a_sum_of_lanes_is_a_tree_of_shuffles() {
    let body = "%r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %a)";
    let tree = ["vextractf128", "vpaddd", "vpaddd", "vpaddd", "vmovd"];
    check_avx2("i32", "<8 x i32> %a", body, &tree, &["addl", "vpextrd"]);
}

#[test]
fn a_choice_of_lanes_is_a_blend() {
    let body = "%c = fcmp olt <8 x float> %a, zeroinitializer; %r = select <8 x i1> %c, <8 x float> %a, <8 x float> %b";
    check_avx2("<8 x float>", "<8 x float> %a, <8 x float> %b", body, &["vcmpltps", "vblendvps"], &[]);
}

#[test]
fn a_product_and_a_sum_are_fused_only_where_that_is_allowed() {
    let parameters = "<4 x double> %a, <4 x double> %b";
    let allowed =
        "%r = call <4 x double> @llvm.fmuladd.v4f64(<4 x double> %a, <4 x double> %a, <4 x double> %b)";
    let apart = "%m = fmul <4 x double> %a, %a; %r = fadd <4 x double> %m, %b";
    check_avx2("<4 x double>", parameters, allowed, &["vfmadd231pd"], &["vmulpd"]);
    check_avx2("<4 x double>", parameters, apart, &["vmulpd", "vaddpd"], &["vfmadd231pd"]);
}

#[test]
fn bytes_are_extended_as_they_are_loaded() {
    let body = "%v = load <8 x i8>, ptr %p; %r = zext <8 x i8> %v to <8 x i32>";
    check_avx2("<8 x i32>", "ptr %p", body, &["vpmovzxbd (%rdi), %ymm0"], &[]);
}

#[test]
fn a_masked_store_is_one_instruction() {
    let body = "%m = icmp sgt <8 x i32> %a, zeroinitializer; \
                call void @llvm.masked.store.v8i32.p0(<8 x i32> %a, ptr %p, i32 4, <8 x i1> %m)";
    check_avx2("void", "ptr %p, <8 x i32> %a", body, &["vpcmpgtd", "vmaskmovps (%rdi)"], &["vpextrd"]);
}

/// A loop that adds `%term` to `%sum`, which it computes from the vectors `%a` and `%b`. `after` must give `%r`.
fn summing_loop(lane: &str, term: &str, after: &str) -> String {
    format!(
        "br label %loop; loop:; %i = phi i64 [0, %0], [%next, %loop]; %sum = phi <8 x i32> [zeroinitializer, %0], [%new, %loop]; \
         %pa = getelementptr {lane}, ptr %p, i64 %i; %a = load <8 x {lane}>, ptr %pa, align 1; \
         %pb = getelementptr {lane}, ptr %q, i64 %i; %b = load <8 x {lane}>, ptr %pb, align 1; {term}; \
         %new = add <8 x i32> %term, %sum; %next = add i64 %i, 8; %done = icmp eq i64 %next, %n; \
         br i1 %done, label %end, label %loop; end:; {after}"
    )
}

const POINTERS: &str = "ptr %p, ptr %q, i64 %n";
const TOTAL: &str = "%r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %new)";
const DISTANCES: &str = "%x = zext <8 x i8> %a to <8 x i32>; %y = zext <8 x i8> %b to <8 x i32>; \
    %d = sub <8 x i32> %x, %y; %term = call <8 x i32> @llvm.abs.v8i32(<8 x i32> %d, i1 false)";

#[test]
fn terms_may_go_to_any_lane_of_a_sum_that_is_only_reduced() {
    check_avx2("i32", POINTERS, &summing_loop("i8", DISTANCES, TOTAL), &["vpsadbw"], &["vpabsd", "vpand"]);
    let products = "%x = sext <8 x i16> %a to <8 x i32>; %y = sext <8 x i16> %b to <8 x i32>; %term = mul <8 x i32> %x, %y";
    check("i32", POINTERS, &summing_loop("i16", products, TOTAL), &["pmaddwd"], &["punpcklwd"]);
}

#[test]
fn terms_stay_in_their_lanes_if_anything_else_sees_the_sum() {
    for seen in ["%new", "%sum"] {
        let after = format!("store <8 x i32> {seen}, ptr %p; {TOTAL}");
        check_avx2("i32", POINTERS, &summing_loop("i8", DISTANCES, &after), &["vpabsd"], &["vpsadbw"]);
    }
}

#[test]
fn a_loop_keeps_its_constants_in_registers() {
    let term = "%c = xor <8 x i32> %a, %b; %term = and <8 x i32> %c, splat (i32 77)";
    let body = summing_loop("i32", term, TOTAL);
    check_avx2("i32", POINTERS, &body, &["vmovups (%rip)", "vxorps (%r", "vandps"], &["vandps (%rip)"]);
}

#[test]
fn a_load_is_extended_block_by_block_unless_a_store_lies_between() {
    let body = |between| {
        format!(
            "%a = load <32 x i8>, ptr %p{between}; %r = zext <32 x i8> %a to <32 x i16>; store <32 x i16> %r, ptr %q"
        )
    };
    check_avx2("void", POINTERS, &body(""), &["vpmovzxbw (%rdi)", "vpmovzxbw 16(%rdi)"], &["vextractf128"]);
    check_avx2(
        "void",
        POINTERS,
        &body("; store i8 0, ptr %q"),
        &["vmovups (%rdi)", "movb"],
        &["vpmovzxbw (%rdi)"],
    );
}

#[test]
fn an_average_and_a_high_product_need_no_wider_lanes() {
    let parameters = "<8 x i16> %a, <8 x i16> %b";
    let body = |work| {
        format!(
            "%x = zext <8 x i16> %a to <8 x i32>; %y = zext <8 x i16> %b to <8 x i32>; {work}; %r = trunc <8 x i32> %w to <8 x i16>"
        )
    };
    let average = "%s = add <8 x i32> %x, splat (i32 1); %t = add <8 x i32> %s, %y; %w = lshr <8 x i32> %t, splat (i32 1)";
    check("<8 x i16>", parameters, &body(average), &["pavgw"], &["punpcklwd"]);
    let product = "%t = mul <8 x i32> %x, %y; %w = lshr <8 x i32> %t, splat (i32 16)";
    check("<8 x i16>", parameters, &body(product), &["pmulhuw"], &["punpcklwd"]);
}

#[test]
fn lanes_are_clamped_to_bytes_by_packing_them() {
    let body = "%x = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %a, <4 x i32> zeroinitializer); \
        %y = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %x, <4 x i32> splat (i32 255)); \
        %r = trunc nuw <4 x i32> %y to <4 x i8>";
    check("<4 x i8>", "<4 x i32> %a", body, &["packssdw", "packuswb"], &["pcmpgtd", "pand"]);
}
