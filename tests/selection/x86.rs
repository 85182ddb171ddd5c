use crate::function;

#[track_caller]
pub fn check(result: &str, parameters: &str, body: &str, wanted: &[&str], unwanted: &[&str]) {
    crate::check("x86", &function(result, parameters, body), wanted, unwanted);
}

#[test]
fn a_two_word_shift_is_a_double_shift_and_two_moves() {
    check(
        "i128",
        "i128 %x, i128 %n",
        "%r = lshr i128 %x, %n",
        &["shrdq %cl", "testb $64"],
        &["call", "je", "jne"],
    );
    check(
        "i128",
        "i128 %x, i128 %n",
        "%m = and i128 %n, 31; %r = shl i128 %x, %m",
        &["shldq %cl"],
        &["testb"],
    );
}

#[test]
fn a_dynamic_alloca_keeps_the_stack_aligned() {
    let body = "%p = alloca i32, i64 %n, align 64; store volatile i32 0, ptr %p";
    check("void", "i64 %n", body, &["movq %rsp, %rbp", "subq", "andq $-64"], &[]);
}

#[test]
fn an_address_takes_a_base_a_scaled_index_and_an_offset() {
    let body =
        "%q = getelementptr {i32, i32}, ptr %p, i64 %i, i32 1; %v = load i32, ptr %q; %r = add i32 %v, %a";
    check("i32", "ptr %p, i64 %i, i32 %a", body, &["addl 4(%rdi,%rsi,8)"], &["leaq", "shlq"]);
}

#[test]
fn a_load_is_not_folded_past_a_store() {
    let body = "%v = load i32, ptr %p; store i32 7, ptr %q; %r = xor i32 %v, %a";
    check("i32", "ptr %p, ptr %q, i32 %a", body, &["movl (%rdi)", "movl $7", "xorl"], &["xorl (%rdi)"]);
}

#[test]
fn memory_is_updated_in_place() {
    check(
        "void",
        "ptr %p",
        "%v = load i16, ptr %p; %w = or i16 %v, 12; store i16 %w, ptr %p",
        &["orw $12"],
        &["movzwl"],
    );
}

#[test]
fn a_spilled_value_is_read_from_its_slot() {
    let clobbers = [
        "rbx", "rbp", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
    ];
    let clobbers = clobbers.map(|name| format!("~{{{name}}}")).join(",");
    let body = format!("call void asm sideeffect \"\", \"{clobbers}\"(); %r = sub i32 %a, %b");
    check("i32", "i32 %a, i32 %b", &body, &["movl (%rsp)", "subl (%rsp)"], &[]);
}

#[test]
fn a_long_double_is_refused_without_a_red_zone() {
    let compile = |ty: &str| {
        let ir = function(ty, &format!("{ty} %a"), &format!("%r = fadd {ty} %a, %a"));
        let target = isel::Target::named("x86").unwrap();
        isel::compile(&ir.replacen(") {", ") noredzone {", 1), &target, &isel::Options::default())
    };
    assert!(compile("double").is_ok());
    assert!(compile("x86_fp80").unwrap_err().to_string().contains("`f80` needs the red zone"));
}

#[test]
fn a_split_stack_is_refused_beside_a_static_chain() {
    let ir = function("void", "ptr nest %chain", "").replacen(") {", ") \"split-stack\" {", 1);
    let refusal = isel::compile(&ir, &isel::Target::named("x86").unwrap(), &isel::Options::default());
    assert!(refusal.unwrap_err().to_string().contains("with a `nest` argument"));
}

#[test]
fn a_comparison_of_floats_chooses_between_floats_without_a_branch() {
    let body = "%c = fcmp ogt double %a, %b; %r = select i1 %c, double %x, double %y";
    check("double", "double %a, double %b, double %x, double %y", body, &["cmpltsd", "orps"], &["ucomisd"]);
}

#[test]
fn half_of_a_signed_number_takes_one_arithmetic_shift() {
    check("i32", "i32 %a", "%r = sdiv i32 %a, 2", &["shrl $31", "sarl $1"], &["sarl $31"]);
}
