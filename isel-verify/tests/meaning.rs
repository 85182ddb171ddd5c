//! What the checks of meaning accept and refuse, with and without the solver.

use std::path::{Path, PathBuf};

use isel_dsl::{Code, Diagnostic, Input, Prelude, Program, refute};
use isel_verify::prove::{Options, Outcome, Solver, verify};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn drawn(diagnostics: &[Diagnostic], sources: &isel_dsl::Sources) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.draw(sources, false) + "\n").collect()
}

/// `items` after those of `base`, a file of the checkout.
fn program(base: &str, items: &str) -> Program {
    let text = format!("language 1;\ninclude \"{base}\";\n{items}");
    let program = isel_dsl::program(&Input::text("test.isel", 1, text, root()), Prelude::Check);
    program.unwrap_or_else(|failed| panic!("{}", drawn(&failed.diagnostics, &failed.sources)))
}

fn toy(items: &str) -> Program {
    program("tests/ui/toy.isel", items)
}

/// The outcomes of the rules that `keep` picks by name.
fn outcomes(mut program: Program, keep: impl Fn(&str) -> bool) -> Vec<(String, Outcome)> {
    program.rules.retain(|rule| keep(&rule.name) && !rule.from_prelude);
    program.probes.retain(|rule| keep(&rule.name) && !rule.from_prelude);
    let verified = verify(&program, &Solver::new("z3", 10).unwrap(), Options::default(), |_| {}).unwrap();
    verified.into_iter().map(|verified| (verified.name, verified.outcome)).collect()
}

#[test]
fn the_prelude_holds_for_each_shipped_target() {
    let files =
        ["targets", "examples"].into_iter().flat_map(|folder| root().join(folder).read_dir().unwrap());
    let files: Vec<PathBuf> = files.map(|entry| entry.unwrap().path()).collect();
    let targets: Vec<_> =
        files.iter().filter(|path| path.extension().is_some_and(|end| end == "isel")).collect();
    assert!(targets.len() >= 2);
    for path in targets {
        let program = program(path.strip_prefix(root()).unwrap().to_str().unwrap(), "");
        assert_eq!(drawn(&refute::check_prelude(&program), &program.sources), "", "{}", path.display());
    }
}

