//! Rules and instructions that are never used, and gaps that only some programs meet.

use isel_dsl::Code;

use crate::checks::{accepted, reported};

const SCALE: &str = "def Scale : Node { outs = (i32:$d); ins = (i32:$a, i32:$b); sem = (mul $a, $b); }";

#[test]
fn a_pattern_that_the_graph_simplifies_never_fires() {
    for (rule, reason) in [
        ("pat p: (sub $a, short:$c) => (SUB $a, $c);", "`sub` becomes `add`"),
        ("pat p: (xor<i32> $a, $a) => (LI 0);", "`xor` becomes a constant"),
        ("pat p: (mul<i32> $a, 1) => (MOV $a);", "`mul` is simplified"),
        ("combine p: (sub<i32> $a, (const $c)) => (add $a, #(-$c));", "`sub` becomes `add`"),
    ] {
        reported(&[], rule, Code::NeverFires, &["`p`", reason]);
    }
    accepted(&[], "pat p: (sub short:$c, $a) => (SUB (LI $c), $a);");
    // Only a combine turns this into a shift, and none runs at -O0.
    accepted(&[], "pat p: (mul<i32> $a, 2) => (ADD $a, $a);");
}

fn guarded_pair(preferred: &str, other: &str) -> String {
    format!(
        r#"def faster : Feature {{ name = "faster"; implies = [fast]; }}
        fn above(c, limit) = c > limit;
        fn endless(c) = endless(c) && endless(c);
        pat first [priority(2)]: (or<i32> $a, (const $c)) => (OR $a, $c) if {preferred};
        pat second [priority(1)]: (or<i32> $a, (const $c)) => (OR $c, $a) if {other};"#
    )
}

#[test]
fn a_weaker_guard_that_comes_first_leaves_nothing_for_a_stronger_one() {
    for (weak, strong) in [
        ("$c > 5", "$c > 10"),
        ("fits_signed($c, 20)", "fits_signed($c, 16)"),
        ("$c & 1 == 0", "$c & 3 == 0"),
        ("$c % 2 == 1", "$c % 8 == 5"),
        ("$c != 0", "is_power_of_two($c)"),
        ("$c & 1 != 0", "is_low_mask($c)"),
        ("$c > 5", "$c == 7000 || $c == 9000"),
        ("$c < 0 || $c > 5", "$c > 1000"),
        ("above($c, 5)", "above($c, 5000)"),
        ("fast", "faster && $c > 0"),
        ("known_zero($a, 1)", "known_zero($a, 3)"),
    ] {
        reported(&[], &guarded_pair(weak, strong), Code::NeverFires, &["`second` never fires", "`first`"]);
        accepted(&[], &guarded_pair(strong, weak));
    }
}

#[test]
fn a_guard_that_may_have_no_value_shadows_nothing() {
    accepted(&[], &guarded_pair("log2($c) == 3 || $c < 0", "$c < -1000"));
    accepted(&[], &guarded_pair("endless($c)", "$c > 1000"));
}

#[test]
fn a_feature_may_not_take_away_the_only_rule() {
    let xor = |guard: &str| {
        format!(
            r#"def base : Feature {{ name = "base"; default = true; }}
            def XOR : Binary<"xor", xor> {{ if {guard}; }}"#
        )
    };
    for (guard, setting) in [("base", "`-base`"), ("!fast", "`+fast`"), ("base || !fast", "`+fast,-base`")] {
        reported(&["def XOR"], &xor(guard), Code::Gap, &[setting, "`xor<i32>`", "`XOR`"]);
    }
    let other_way = "lower by_parts: (xor<i32> $a, $b) => (sub (or $a, $b), (and $a, $b));";
    accepted(&["def XOR"], &(xor("base") + other_way));
    let assuming =
        r#"target toy { triples = ["toy-*"]; assumes = ["+base"]; endian = little; pointer = i32; }"#;
    accepted(&["def XOR", "target toy"], &(xor("base") + assuming));
}

