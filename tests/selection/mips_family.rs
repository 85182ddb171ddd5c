//! Release 6 and MIPS64, and the rules that they share with MIPS32 release 2.

use isel::{Options, Target};

use crate::{check, function, instructions};

const RELEASE_6: &str = "target triple = \"mipsisa32r6el-unknown-linux-gnu\"\n";

#[track_caller]
fn on_release_6(result: &str, parameters: &str, body: &str, wanted: &[&str], unwanted: &[&str]) {
    check("mips", &format!("{RELEASE_6}{}", function(result, parameters, body)), wanted, unwanted);
}

#[track_caller]
fn on_mips64(result: &str, parameters: &str, body: &str, wanted: &[&str], unwanted: &[&str]) {
    check("mips64", &function(result, parameters, body), wanted, unwanted);
}

/// The position and the size of each field that is not the whole integer.
fn fields(bits: u32) -> impl Iterator<Item = (u32, u32)> {
    let all = (0..bits).flat_map(move |position| (1..=bits - position).map(move |size| (position, size)));
    all.filter(move |&(_, size)| size < bits)
}

/// Inserts `%b` into `%a` at every field, with the `or` in both orders. Gives the number of fields.
fn every_field_is_inserted(target: &str, bits: u32, mnemonic: &str) -> usize {
    let (mut module, mut wanted) = (String::new(), Vec::new());
    for (position, size) in fields(bits) {
        let mask = ((1_i128 << size) - 1) << position;
        for (order, operands) in ["%kept, %new", "%new, %kept"].into_iter().enumerate() {
            let body = format!(
                "%kept = and T %a, {}; %moved = shl T %b, {position}; %new = and T %moved, {mask}; %r = or T {operands}",
                !mask & ((1 << bits) - 1)
            );
            let text = function("T", "T %a, T %b", &body).replace('T', &format!("i{bits}"));
            module += &text.replace("@f", &format!("@f{position}_{size}_{order}"));
            wanted.push(format!("{mnemonic} $a0, $a1, {position}, {size}"));
        }
    }
    let mut found = instructions(target, &module);
    found.retain(|line| !["jr", "move", "nop"].iter().any(|other| line.starts_with(other)));
    assert_eq!(found.iter().zip(&wanted).find(|(found, wanted)| found != wanted), None);
    assert_eq!(found.len(), wanted.len());
    wanted.len() / 2
}

#[test]
fn every_field_of_a_word_is_one_ins_in_both_orders() {
    assert_eq!(every_field_is_inserted("mips", 32, "ins"), 527);
}

#[test]
fn every_field_of_a_doubleword_is_one_dins_in_both_orders() {
    assert_eq!(every_field_is_inserted("mips64", 64, "dins"), 2079);
}

#[test]
fn a_field_of_a_doubleword_is_extracted() {
    on_mips64(
        "i64",
        "i64 %a",
        "%s = lshr i64 %a, 40; %r = and i64 %s, 1023",
        &["dext $a0, 40, 10"],
        &["andi"],
    );
    on_mips64(
        "i64",
        "i64 %a",
        "%s = ashr i64 %a, 3; %r = and i64 %s, 1099511627775",
        &["dext 3, 40"],
        &["dsra"],
    );
    on_mips64("i64", "i64 %a", "%s = ashr i64 %a, 62; %r = and i64 %s, 31", &["dsra", "andi"], &["dext"]);
}

#[test]
fn a_sign_is_inserted_into_a_whole_register() {
    let body = "%r = call double @llvm.copysign.f64(double %x, double %y)";
    on_mips64("double", "double %x, double %y", body, &["dmfc1", "dins 63, 1", "dmtc1"], &["mfhc1"]);
}

#[test]
fn a_word_is_extended_only_where_nothing_promises_that_it_is() {
    let body = "%sum = add i32 %a, 1; %r = sext i32 %sum to i64";
    on_mips64("i64", "i32 signext %a", body, &["addiu"], &["sll"]);
    on_mips64("i64", "i32 %a", body, &["sll $a0, 0", "addiu"], &[]);
    on_mips64("i64", "i32 signext %a", "%r = zext i32 %a to i64", &["dext 0, 32"], &[]);
}

#[test]
fn frozen_poison_is_a_word_like_any_other() {
    let body = "%low = trunc nsw i64 %a to i32; %word = freeze i32 %low; %r = sext i32 %word to i64";
    on_mips64("i64", "i64 %a", body, &["sll $a0, 0"], &[]);
    on_mips64("i64", "i64 %a", "%low = trunc nsw i64 %a to i32; %r = sext i32 %low to i64", &[], &["sll"]);
}

#[test]
fn a_double_is_selected_by_a_word() {
    let body = "%r = select i1 %c, double %x, double %y";
    on_release_6("double", "double %x, double %y, i1 %c", body, &["mtc1", "sel.d"], &["movn.d", "mthc1"]);
    let body = format!("%c = fcmp olt double %x, %y; {body}");
    on_release_6("double", "double %x, double %y", &body, &["cmp.lt.d", "sel.d"], &["mfc1", "mtc1"]);
}

#[test]
fn release_6_divides_into_any_register() {
    on_release_6("i32", "i32 %a, i32 %b", "%r = srem i32 %a, %b", &["teq $a1, $zero, 7", "mod"], &["mfhi"]);
    on_release_6("i32", "i32 %a", "%r = udiv i32 %a, 10", &["muhu"], &["multu", "teq"]);
}

#[test]
fn release_6_loads_from_any_address() {
    on_release_6("i32", "ptr %p", "%r = load i32, ptr %p, align 1", &["lw"], &["lwl", "lbu"]);
}

#[test]
fn no_jump_follows_a_compact_branch() {
    let stop = "call void @llvm.trap(); unreachable";
    let body = format!(
        "%less = icmp slt i32 %a, %b; br i1 %less, label %stop, label %next; next:; \
         %same = icmp eq i32 %a, %c; br i1 %same, label %stop, label %on; stop:; {stop}; on:"
    );
    let lines =
        instructions("mips", &format!("{RELEASE_6}{}", function("void", "i32 %a, i32 %b, i32 %c", &body)));
    let mnemonics = Vec::from_iter(lines.iter().filter_map(|line| line.split(' ').next()));
    assert!(matches!(mnemonics[..4], ["bltc" | "bgec", "nop", "beqc" | "bnec", "nop"]), "{lines:#?}");
}

#[test]
fn a_compact_branch_never_gets_one_register_twice() {
    let body = "%b = freeze i32 %a; %less = icmp slt i32 %a, %b; br i1 %less, label %stop, label %on; \
                stop:; call void @llvm.trap(); unreachable; on:";
    on_release_6("void", "i32 %a", body, &["slt $a0, $a0"], &["bltc", "bgec"]);
}

#[test]
fn all_of_a_module_is_for_one_release() {
    let compile = |second: &str, cpu: Option<&str>| {
        let ir = format!(
            "define void @f() \"target-cpu\"=\"mips32r6\" \"target-features\"=\"+fp64,+nan2008\" {{ ret void }}
             define void @g() \"target-cpu\"=\"{second}\" {{ ret void }}"
        );
        let mut options = Options::default();
        options.cpu = cpu.map(String::from);
        isel::compile(&ir, &Target::named("mips").unwrap(), &options).map_err(|errors| errors.to_string())
    };
    assert!(compile("mips32r6", None).unwrap().contains(".module arch=mips32r6"));
    assert_eq!(compile("mips32r2", Some("mips32r6")), compile("mips32r6", None));
    assert!(compile("mips32r2", None).unwrap_err().contains("`mips32r6` must be on for all of a module"));
}
