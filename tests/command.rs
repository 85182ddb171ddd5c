//! The `isel` command as a user meets it: its flags, its messages, its exit status and its files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use testkit::{Isel, Job};

const ISEL: Isel = testkit::isel!();
const GCD: &str = include_str!("../examples/gcd.ll");

fn isel(words: &str) -> Job {
    ISEL.command(words).folder(testkit::root())
}

fn assembly(flags: &str, ir: impl Into<Vec<u8>>) -> String {
    isel(&format!("compile - {flags}")).stdin(ir).run().unwrap().text()
}

#[track_caller]
fn refusal(flags: &str, ir: impl Into<Vec<u8>>, status: i32) -> String {
    let finished = isel(&format!("compile - {flags}")).stdin(ir).finish().unwrap();
    assert_eq!((finished.status, finished.text().as_str()), (status, ""), "{}", finished.stderr);
    finished.stderr
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no `{part}` in:\n{message}");
    }
}

#[test]
fn the_example_runs() {
    let folder = tempfile::tempdir().unwrap();
    let (source, executable) = (folder.path().join("gcd.s"), folder.path().join("gcd"));
    for machine in [testkit::X86, testkit::MIPS] {
        for model in ["pic", "static"] {
            fs::write(
                &source,
                assembly(&format!("--target {} -relocation-model={model}", machine.name), GCD),
            )
            .unwrap();
            machine
                .link(&[&source], &executable)
                .args((model == "static").then_some("-no-pie"))
                .run()
                .unwrap();
            assert_eq!(machine.execute(&executable).run().unwrap().text(), "21\n");
        }
    }
}

#[test]
fn a_built_in_target_and_its_file_give_the_same_assembly() {
    let ir = include_str!("programs/call-shapes.ll");
    for name in ["x86", "mips"] {
        assert_eq!(
            assembly(&format!("--target {name}"), ir),
            assembly(&format!("--target targets/{name}.isel"), ir)
        );
    }
}

#[test]
fn the_output_is_the_same_at_any_thread_count() {
    let function =
        |n| format!("define double @f{n}(double %x) {{\n  %y = fadd double %x, {n}.5\n  ret double %y\n}}\n");
    let ir: String = (0..2000).map(function).collect();
    assert_eq!(assembly("-t x86 -j1", ir.clone()), assembly("-t x86 -j4", ir));
}

#[test]
fn the_target_comes_from_the_triple_or_from_llc_flags() {
    let expected = assembly("--target x86", GCD);
    assert_eq!(assembly("-O3", format!("target triple = \"x86_64-pc-linux-gnu\"\n{GCD}")), expected);
    assert_eq!(assembly("-mtriple=x86_64-linux-gnu -filetype=asm", GCD), expected);
    assert_eq!(assembly("-march=x86-64 -O0 -O1", GCD), expected);
}

#[test]
fn features_come_from_flags() {
    let ir = "define i32 @f(i32 %x) {\n  %n = call i32 @llvm.ctpop.i32(i32 %x)\n  ret i32 %n\n}";
    let has_popcnt = |flags: &str| assembly(&format!("-t x86 {flags}"), ir).contains("popcnt");
    let flags = ["-O2", "-mattr=+popcnt", "-mcpu=x86-64-v2", "-mcpu=x86-64-v2 -mattr=-popcnt"];
    assert_eq!(flags.map(has_popcnt), [false, true, true, false]);
}