#[test]
fn a_feature_may_not_bring_in_a_lowering_that_loops() {
    let rule = |result| format!("lower turn: (mul<i32> $a, $b) => {result} if fast;");
    reported(
        &[],
        &rule("(sub 0, (mul (sub 0, $a), $b))"),
        Code::Gap,
        &["`+fast`", "`mul<i32>` never ends", "`turn`"],
    );
    accepted(&[], &rule(r#"(runtime<i32> "__mulsi3", $b, $a)"#));
}

#[test]
fn no_constant_may_fall_between_the_guards() {
    for (guard, constant) in [("$c >> 12 != 0x5a5a", "0x5a5a000"), ("bits($c, 23, 16) != 0x5a", "0x5a0000")] {
        let rule =
            format!("pat most: i32:(const $c) => (LW #bits($c, 31, 16), #bits($c, 15, 0)) if {guard};");
        reported(&["pat any_constant"], &rule, Code::Gap, &[constant]);
    }
}

#[test]
fn a_node_must_be_selected_with_every_constant_that_it_is_made_with() {
    let rules = |constant| {
        format!(
            r#"{SCALE} def MULI : WithShort<"mul", Scale>;
            lower scale: (mul<i32> $x, {constant}) => (Scale $x, $c);"#
        )
    };
    reported(&[], &rules("(const $c)"), Code::Gap, &["`scale`", "`Scale`", "$c = 0xffff7fff"]);
    accepted(&[], &rules("short:$c"));
}

#[test]
fn constants_that_a_guard_singles_out_may_not_be_built_from_each_other() {
    let rule =
        "pat near [priority(1)]: i32:(const $c) => (XOR #($c ^ 1), 1) if $c == 0x12344 || $c == 0x12345;";
    reported(&[], rule, Code::Gap, &["0x12344 never ends", "`near`"]);
}

#[test]
fn every_call_of_an_intrinsic_must_be_selected() {
    let node = |amount| {
        format!(
            r#"def Mix : Node {{ intrinsic = "llvm.toy.mix"; outs = (i32:$d); ins = (i32:$a, {amount}:$b); sem = (unknown); }}"#
        )
    };
    let with_short = r#"def MIX : WithShort<"mix", Mix>;"#;
    reported(&[], &node("i32"), Code::Gap, &["`llvm.toy.mix`"]);
    reported(&[], &(node("i32") + with_short), Code::Gap, &["`llvm.toy.mix`"]);
    reported(&[], &(node("half") + with_short), Code::Gap, &["$b = 0x"]);
    accepted(&[], &(node("short") + with_short));
    accepted(&[], &(node("i32") + r#"def MIX : Binary<"mix", Mix> { if fast; }"#));
}

#[test]
fn an_instruction_needs_something_that_selects_it() {
    let clear = |more| {
        format!(
            r#"def CLEAR : Inst {{ outs = (R:$d); ins = (R:$s); asm = "clear $d, $s"; sem = 0; {more} }}"#
        )
    };
    reported(&[], &clear(""), Code::Unselected, &["`CLEAR`", "every input"]);
    accepted(&[], &clear("pattern = false;"));
    accepted(&[], &(clear("") + "pat clear: (and<i32> $a, (xor $a, -1)) => (CLEAR $a);"));
}

#[test]
fn a_node_that_is_matched_needs_something_that_makes_it() {
    let selected = format!(r#"{SCALE} def MUL : Binary<"mul", Scale>;"#);
    reported(&[], &selected, Code::Unselected, &["`MUL`", "`Scale`"]);
    accepted(&[], &(selected + "lower scale: (mul<i32> $a, $b) => (Scale $a, $b);"));
}

#[test]
fn a_renamed_routine_must_be_one_that_is_called() {
    let renamed = |name| format!(r#"def Own : Runtime {{ name = "{name}"; symbol = "own"; }}"#);
    reported(&[], &renamed("__mulsi"), Code::UnknownRoutine, &["`__mulsi3`"]);
    for name in ["__mulsi3", "memcpy", "tanf", "__atomic_load_8", "__nesf2"] {
        accepted(&[], &renamed(name));
    }
    accepted(
        &[],
        &(renamed("reverse") + r#"lower by_call: (bitreverse<i32> $a) => (runtime<i32> "reverse", $a);"#),
    );
}
