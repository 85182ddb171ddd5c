use isel_dsl::Code;

use crate::toy;

/// There is exactly one diagnostic, and it mentions each of `words`.
#[track_caller]
pub fn reported(removed: &[&str], added: &str, code: Code, words: &[&str]) {
    let errors = toy(removed, added).1;
    let text = errors.iter().map(|(_, drawn)| format!("{drawn}\n")).collect::<String>();
    assert!(errors.iter().map(|(error, _)| error.code).eq([Some(code)]), "{text}");
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
}

#[track_caller]
pub fn accepted(removed: &[&str], added: &str) {
    let text = toy(removed, added).1.into_iter().map(|(_, drawn)| drawn + "\n").collect::<String>();
    assert!(text.is_empty(), "{text}");
}

#[test]
fn a_complete_target_is_accepted() {
    accepted(&[], "");
}

#[test]
fn a_missing_operation_is_reported_once_with_a_skeleton() {
    reported(&["def XOR"], "", Code::MissingRule, &["`xor<i32>`", "pat select_xor: (xor<i32> $a, $b) =>"]);
    reported(&["def SLT"], "", Code::MissingRule, &["`slt<i32>`"]);
    reported(&["def ADD "], "", Code::MissingRule, &["`add<i32>`", "takes only some of them"]);
}

#[test]
fn what_needs_a_feature_is_missing_without_it() {
    reported(
        &["def TRAP"],
        r#"def TRAP : Inst { if fast; asm = "trap"; sem = (trap); }"#,
        Code::MissingRule,
        &["`trap`"],
    );
    accepted(&["def TRAP"], r#"unsupported trap, debug_trap "it never stops";"#);
}

#[test]
fn guards_may_share_out_the_symbols_but_must_leave_none() {
    let load = r#"def LA : Inst { outs = (R:$d); ins = (Symbol:$s); asm = "la $d, $s"; sem = $s; pattern = false; }
        pat near: (symbol $s) => (LA $s) if is_local($s);"#;
    reported(&["def LA"], load, Code::MissingRule, &["`symbol`", "`near` takes only some"]);
    accepted(&["def LA"], &format!("{load} pat far: (symbol $s) => (MOV (LA $s)) if !is_local($s);"));
}

#[test]
fn an_operand_must_take_a_bare_register() {
    reported(&["match any_address"], "", Code::MissingRule, &["`Addr`", "match any_value: $x => (At $x"]);
}

#[test]
fn every_constant_needs_a_rule_that_ends() {
    reported(&["pat any_constant"], "", Code::MissingRule, &["`i32` constant"]);
    for result in ["(OR #($c & ~0xffff), #($c & 0xffff))", "(ADDI #($c - 1), 1)"] {
        let rule = format!("pat halves: i32:(const $c) => {result};");
        reported(&["pat any_constant"], &rule, Code::EndlessConstant, &["`halves`"]);
    }
}

#[test]
fn a_loop_of_lowerings_is_named() {
    let rules = "lower or_by_xor: (or<i32> $a, $b) => (xor (xor $a, $b), (and $a, $b));
        lower xor_by_or: (xor<i32> $a, $b) => (sub (or $a, $b), (and $a, $b));";
    reported(
        &["def OR", "def XOR"],
        rules,
        Code::LoweringLoop,
        &["`or<i32>` -> `xor<i32>`", "or_by_xor", "xor_by_or"],
    );
    accepted(&["def OR"], rules.lines().next().unwrap());
}

#[test]
fn a_loop_through_the_prelude_counts() {
    let rule = "lower turn: (rotr<i32> $x, $n) => (rotl $x, (sub 0, $n));";
    reported(&[], rule, Code::LoweringLoop, &["turn", "rotate_left"]);
}

#[test]
fn a_rule_that_always_loses_is_dead() {
    reported(
        &[],
        "pat slow: (sub<i32> $a, $b) => (MOV (SUB $a, $b));",
        Code::DeadRule,
        &["`slow`", "`SUB`", "costs less"],
    );
    reported(
        &[],
        "pat one [priority(-1)]: (sub<i32> 1, $b) => (SUB 1, $b);",
        Code::DeadRule,
        &["higher priority"],
    );
    reported(
        &[],
        "pat mirror: (sgt<i32> $a, $b) => (MOV (SLT $b, $a));",
        Code::DeadRule,
        &["`mirror`", "`SLT`"],
    );
    reported(
        &[],
        "lower never: (or<i32> $a, $b) => (or $b, $a);",
        Code::DeadRule,
        &["a pattern takes every `or<i32>`"],
    );
}

#[test]
fn a_tie_names_both_rules() {
    reported(&[], r#"def XOR2 : Binary<"eor", xor>;"#, Code::AmbiguousRules, &["`XOR`", "`XOR2`"]);
}

#[test]
fn a_state_may_not_be_overwritten_on_its_way() {
    let rule = |high| {
        format!(
            "pat wide: (add_parts<i32> $a, $b, $c, $d) => {{ let $low, $f = (ADDC $a, $c); yield $low, (ADDX {high}, $d, $f); }};"
        )
    };
    reported(&[], &rule("(AND $low, $b)"), Code::ClobberedState, &["`AND` overwrites `CARRY` before `ADDX`"]);
    accepted(&[], &rule("(AND $b, $b)"));
    accepted(&[], &rule("(OR $low, $b)"));
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let twins = "foreach n in 1..150 { pat twin{n}: (add $a, $b) => (ADD $a, $b); }";
    let input = isel_dsl::Input::text("toy.isel", 1, format!("{}{twins}", include_str!("toy.isel")), "");
    let loaded = isel_dsl::compile(&input, None);
    assert_eq!((loaded.target.is_none(), loaded.diagnostics.len()), (true, 100));
    assert_eq!(loaded.diagnostics[99].code, Some(Code::AmbiguousRules));
}