#[test]
fn the_prelude_holds_at_each_width_in_both_byte_orders() {
    let classes = "foreach T in [i8, i16, i64, f32, f64] {
      def Class_{T} : RegClass { types = [T]; order = [r0..r7]; copy = Copy_{T}; spill = Spill_{T}; reload = Reload_{T}; }
      def Copy_{T} : Inst { outs = (Class_{T}:$d); ins = (Class_{T}:$a); asm = \"mov $d, $a\"; sem = $a; }
      def Spill_{T} : Inst { ins = (Class_{T}:$a, Addr:$at); asm = \"st $a, $at\"; sem = (store $a, $at); }
      def Reload_{T} : Inst { outs = (Class_{T}:$d); ins = (Addr:$at); asm = \"ld $d, $at\"; sem = (load $at); }
    }";
    for endian in ["little", "big"] {
        let program = toy(&format!("target wide : toy {{ endian = {endian}; }}\n{classes}"));
        assert_eq!(drawn(&refute::check_prelude(&program), &program.sources), "", "{endian}");
    }
}

#[test]
fn the_repaired_rules_are_accepted() {
    let loaded = isel_dsl::load(root().join("tests/ui/repaired.isel"));
    assert_eq!(drawn(&loaded.diagnostics, &loaded.sources), "");
    assert!(loaded.target.is_some());
}

#[test]
fn the_build_and_the_solver_agree() {
    let halves = "{ (truncstore<i8> $x, $p); (truncstore<i8> (srl $x, 8), (add $p, 1)); }";
    let cases = [
        // The pattern may choose; the result may not rely on a choice.
        ("combine it: (fmul<f32> $x, 1.0) => $x;", None),
        ("combine it: (fadd<f32> $x, 0.0) => $x;", Some(Code::WrongResult)),
        ("combine it: (fadd<f32>[nsz] $x, 0.0) => $x;", None),
        ("combine it: (fneg<f32> $x) => (fsub -0.0, $x);", Some(Code::WrongResult)),
        // A NaN that arithmetic gives is quiet, or is an operand's.
        ("combine it: (fadd<f32> $x, (bitcast<f32> 0x7fc00000)) => (bitcast<f32> 0x7fc00000);", None),
        (
            "combine it: (fadd<f32> $x, (bitcast<f32> 0x7fc00000)) => (bitcast<f32> 0x7f800001);",
            Some(Code::WrongResult),
        ),
        ("combine it: (freeze<i32> $x) => $x;", Some(Code::NewPoison)),
        ("combine it: (add<i32>[nsw] $x, $x) => (shl[nsw] $x, 1);", None),
        // A register holds no poison, and an instruction makes none.
        ("pat it: (shl $x, $n) => (SLLV $x, $n);", None),
        ("pat it: (sub $x, $x) => (XOR $x, $x);", None),
        // An analysis that says no says nothing.
        ("combine it: (sra<i32> $x, 1) => (srl $x, 1) if known_zero($x, 1 << 31);", None),
        ("combine it: (sra<i32> $x, 1) => (srl $x, 1) if !known_one($x, 1 << 31);", Some(Code::WrongResult)),
        ("combine it: (sext_inreg<i8> i32:$x) => $x if sign_bits($x, 25);", None),
        ("combine it: (sext_inreg<i8> i32:$x) => $x if sign_bits($x, 24);", Some(Code::WrongResult)),
        ("combine it: (srem<i32> $x, $y) => (sub $x, (mul $y, (sdiv $x, $y)));", None),
        ("combine it: (srem<i32> $x, $y) => (sub $x, (mul $y, (udiv $x, $y)));", Some(Code::WrongResult)),
        // One constant in four thousand million.
        ("combine it: (eq<i32> (mul $x, 7), 123456789) => 0;", Some(Code::WrongResult)),
        (&format!("lower it: (truncstore<i16> i32:$x, $p) => {halves};"), None),
        ("lower it: (truncstore<i16> i32:$x, $p) => (truncstore<i8> $x, $p);", Some(Code::WrongEffect)),
        ("combine it: (store<i32> (load $p), $p) => {};", None),
        ("combine it: (store<i32> (load $q), $p) => {};", Some(Code::WrongEffect)),
        ("pat it: (atomic_load<i32>[acquire] Addr:$at) => { let $x = (LW $at); (SYNC); yield $x; };", None),
        (
            "pat it: (atomic_load<i32>[acquire] Addr:$at) => { (SYNC); yield (LW $at); };",
            Some(Code::WeakerOrdering),
        ),
        (
            "lower it: (atomic_swap<i32> $p, i32:$x) => { let $old = (load $p); (store $x, $p); yield $old; };",
            Some(Code::WeakerOrdering),
        ),
        ("pat it: (add $x, (symbol $s)) => (ORi $x, (Lo $s));", Some(Code::Misfit)),
    ];
    for (rule, expected) in cases {
        let program = program("targets/mips.isel", rule);
        let codes: Vec<_> = refute::check(&program).iter().map(|diagnostic| diagnostic.code).collect();
        assert_eq!(codes, Vec::from_iter(expected.map(Some)), "{rule}");
        let solved = match outcomes(program, |name| name == "it").swap_remove(0).1 {
            Outcome::Proved => None,
            Outcome::Refuted { counterexample } => Some(counterexample.code),
            other => panic!("{rule}: {other:?}"),
        };
        assert_eq!(solved.is_some(), expected.is_some(), "{rule}");
    }
}

/// What the build and `isel verify` make of a rule.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Judged {
    Right,
    /// Both refuse it.
    Wrong(Code),
    /// Only `isel verify` refuses it.
    Refuted,
    /// The build warns, and it isn't proved.
    Undecided,
    /// The build passes it, and it isn't proved.
    Tested,
}

/// Each case has one rule called `it`, and comes after the toy target and `shared`.
#[track_caller]
fn assert_judged(shared: &str, cases: &[(&str, Judged)]) {
    let solver = Solver::new("z3", 10).unwrap();
    let misjudged = cases.iter().filter_map(|&(items, expected)| {
        let text = format!("language 1;\ninclude \"tests/ui/toy.isel\";\n{shared}\n{items}");
        let [built, whole] = [Prelude::Trust, Prelude::Check].map(|prelude| {
            let program = isel_dsl::program(&Input::text("test.isel", 1, text.clone(), root()), prelude);
            let mut program =
                program.unwrap_or_else(|failed| panic!("{}", drawn(&failed.diagnostics, &failed.sources)));
            program.rules.retain(|rule| rule.name == "it");
            program
        });
        let only = Options { only: &["it".into()], threads: Some(1) };
        let outcome = verify(&whole, &solver, only, |_| {}).unwrap().swap_remove(0).outcome;
        let code = refute::check(&built).first().and_then(|diagnostic| diagnostic.code);
        let judged = match (code, &outcome) {
            (None, Outcome::Proved) => Some(Judged::Right),
            (None, Outcome::Tested { .. }) => Some(Judged::Tested),
            (None, Outcome::Refuted { .. }) => Some(Judged::Refuted),
            (Some(Code::Undecided), Outcome::Trusted { .. }) => Some(Judged::Undecided),
            (Some(code), Outcome::Refuted { .. }) => Some(Judged::Wrong(code)),
            _ => None,
        };
        (judged != Some(expected))
            .then(|| format!("{items}\n  is {expected:?}, not {code:?} and {outcome:?}\n"))
    });
    let misjudged: String = misjudged.collect();
    assert!(misjudged.is_empty(), "{misjudged}");
}

#[test]
fn effects_keep_their_number_and_order() {
    let shared = "def Publish : Node { ins = (i32:$p); sem = { (store<i32> 1, $p); (fence[seq_cst]); }; }
        def Twice : Node { ins = (i32:$p, i32:$q); sem = { (store<i32> 1, $p); (store<i32> 2, $q); }; }";
    assert_judged(
        shared,
        &[
            ("pat it: (call $f) => (CALL $f);", Judged::Right),
            ("pat it: (call $f) => { (CALL $f); (CALL $f); };", Judged::Wrong(Code::EffectOrder)),
            ("pat it: (call $f) => {};", Judged::Wrong(Code::EffectOrder)),
            ("pat it: (call $f) => (CALL (ADDI $f, 4));", Judged::Wrong(Code::WrongEffect)),
            ("pat it: (trap) => { (CALL (LI 0)); (TRAP); };", Judged::Wrong(Code::EffectOrder)),
            ("lower it: (Publish $p) => { (store<i32> 1, $p); (fence[seq_cst]); };", Judged::Right),
            (
                "lower it: (Publish $p) => { (fence[seq_cst]); (store<i32> 1, $p); };",
                Judged::Wrong(Code::EffectOrder),
            ),
            (
                "lower it: (Twice $p, $q) => { (store<i32> 2, $q); (store<i32> 1, $p); };",
                Judged::Wrong(Code::WrongEffect),
            ),
        ],
    );
}

#[test]
fn another_thread_can_run_between_two_accesses() {
    let shared = "def FENCE : Inst { asm = \"fence\"; sem = (fence[seq_cst]); }
        def LA32 : Load<\"la\", (atomic_load<i32> $at)>;
        def SA32 : Store<\"sa\", (atomic_store<i32> $a, $at)>;
        def SWAP : Binary<\"swap\", add> { sem = (atomic_swap<i32> $a, $b); }
        def XADD : Binary<\"xadd\", add> { sem = (atomic_add<i32> $a, $b); }
        def CAS : Binary<\"cas\", add> {
          ins = (GPR:$a, GPR:$b, GPR:$c); asm = \"cas $d, $a, $b, $c\"; sem = (atomic_cas<i32> $a, $b, $c);
        }";
    let (repeated, weakened) = (Judged::Wrong(Code::EffectOrder), Judged::Wrong(Code::WeakerOrdering));
    assert_judged(
        shared,
        &[
            ("pat it: (atomic_sub<i32> $p, $x) => (XADD $p, (SUB (LI 0), $x));", Judged::Right),
            ("pat it: (atomic_sub<i32> $p, $x) => (XADD $p, $x);", Judged::Wrong(Code::WrongEffect)),
            (
                "pat it: (atomic_or<i32> $p, $x)
                   => { let $old = (LA32 (Offset $p, 0)); yield (CAS $p, $old, (OR $old, $x)); };",
                repeated,
            ),
            ("pat it: (atomic_store<i32> $x, $p) => { let _ = (SWAP $p, $x); };", Judged::Right),
            ("pat it: (atomic_store<i32> $x, Addr:$at) => { (SW (LI 0), $at); (SA32 $x, $at); };", repeated),
            ("pat it: (atomic_store<i32> $x, Addr:$at) => { (SA32 $x, $at); (SA32 $x, $at); };", repeated),
            ("pat it: (atomic_load<i32> Addr:$at) => (OR (LA32 $at), (LA32 $at));", repeated),
            ("pat it: (atomic_load<i32> $p) => (XADD $p, (LI 0));", weakened),
            (
                "pat it: (atomic_store<i32>[release] $x, Addr:$at) => { (FENCE); (SW $x, $at); };",
                Judged::Right,
            ),
            ("pat it: (atomic_store<i32>[release] $x, Addr:$at) => { (SW $x, $at); (FENCE); };", weakened),
            ("pat it: (atomic_store<i32>[seq_cst] $x, Addr:$at) => { (FENCE); (SW $x, $at); };", weakened),
        ],
    );
}

