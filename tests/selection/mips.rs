use crate::{function, instructions};

#[track_caller]
fn check(result: &str, parameters: &str, body: &str, wanted: &[&str], unwanted: &[&str]) {
    crate::check("mips", &function(result, parameters, body), wanted, unwanted);
}

const WORDS: &str = "i32 %a, i32 %b";
const DOUBLES: &str = "double %x, double %y";

#[test]
fn a_quotient_and_a_remainder_share_one_division() {
    let both = function("i32", WORDS, "%q = udiv i32 %a, %b; %m = urem i32 %a, %b; %r = add i32 %q, %m");
    assert_eq!(instructions("mips", &both).iter().filter(|line| line.starts_with("divu")).count(), 1);
    check("i32", WORDS, "%r = sdiv i32 %a, %b", &["div", "mflo"], &["mfhi"]);
}

#[test]
fn a_division_traps_on_zero() {
    check("i32", WORDS, "%r = srem i32 %a, %b", &["div $zero, $a0, $a1", "teq $a1, $zero, 7"], &[]);
    check("i32", WORDS, "%r = srem i32 %a, 10", &["mult"], &["div", "teq"]);
}

#[test]
fn a_float_comparison_may_be_tested_for_false() {
    check("i1", DOUBLES, "%r = fcmp uge double %x, %y", &["c.olt.d $f12, $f14", "movt $zero"], &[]);
    check("i1", DOUBLES, "%r = fcmp olt double %x, %y", &["c.olt.d $f12, $f14", "movf $zero"], &[]);
}

#[test]
fn a_branch_reads_the_condition_bit() {
    let body = "%c = fcmp ord double %x, %y; br i1 %c, label %on, label %stop; stop:; call void @llvm.trap(); unreachable; on:";
    check("void", DOUBLES, body, &["c.un.d", "bc1t"], &["movt", "movf"]);
}

#[test]
fn a_selection_reads_the_condition_bit() {
    let body = "%c = fcmp ueq double %x, %y; %r = select i1 %c, double %x, double %y";
    check("double", DOUBLES, body, &["c.ueq.d", "* $fcc0"], &["bc1t", "bc1f"]);
}

#[test]
fn a_zero_arm_is_the_zero_register() {
    check(
        "i32",
        WORDS,
        "%c = icmp ult i32 %a, %b; %r = select i1 %c, i32 %b, i32 0",
        &["sltu", "movz $zero"],
        &[],
    );
}

#[test]
fn adjacent_constants_need_no_move() {
    for arms in ["i32 8, i32 7", "i32 7, i32 8"] {
        check(
            "i32",
            WORDS,
            &format!("%c = icmp sgt i32 %a, %b; %r = select i1 %c, {arms}"),
            &["slt"],
            &["movn", "movz"],
        );
    }
}

#[test]
fn a_field_is_extracted() {
    check("i32", WORDS, "%s = ashr i32 %a, 9; %r = and i32 %s, 31", &["ext $a0, 9, 5"], &["sra", "andi"]);
    check("i32", WORDS, "%s = ashr i32 %a, 30; %r = and i32 %s, 31", &["sra", "andi"], &["ext"]);
    check("i32", WORDS, "%r = and i32 %a, 1048575", &["ext $a0, 0, 20"], &["lui"]);
}

#[test]
fn a_field_is_inserted_whichever_way_the_or_is_written() {
    let parts = "%kept = and i32 %a, -241; %s = shl i32 %b, 4; %new = and i32 %s, 240";
    for operands in ["%kept, %new", "%new, %kept"] {
        check("i32", WORDS, &format!("{parts}; %r = or i32 {operands}"), &["ins $a1, 4, 4"], &["or", "sll"]);
    }
    check("i32", WORDS, &format!("{}; %r = or i32 %kept, %new", parts.replace("-241", "-113")), &["or"], &[]);
}

#[test]
fn a_jump_table_is_read_through_lo() {
    let cases: String = (0..8).map(|n| format!("i32 {n}, label %c{n} ")).collect();
    let blocks: String =
        (0..8).map(|n| format!("c{n}:; store volatile i32 {n}, ptr %p; br label %end; ")).collect();
    let body = format!("switch i32 %a, label %end [{cases}]; {blocks}end:");
    check("void", "i32 %a, ptr %p", &body, &["lw %got(", "lw %lo(", "addu $gp", "jr"], &[]);
}

#[test]
fn an_update_is_one_loop() {
    check(
        "i32",
        "ptr %p, i32 %v",
        "%r = atomicrmw nand ptr %p, i32 %v monotonic",
        &["ll", "and", "nor", "sc", "beqz"],
        &["sync"],
    );
    check(
        "i16",
        "ptr %p, i16 %v",
        "%r = atomicrmw sub ptr %p, i16 %v monotonic",
        &["sllv", "ll", "subu", "sc", "srlv"],
        &["sh"],
    );
}

#[test]
fn a_compare_and_swap_leaves_on_a_mismatch() {
    for (ty, wanted) in
        [("i32", &["ll", "bne", "sc", "beqz"][..]), ("i8", &["ll", "and", "bne", "sc", "beqz"])]
    {
        let body = format!(
            "%pair = cmpxchg ptr %p, {ty} %a, {ty} %b monotonic monotonic; %r = extractvalue {{{ty}, i1}} %pair, 1"
        );
        check("i1", &format!("ptr %p, {ty} %a, {ty} %b"), &body, wanted, &["sb"]);
    }
}

#[test]
fn unnamed_registers_are_saved() {
    check(
        "void",
        "ptr %list, i32 %a, ...",
        "call void @llvm.va_start.p0(ptr %list)",
        &["sw $a2", "sw $a3"],
        &["sw $a1"],
    );
}

#[test]
fn a_sign_is_inserted() {
    let body = "%r = call double @llvm.copysign.f64(double %x, double %y)";
    check("double", DOUBLES, body, &["mfhc1", "ins 31, 1", "mthc1"], &["abs.d", "neg.d"]);
}

#[test]
fn the_frame_can_be_asked_about() {
    check("ptr", "", "%r = call ptr @llvm.returnaddress(i32 0)", &["move $v0, $ra"], &[]);
    check("ptr", "", "%r = call ptr @llvm.frameaddress.p0(i32 0)", &["move $v0, $fp"], &[]);
    check("ptr", "", "%r = call ptr @llvm.eh.dwarf.cfa(i32 0)", &["addiu $v0, $sp, 0"], &[]);
    let deeper = function("ptr", "", "%r = call ptr @llvm.returnaddress(i32 1)");
    assert!(isel::compile(&deeper, &isel::Target::named("mips").unwrap(), &Default::default()).is_err());
}

#[test]
fn orderings_are_fences() {
    check("void", "ptr %p", "store atomic i32 1, ptr %p seq_cst, align 4", &["sync", "sw", "sync"], &[]);
    check("i32", "ptr %p", "%r = load atomic i32, ptr %p monotonic, align 4", &["lw"], &["sync"]);
}

#[test]
fn a_long_shift_is_inline() {
    check("i64", "i64 %x, i64 %n", "%r = lshr i64 %x, %n", &["srlv", "andi 32"], &["jalr", "beq", "bne"]);
}

#[test]
fn a_converted_integer_is_stored_from_the_fpu() {
    let body = |align| format!("%n = fptosi double %x to i32; store i32 %n, ptr %p, align {align}");
    check("void", "double %x, ptr %p", &body(4), &["trunc.w.d", "swc1"], &["mfc1"]);
    check("void", "double %x, ptr %p", &body(2), &["trunc.w.d", "mfc1"], &["swc1"]);
}
