//! `isel suggest`

use std::fs;

use serde_json::Value;
use tempfile::TempDir;
use testkit::{Finished, Isel};

const ISEL: Isel = testkit::isel!();
const TOY: &str = include_str!("../isel-dsl/tests/rules/toy.isel");

/// A folder with a description, `cpu.isel`.
struct Folder(TempDir);

impl Folder {
    fn with(description: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("cpu.isel", description);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn description(&self) -> String {
        fs::read_to_string(self.0.path().join("cpu.isel")).unwrap()
    }

    fn run(&self, line: &str) -> Finished {
        ISEL.shell(line).folder(self.0.path()).seconds(900).finish().unwrap()
    }

    #[track_caller]
    fn printed(&self, line: &str) -> String {
        let finished = self.run(line);
        assert_eq!(finished.status, 0, "{line}\n{}", finished.stderr);
        finished.text()
    }
}

/// Without the rules that start so. None of them may have a block.
fn without(description: &str, start: &str) -> String {
    let mut is_in_rule = false;
    let is_kept = |line: &&str| {
        let is_dropped = is_in_rule || line.trim_start().starts_with(start);
        is_in_rule = is_dropped && !line.trim_end().ends_with(';');
        !is_dropped
    };
    description.split_inclusive('\n').filter(is_kept).collect()
}

#[test]
fn the_template_gets_back_all_that_it_needs_to_run_a_program() {
    let template = include_str!("../src/command/template.isel").replace("TARGET_NAME", "cpu");
    let folder = Folder::with(&without(&template, "pat "));
    assert!(folder.run("isel check cpu.isel").stderr.contains("`isel suggest`"));

    let printed = folder.printed("isel suggest --write --time-limit 800 cpu.isel");
    assert!(printed.contains("Proved with z3") && printed.contains("(BLTU $x, $y, $to)"), "{printed}");
    folder.printed("isel check --deny-warnings cpu.isel");
    folder.write(
        "main.c",
        "volatile int n = 0x12345878, k = 3;
         int main(void) { int ones = 0; for (unsigned x = n; x; x >>= 1) ones += x & 1; return ones + (n >> k & 64); }",
    );
    folder.printed("isel cc --target cpu.isel -O2 main.c -o main.elf");
    assert_eq!(folder.run("isel run --target cpu.isel main.elf").status, 12);
}

#[test]
fn only_write_changes_the_file_and_it_keeps_every_byte() {
    let before = format!("\u{feff}{}// the end", without(TOY, "pat any_constant")).replace('\n', "\r\n");
    let folder = Folder::with(&before);
    let rule = "(const $c) => (LW #bits($c, 31, 16), #bits($c, 15, 0));";
    assert!(folder.printed("isel suggest cpu.isel").contains(rule));
    assert_eq!(folder.description(), before);

    // There is no z3 on this path.
    folder.printed("PATH=/nowhere \"$(command -v isel)\" suggest --write cpu.isel");
    let after = folder.description();
    let added = after.strip_prefix(&before).unwrap();
    assert!(added.contains(rule) && added.contains("// Tested, but not proved.\r\n"), "{added}");
    assert!(!added.replace("\r\n", "").contains('\n'));

    assert!(folder.printed("isel suggest --write cpu.isel").contains("no rule was found"));
    assert_eq!(folder.description(), after);
}

#[test]
fn a_common_expression_gets_a_cheaper_rule_for_a_family_of_constants() {
    let folder = Folder::with(&format!("{TOY}def ULTI : WithShort<\"ult\", ult> {{ pattern = false; }}"));
    let function = |n| {
        format!(
            "define i32 @f{n}(i32 %x) {{\n %c = icmp ult i32 %x, {n}\n %r = zext i1 %c to i32\n ret i32 %r\n}}\n"
        )
    };
    folder.write("in.ll", &[100, 101, 102].map(function).concat());
    let printed = folder.printed("isel suggest cpu.isel --from in.ll --message-format json");
    let found: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(found["rule"], "pat ult_short: (ult $x, short:$c) => (ULTI $x, $c);");
    assert_eq!([&found["cost"], &found["former_cost"], &found["saving"]], [1, 2, 3]);

    folder.write("in.ll", "define what");
    assert!(folder.run("isel suggest cpu.isel --from in.ll").stderr.contains("in.ll:1:"));
}

#[test]
fn what_stays_missing_is_an_error() {
    let folder = Folder::with(&without(TOY, "def TRAP"));
    let finished = folder.run("isel suggest cpu.isel");
    assert!(finished.status == 1 && finished.stderr.contains("no rule for `trap`"), "{}", finished.stderr);
}

#[test]
fn a_lowering_that_loops_gets_a_rule_that_shares_a_state() {
    let divider = r#"
        def Both : State { fields = (i32:$q, i32:$r); }
        def DIV : Binary<"div", udivrem> {
          outs = (Both:$both);
          asm = "div $a, $b";
          sem = { let $q, $r = (udivrem $a, $b); yield (Both q = $q, r = $r); };
          pattern = false;
        }
        class Take<term half> : Inst { outs = (R:$d); ins = (Both:$both); asm = "take $d"; sem = half; }
        def QUO : Take<$both.q>;
        def REM : Take<$both.r>;
        lower share: (udiv $a, $b) => { let $q, _ = (udivrem $a, $b); yield $q; };"#;
    let printed = Folder::with(&format!("{TOY}{divider}")).printed("isel suggest cpu.isel");
    assert!(printed.contains("let $both1 = (DIV $x, $y);") && printed.contains("(QUO $both1), (REM $both1)"));
}