#[test]
fn a_combine_over_int_is_checked_at_every_width() {
    assert_judged(
        "",
        &[
            ("combine it<T: int>: (sdiv<T>[exact] $x, (const $c)) => (sra $x, 2) if $c == 4;", Judged::Right),
            (
                "combine it<T: int>: (sdiv<T>[exact] $x, (const $c)) => (sra $x, 2) if unsigned($c) == 4;",
                Judged::Refuted,
            ),
            (
                "combine it<T: int>: (slt<T> $x, (const $c)) => (sle $x, #($c - 1))
                   if unsigned($c) == 1 << 22;",
                Judged::Refuted,
            ),
        ],
    );
}

#[test]
fn an_undescribed_node_is_equal_only_to_itself() {
    let shared = "class Opaque : Node { outs = (i32:$d); ins = (i32:$a, i32:$b); sem = (unknown); }
        def Crc : Opaque;
        def Aes : Opaque;
        def CRC : Binary<\"crc\", add> { sem = (Crc $a, $b); pattern = false; }
        def AES : Binary<\"aes\", add> { sem = (Aes $a, $b); pattern = false; }
        def ANY : Binary<\"any\", add> { sem = (unknown); pattern = false; }
        def Flush : Node { ins = (i32:$a); sem = {}; }
        def FLUSH : Inst { ins = (GPR:$a); asm = \"flush $a\"; sem = (Flush $a); pattern = false; }";
    assert_judged(
        shared,
        &[
            ("pat it: (Crc $a, $b) => (CRC $a, (ADDI $b, 0));", Judged::Right),
            ("pat it: (Crc $a, $b) => (CRC $b, $a);", Judged::Undecided),
            ("pat it: (Crc $a, $b) => (AES $a, $b);", Judged::Undecided),
            ("pat it: (Crc $a, $b) => (ANY $a, $b);", Judged::Undecided),
            ("combine it: (Crc $a, $b) => 0;", Judged::Undecided),
            ("pat it: (add $a, $b) => (CRC $a, $b);", Judged::Wrong(Code::WrongResult)),
            ("pat it: (Flush $a) => (FLUSH $a);", Judged::Right),
            ("pat it: (Flush $a) => {};", Judged::Undecided),
            (
                "def PUSH : Inst { ins = (GPR:$a); asm = \"push $a\"; sem = {}; trusted = \"it moves sp\"; }
                 pat it: (add $a, $b) => { (PUSH $a); yield (ADD $a, $b); };",
                Judged::Undecided,
            ),
            ("pat it: (Flush $a) => { (FLUSH $a); (FLUSH $a); };", Judged::Undecided),
        ],
    );
}

#[test]
fn a_node_with_a_result_may_be_an_effect() {
    let shared =
        "def Pop : Node { intrinsic = \"llvm.toy.pop\"; outs = (i32:$d); ins = (i32:$a); sem = (unknown); }
        def Gap : Node { outs = (i32:$d); ins = (i32:$a); sem = (sub (Pop $a), (Pop $a)); }
        def POP : Unary<\"pop\", (Pop $a)> { pattern = false; }";
    assert_judged(
        shared,
        &[
            ("pat it: (Pop $a) => (POP $a);", Judged::Right),
            ("pat it: (Pop $a) => (OR (POP $a), (POP $a));", Judged::Undecided),
            (
                "pat it: (Gap $a) => { let $x = (POP $a); let $y = (POP $a); yield (SUB $x, $y); };",
                Judged::Right,
            ),
            (
                "pat it: (Gap $a) => { let $x = (POP $a); let $y = (POP $a); yield (SUB $y, $x); };",
                Judged::Wrong(Code::WrongResult),
            ),
            ("combine it: (Gap $a) => 0;", Judged::Undecided),
            ("pat it: (add $a, $b) => { let _ = (POP $a); yield (ADD $a, $b); };", Judged::Undecided),
        ],
    );
}

#[test]
fn two_address_spaces_may_share_bytes() {
    let shared = "def Both : Node {
          ins = (i32:$p, i32:$q); sem = { (store<i32>[space(1)] 1, $p); (store<i32>[space(2)] 2, $q); };
        }
        fragment first($p) = (store<i32>[space(1)] 1, $p);
        fragment second($q) = (store<i32>[space(2)] 2, $q);";
    assert_judged(
        shared,
        &[
            ("lower it: (Both $p, $q) => { (first $p); (second $q); };", Judged::Right),
            ("lower it: (Both $p, $q) => { (second $q); (first $p); };", Judged::Undecided),
            ("lower it: (Both $p, $q) => { (first $q); (second $p); };", Judged::Wrong(Code::NewBytes)),
        ],
    );
}

