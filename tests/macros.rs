//! Targets that the macros compile into a program.

use std::fs;
use std::path::Path;
use std::process::Command;

use isel::{Options, Target};

fn multiply_by(factor: i32, target: &Target) -> String {
    let ir = format!("define i32 @f(i32 %x) {{\n  %y = mul i32 %x, {factor}\n  ret i32 %y\n}}");
    isel::compile(&ir, target, &Options::default()).unwrap()
}

#[test]
fn an_included_target_compiles_as_the_file_does_at_run_time() {
    let included = isel::include_target!("tests/ui/toy.isel");
    let loaded = Target::load(testkit::root().join("tests/ui/toy.isel")).unwrap();
    assert!(multiply_by(7, &included).contains("mul r0, "));
    assert_eq!(multiply_by(7, &included), multiply_by(7, &loaded));
}

mod costs {
    pub fn is_cheap(factor: u8, is_odd: bool) -> bool {
        factor.count_ones() == 2 && is_odd
    }
}

#[test]
fn a_hook_decides_whether_a_rule_applies() {
    let target = isel::target! {
        hooks { is_cheap = costs::is_cheap }

        language 1;
        include "ui/toy.isel";

        hook is_cheap(factor: u8, is_odd: bool) -> bool;

        // Spacing survives: `MUL{suffix}` is one name.
        let suffix = "I";
        def MUL{suffix} : Immediate<"muli", mul, simm16> { pattern = false; }
        pat cheap: (mul $x, simm16:$c) => (MULI $x, $c) if is_cheap($c, $c & 1);
    };
    // 265 is outside the hook's `u8`, though its low byte would pass.
    let is_selected = [9, 7, 6, 265].map(|factor| multiply_by(factor, &target).contains("muli"));
    assert_eq!(is_selected, [true, false, false, false]);
}

const OUTSIDE_MAIN: &str = r#"
fn main() {
    let ir = "define i32 @f(i32 %a, i32 %b) {\n  %c = urem i32 %a, %b\n  ret i32 %c\n}";
    print!("{}", isel::compile(ir, &isel::include_target!("cpu/main.isel"), &Default::default()).unwrap());
}
"#;

#[test]
fn a_crate_outside_the_workspace_follows_edits_to_an_included_file() {
    let (root, folder) = (testkit::root(), tempfile::tempdir().unwrap());
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let package =
        "[package]\nname = \"outside\"\nedition = \"2021\"\n[profile.dev]\ndebug = false\n[workspace]";
    write(
        "Cargo.toml",
        &format!("{package}\n[dependencies]\nisel = {{ path = {root:?}, default-features = false }}"),
    );
    write("Cargo.lock", &fs::read_to_string(root.join("Cargo.lock")).unwrap());
    write("src/main.rs", OUTSIDE_MAIN);
    write("cpu/toy.isel", &fs::read_to_string(root.join("tests/ui/toy.isel")).unwrap());
    write("cpu/main.isel", "language 1; include \"toy.isel\"; include \"extra.isel\";");
    let run_with = |extra: &str| {
        write("cpu/extra.isel", extra);
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--quiet", "--offline", "--target-dir"])
            .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"));
        let output = cargo.current_dir(folder.path()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    };

    let lowered = run_with("").unwrap();
    assert!(lowered.contains("udiv") && !lowered.contains("remu"), "{lowered}");
    let selected = run_with("def REMU : Binary<\"remu\", urem>;").unwrap();
    assert!(selected.contains("remu r0, r0, r1") && !selected.contains("udiv"), "{selected}");
    let refused = run_with("\npat wrong: (urem $a, $b) => (DIVU $a, $b);").unwrap_err();
    assert!(refused.contains("E0301") && refused.contains("cpu/extra.isel:2:"), "{refused}");
}