#[test]
fn what_a_function_asks_for_is_given_or_refused() {
    let with = |attributes: &str| format!("\ndefine void @f() {attributes} {{\n  ret void\n}}");
    let soft = with(r#""target-features"="+mips32r2,+soft-float""#);
    assert_mentions(&refusal("-t mips", soft.clone(), 1), &["<stdin>:2:", "`f`", "`soft-float` on"]);
    assert_eq!(assembly("-t mips -mattr=-soft-float", soft), assembly("-t mips", with("")));
    assert_mentions(&refusal("-t mips -mattr=-mips32r2", with(""), 1), &["`mips32r2` off"]);
    assert_mentions(&refusal("-t mips", with(r#""interrupt"="eic""#), 1), &["`interrupt` is not supported"]);
    assert_eq!(assembly("-t x86", with(r#""patchable-function-entry"="0""#)), assembly("-t x86", with("")));
}

#[test]
fn text_as_editors_save_it_gives_the_same_assembly() {
    let expected = assembly("-t mips", GCD);
    let variants = [
        GCD.replace('\n', "\r\n"),
        GCD.replace('\n', "\r"),
        format!("\u{feff}{GCD}"),
        GCD.replace("  ", "\t"),
        format!("; größe\n{}", GCD.trim_end()),
    ];
    for variant in variants {
        assert_eq!(assembly("-t mips", variant), expected);
    }
}

#[test]
fn a_mistake_is_drawn_with_its_line_and_cause() {
    let message = refusal("-t x86", GCD.replace("urem i32 %x, %y", "urem i32 %x, %z"), 1);
    assert_mentions(&message, &["<stdin>:16:", "%rest = urem i32 %x, %z", "^^", "%z"]);
    assert!(!message.contains('\x1b'));
}

/// All that the command writes to a terminal, with one variable set.
fn at_terminal(words: &str, setting: &str) -> String {
    let clean = "unset NO_COLOR CLICOLOR CLICOLOR_FORCE";
    let terminal = format!("script -qec 'stty cols 80 rows 24; isel {words}' /dev/null");
    let job = ISEL.shell(&format!("{clean}; SHELL=/bin/sh TERM=xterm {setting} {terminal}"));
    job.folder(testkit::root()).finish().unwrap().text()
}

#[test]
fn a_terminal_gets_colour_unless_it_is_declined() {
    let [coloured, plain] =
        ["OTHER=1", "NO_COLOR=1"].map(|setting| at_terminal("compile missing.ll", setting));
    assert!(coloured.contains('\x1b'), "{coloured}");
    assert!(plain.contains("missing.ll") && !plain.contains('\x1b'), "{plain}");
}

#[test]
fn progress_is_shown_only_at_a_terminal() {
    let words = "coverage -t mips examples/gcd.ll examples/bump.ll";
    assert_mentions(&at_terminal(words, "OTHER=1"), &["1/2"]);
    assert_eq!(isel(words).run().unwrap().stderr, "");
}

#[test]
fn what_is_not_supported_is_refused_with_the_function_s_name() {
    let ir =
        "declare void @llvm.made.up()\ndefine void @caller() {\n  call void @llvm.made.up()\n  ret void\n}";
    assert_mentions(&refusal("-t mips", ir, 1), &["<stdin>:3:", "llvm.made.up", "caller"]);
}

#[test]
fn input_of_another_kind_is_told_what_to_do() {
    assert_mentions(&refusal("-t x86", b"BC\xc0\xde\x35".to_vec(), 1), &["bitcode", "llvm-dis"]);
    assert_mentions(&refusal("-O2", "#include <stdio.h>\nint main(void) {}\n", 1), &["-emit-llvm"]);
    let foreign = format!("target triple = \"sparc-sun-solaris\"\n{GCD}");
    assert_mentions(
        &refusal("-O2", foreign.clone(), 1),
        &["<stdin>:1:", "sparc-sun-solaris", "`mips`", ".isel"],
    );
    assert_mentions(&refusal("-t mips", foreign, 1), &["sparc-sun-solaris", "clang --target=mipsel"]);
}

#[test]
fn bad_usage_exits_with_2() {
    assert_mentions(&refusal("-O2", GCD, 2), &["no `target triple`", "--target"]);
    assert_mentions(&refusal("-t vax", GCD, 2), &["no built-in target `vax`", "`x86`"]);
    assert_eq!(isel("compile examples/gcd.ll -filetype=obj").finish().unwrap().status, 2);
}

#[test]
fn messages_can_be_json() {
    let message: serde_json::Value =
        serde_json::from_str(&refusal("-t x86 --message-format json", "define", 1)).unwrap();
    assert_eq!(message["severity"], "error");
}

#[test]
fn an_output_file_is_replaced_only_by_a_complete_one() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("größe.s"), folder.path().join("link.s"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    let late_error = format!("{GCD}\ndefine void @last() {{\n  ret i32 0\n}}");
    assert_eq!(isel("compile - -t x86 -o").arg(&link).stdin(late_error).finish().unwrap().status, 1);
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");

    isel("compile - -t x86 -o").arg(&link).stdin(GCD).run().unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), assembly("-t x86", GCD));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_full_disk_is_an_error() {
    assert_mentions(&refusal("-t x86 -o /dev/full", GCD, 1), &["can't write `/dev/full`"]);
}

#[test]
fn targets_and_codes_are_listed_and_explained() {
    let printed = |words| isel(words).run().unwrap().text();
    assert_mentions(&printed("targets"), &["mips", "MIPS32", "x86", "System V"]);
    assert_mentions(&printed("explain E0200"), &["rule"]);
    assert_mentions(&printed("completions bash"), &["--target"]);
}