#[test]
fn a_hook_may_answer_anything() {
    assert_judged(
        "hook asks(x: i64) -> bool;\nhook computes(x: i64) -> i32;",
        &[
            ("combine it: (add<i32> $x, (const $c)) => (sub $x, #(-$c)) if asks($c);", Judged::Right),
            ("combine it: (add<i32> $x, (const $c)) => $x if asks($c);", Judged::Undecided),
            ("combine it: (add<i32> $x, (const $c)) => (sub $x, #computes($c));", Judged::Undecided),
            ("combine it: (add<i32> $x, $y) => (sub $x, $y) if asks(1);", Judged::Wrong(Code::WrongResult)),
            (
                "combine it: (add<i32> (xor $x, (const $c)), $y) => (sub $x, $y) if asks($c);",
                Judged::Wrong(Code::WrongResult),
            ),
        ],
    );
}

#[test]
fn a_guard_that_is_too_large_to_unfold_is_run() {
    assert_judged(
        "fn ones(c) = c <= 0 ? 0 : (c % 2 == 1 ? 1 + ones(c / 2) : ones(c / 2));",
        &[
            ("combine it: (add<i32> $x, (const $c)) => (sub $x, #(-$c)) if ones($c) == 2;", Judged::Right),
            (
                "combine it: (mul<i32> $x, (const $c)) => (shl $x, #log2($c)) if ones($c) == 1;",
                Judged::Tested,
            ),
            (
                "combine it: (mul<i32> $x, (const $c)) => (shl $x, #log2($c)) if ones($c) == 2;",
                Judged::Wrong(Code::WrongResult),
            ),
            ("combine it: (add<i32> $x, (const $c)) => $x if ones($c) == 40;", Judged::Undecided),
        ],
    );
}

