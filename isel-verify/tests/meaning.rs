//! What the checks of meaning accept and refuse, with and without the solver.

use std::path::{Path, PathBuf};

use isel_dsl::{Code, Diagnostic, Input, Prelude, Program, refute};
use isel_verify::exercise::{self, Toolchain};
use isel_verify::prove::{Outcome, Solver, verify};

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
    let verified = verify(&program, &Solver::new("z3", 10).unwrap(), None, |_| {}).unwrap();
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

#[test]
fn what_is_not_proved_says_why() {
    let program = toy("hook is_zero(x: i64) -> bool;
        hook is_cheap(x: i64) -> bool;
        combine relies: (add<i32> $x, (const $c)) => $x if is_zero($c);
        combine ignores: (add<i32> $x, (const $c)) => (sub $x, #(-$c)) if is_cheap($c);
        lower library: (ctpop<i32> $x) => (runtime<i32> \"__popcountsi2\", $x);
        combine faith [trusted(\"the manual says so\")]: (add<i32> $x, 1) => $x;");
    assert!(refute::check(&program).is_empty());
    let trusted = |reason: &str| Outcome::Trusted { reason: reason.into() };
    let outcomes = outcomes(program, |_| true);
    let outcome = |name: &str| &outcomes.iter().find(|outcome| outcome.0 == name).unwrap().1;
    assert_eq!(outcome("relies"), &trusted("it relies on the hook `is_zero`"));
    assert_eq!(outcome("ignores"), &Outcome::Proved);
    assert_eq!(outcome("library"), &trusted("it calls the library routine `__popcountsi2`"));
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

/// The names of the instructions that fail on the machine.
fn failures(program: &Program, compiler: &str, runner: &str) -> Vec<String> {
    let words = |command: &str| command.split_whitespace().map(String::from).collect();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(compiler);
    std::fs::create_dir_all(&folder).unwrap();
    let toolchain = Toolchain { compiler: words(compiler), runner: words(runner), folder };
    let results = exercise::exercise(&program.description, &toolchain, 4).unwrap();
    let passed = results.iter().filter(|result| matches!(result.outcome, exercise::Outcome::Passed { .. }));
    assert!(passed.count() > results.len() * 3 / 4);
    let failed =
        results.into_iter().filter(|result| matches!(result.outcome, exercise::Outcome::Failed { .. }));
    failed.inspect(|result| println!("{result:?}")).map(|result| result.name).collect()
}

#[test]
fn only_the_wrong_descriptions_fail_on_x86() {
    let program = program(
        "targets/x86.isel",
        "def HidesFlags : Update<32> { asm = \"negl $d\"; sem = (sub 0, $a); clobbers = []; }
        def HidesRegister : Update<64> { asm = [\"notq $d\", \"notq %rbx\"]; sem = (xor $a, -1); }
        def NotEarly : Inst {
          outs = (GR64:$d); ins = (GR64:$a, GR64:$b); asm = [\"movq $a, $d\", \"leaq ($d,$b), $d\"]; sem = (add $a, $b);
        }
        def WideStore : Inst { ins = (GR32:$s, Mem:$at); asm = \"movl $s, $at\"; sem = (truncstore<i16> $s, $at); }",
    );
    assert_eq!(
        failures(&program, "x86_64-linux-gnu-gcc", ""),
        ["HidesFlags", "HidesRegister", "NotEarly", "WideStore"]
    );
}

#[test]
fn only_the_wrong_descriptions_fail_on_mips() {
    let program = program(
        "targets/mips.isel",
        "def WrongSign : Load<\"lb\", GPR, (zextload<i8> $at)>;
        def WrongBranch : CompareWithZero<\"bgtz\", sge, BLTZ>;
        def Misspelt : Binary<\"adddu\", (add $s, $t)>;
        def Crashes : Unary<\"teq $$zero, $$zero #\", $s>;",
    );
    let failed = failures(&program, "mipsel-linux-gnu-gcc", "qemu-mipsel -L /usr/mipsel-linux-gnu");
    assert_eq!(failed, ["WrongSign", "WrongBranch", "Misspelt", "Crashes"]);
}

#[test]
fn nothing_fails_on_riscv_whose_singles_are_boxed() {
    let program = program("examples/riscv/riscv64.isel", "");
    let failed = failures(&program, "riscv64-linux-gnu-gcc", "qemu-riscv64 -L /usr/riscv64-linux-gnu");
    assert_eq!(failed, [""; 0]);
}
