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