#[test]
fn a_known_routine_means_its_operation() {
    let wrong = Judged::Wrong(Code::WrongResult);
    assert_judged(
        "def Renamed : Runtime { name = \"__umodsi3\"; symbol = \"rom_remainder\"; }",
        &[
            ("lower it: (sdiv<i32> $a, $b) => (runtime<i32> \"__divsi3\", $a, $b);", Judged::Right),
            ("lower it: (sdiv<i32> $a, $b) => (runtime<i32> \"__udivsi3\", $a, $b);", wrong),
            ("lower it: (mul<i32> $a, $b) => (runtime<i32> \"__mulsi3\", $a, $a);", wrong),
            ("lower it: (urem<i32> $a, $b) => (runtime<i32> \"rom_remainder\", $a, $b);", Judged::Right),
            ("lower it: (ctpop<i32> $x) => (runtime<i32> \"__popcountsi2\", $x);", Judged::Right),
            (
                "def Mistaken : Runtime { name = \"__divsi3\"; symbol = \"__udivsi3\"; }
                 lower it: (sdiv<i32> $a, $b) => (runtime<i32> \"__udivsi3\", $a, $b);",
                wrong,
            ),
            // It leaves the count for 0 open.
            ("lower it: (ctlz<i32> $x) => (runtime<i32> \"__clzsi2\", $x);", wrong),
            ("lower it: (ctpop<i32> $x) => (runtime<i32> \"__popcountdi2\", $x);", Judged::Undecided),
            ("lower it: (ctpop<i32> $x) => (runtime<i32> \"count_bits\", $x);", Judged::Undecided),
        ],
    );
}

#[test]
fn division_by_a_constant_is_decided_in_arithmetic() {
    assert_judged(
        "",
        &[
            ("combine it: (udiv<i32> $x, 10) => (srl (mulhu $x, 0xcccccccd), 3);", Judged::Right),
            ("combine it: (udiv<i32> $x, 1000000007) => (srl (mulhu $x, 0x89705f32), 29);", Judged::Refuted),
        ],
    );
}

#[test]
fn a_rule_that_rounds_twice_is_refuted() {
    let program = program(
        "targets/mips.isel",
        "lower in_doubles: (fma<f32> $a, $b, $c)
           => (fptrunc<f32> (fadd (fmul (fpext<f64> $a), (fpext<f64> $b)), (fpext<f64> $c)));",
    );
    let only = Options { only: &["in_doubles".into()], threads: None };
    let verified = verify(&program, &Solver::new("z3", 1).unwrap(), only, |_| {}).unwrap();
    assert!(matches!(verified[0].outcome, Outcome::Refuted { .. }), "{verified:?}");
}

#[test]
fn what_is_not_proved_says_why() {
    let program = toy("hook is_zero(x: i64) -> bool;
        combine relies: (add<i32> $x, (const $c)) => $x if is_zero($c);
        lower library: (ctpop<i32> $x) => (runtime<i32> \"count_bits\", $x);
        combine faith [trusted(\"the manual says so\")]: (add<i32> $x, 1) => $x;");
    let trusted = |reason: &str| Outcome::Trusted { reason: reason.into() };
    let outcomes = outcomes(program, |_| true);
    let outcome = |name: &str| &outcomes.iter().find(|outcome| outcome.0 == name).unwrap().1;
    assert_eq!(outcome("relies"), &trusted("it relies on the hook `is_zero`"));
    assert_eq!(outcome("library"), &trusted("the routine `count_bits` has no known meaning for these types"));
    assert_eq!(outcome("faith"), &trusted("the manual says so"));
}

#[test]
fn a_word_may_be_read_for_its_byte_only_where_nothing_writes() {
    for (space, address, expected) in [
        (9, "(and $p, -4)", None),
        (9, "(add (and $p, -4), 4)", Some(Code::NewBytes)),
        (1, "(and $p, -4)", Some(Code::NewBytes)),
    ] {
        let word = format!("(load<i32>[space({space})] {address})");
        let rule = format!(
            "combine it: i32:(zextload<i8>[space({space})] $p) => (and (from_byte {word}, $p), 0xff);"
        );
        let mut program = program("targets/r600.isel", &rule);
        program.rules.retain(|rule| rule.name == "it");
        let codes: Vec<_> = refute::check(&program).iter().map(|diagnostic| diagnostic.code).collect();
        assert_eq!(codes, Vec::from_iter(expected.map(Some)), "{rule}");
    }
}

#[test]
fn a_missing_solver_is_named() {
    let error = Solver::new(root().join("no-such-solver"), 1).unwrap_err().to_string();
    assert!(error.contains("no-such-solver") && error.contains("isn't installed"), "{error}");
}
