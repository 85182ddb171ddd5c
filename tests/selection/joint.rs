//! Patterns with several results or effects, in the examples that have them.

use std::sync::OnceLock;

use isel::{Options, Target};

use crate::function;

/// The instructions of a module, with semicolons between them and no labels.
fn code(example: &str, ir: &str) -> String {
    const EXAMPLES: [&str; 4] = ["aarch64", "armv7", "msp430", "ppc64le"];
    static LOADED: [OnceLock<Target>; 4] = [const { OnceLock::new() }; 4];
    let load = || Target::load(testkit::root().join(format!("examples/{example}.isel"))).unwrap();
    let target = LOADED[EXAMPLES.iter().position(|&it| it == example).unwrap()].get_or_init(load);
    let assembly = isel::compile(ir, target, &Options::default()).unwrap();
    let lines = assembly.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    lines.map(str::trim).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn has(example: &str, ir: &str, wanted: &[&str]) {
    let code = code(example, ir);
    assert!(wanted.iter().all(|part| code.contains(part)), "{code}");
}

/// `*to++ = *from++`, `%n` times. The step comes first if `at` is `next`.
fn copy_loop(word: &str, at: &str) -> String {
    format!(
        "define void @f(ptr %a, ptr %b, {word} %n) {{
        entry:
          br label %loop
        loop:
          %to.old = phi ptr [%a, %entry], [%to.next, %loop]
          %from.old = phi ptr [%b, %entry], [%from.next, %loop]
          %count = phi {word} [%n, %entry], [%left, %loop]
          %left = add {word} %count, -1
          %from.next = getelementptr i8, ptr %from.old, i16 1
          %to.next = getelementptr i8, ptr %to.old, i16 1
          %byte = load i8, ptr %from.{at}
          store i8 %byte, ptr %to.{at}
          %is_done = icmp eq {word} %left, 0
          br i1 %is_done, label %done, label %loop
        done:
          ret void
        }}"
    )
}

#[test]
fn a_loop_moves_its_pointers_and_tests_its_counter_on_the_way() {
    has("aarch64", &copy_loop("i64", "old"), &["[x1], #1", "[x0], #1"]);
    has("aarch64", &copy_loop("i64", "next"), &["[x1, #1]!", "[x0, #1]!"]);
    has("armv7", &copy_loop("i32", "old"), &["[r1], #1", "[r0], #1", "adds r2, r2, #-1; bne"]);
    has("ppc64le", &copy_loop("i64", "next"), &["lbzu", "stbu", "addic. %r5, %r5, -1; bne"]);
    has("msp430", &copy_loop("i16", "old"), &["mov.b @r13+, 0(r12)", "add #-1, r14; jne"]);
}

const NEIGHBOUR: &str = "%q = getelementptr i8, ptr %p, i64 8";

fn aarch64(result: &str, body: &str) -> String {
    code("aarch64", &function(result, "ptr %p, ptr %other, i64 %x, i64 %y", &format!("{NEIGHBOUR}; {body}")))
}

#[test]
fn two_stores_are_paired_only_if_nothing_comes_between() {
    let stores = |between| aarch64("void", &format!("store i64 %y, ptr %q; {between}; store i64 %x, ptr %p"));
    assert_eq!(stores(""), "stp x2, x3, [x0, #0]; ret");
    for between in ["store i8 0, ptr %other", "fence seq_cst"] {
        assert!(!stores(between).contains("stp"), "{between}");
    }
    assert!(
        !aarch64("i64", "store i64 %y, ptr %q; %r = load i64, ptr %other; store i64 %x, ptr %p")
            .contains("stp")
    );
    assert!(!aarch64("void", "store volatile i64 %x, ptr %p; store volatile i64 %y, ptr %q").contains("stp"));
}

#[test]
fn two_loads_are_paired_only_if_the_first_can_wait() {
    let loads = |between| {
        aarch64(
            "i64",
            &format!("%a = load i64, ptr %p; {between}; %b = load i64, ptr %q; %r = xor i64 %a, %b"),
        )
    };
    assert!(loads("").contains("ldp"));
    assert!(loads("%s = getelementptr i8, ptr %p, i64 16; store i64 %x, ptr %s").contains("ldp"));
    assert!(!loads("%s = getelementptr i8, ptr %p, i64 16; store i64 %a, ptr %s").contains("ldp"));
    assert!(!loads("store i64 %x, ptr %other").contains("ldp"));
}

#[test]
fn a_store_never_waits_for_its_own_result() {
    let store =
        |value| aarch64("ptr", &format!("store ptr {value}, ptr %p; %r = getelementptr i8, ptr %p, i64 8"));
    assert_eq!(store("%other"), "str x1, [x0], #8; ret");
    assert!(!store("%q").contains("], #8"));
    assert!(!store("%p").contains("str x0, [x0], #8"));
}

#[test]
fn a_joint_rule_is_checked_like_any_other() {
    let items = r#"
        def Split : Inst {
          outs = (GPR:$d = $n); ins = (GPR:$n, Label:$to); asm = "split $d, $to"; pattern = false;
          sem = { let $left = (add $n, -1); (brcond $left, $to); yield $left; };
        }"#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("toy.isel");
    for (rule, message) in [
        ("{ yield (load<i32> $p), (add $p, 4); } => { yield (LW (Offset $p, 0)), (ADDI $p, 8); }", "E0301"),
        (
            "{ (store<i32> $x, $p); (store<i32> $y, $q); } => { (SW $y, (Offset $q, 0)); (SW $x, (Offset $p, 0)); }",
            "E0307",
        ),
        (
            "{ let $old = (load<i32> $p); (store<i32> $x, $p); yield $old; }
              => { (SW $x, (Offset $p, 0)); yield (LW (Offset $p, 0)); }",
            "E0301",
        ),
        (
            "{ let $n = (add $x, -1); (brcond $n, $to); yield $n; } => { let $m = (Split $x, $to); yield (MOV $m); }",
            "`MOV` gives a result after `Split`",
        ),
        (
            "{ yield (add $a, 1), (add $b, 1); } => { yield (ADDI $a, 1), (ADDI $b, 1); }",
            "no value in common",
        ),
        (
            "{ (store<i32> $x, $p); yield (load<i32> $p); } => { (SW $x, (Offset $p, 0)); yield $x; }",
            "loads must come",
        ),
    ] {
        std::fs::write(&path, format!("{}{items} pat wrong: {rule};", include_str!("../ui/toy.isel")))
            .unwrap();
        let errors = Target::load(&path).expect_err(rule).to_string();
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
fn explain_says_why_a_joint_pattern_was_passed_over() {
    let ir = function(
        "i64",
        "ptr %p",
        &format!("%a = load i64, ptr %p; {NEIGHBOUR}; store i64 %a, ptr %q; %r = add i64 %a, 1"),
    );
    let job = testkit::isel!().command("explain - --why-not LDR_i64_After --target");
    let text = job.arg(testkit::root().join("examples/aarch64.isel")).stdin(ir).run().unwrap().text();
    assert!(text.contains("its sum is used only as an address"), "{text}");
}
