//! Conventions that no shipped target has, made by editing x86-64's.

use std::fs;
use std::process::Command;

use isel::{Options, Target};

/// x86-64, with its integer arguments in `r12` to `r15` first. A callee must preserve those, and the registers after them
/// are also in the cursor that a variadic function saves.
fn target() -> Target {
    let (folder, targets) = (tempfile::tempdir().unwrap(), testkit::root().join("targets"));
    let mut copy = Command::new("cp");
    assert!(
        copy.arg("-r")
            .args([targets.join("x86.isel"), targets.join("x86")])
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    let abi = folder.path().join("x86/abi.isel");
    let text = fs::read_to_string(&abi).unwrap();
    fs::write(abi, text.replace("is_integer; cursor = ArgumentWords;", "is_integer; cursor = UnsavedWords;"))
        .unwrap();
    Target::load(folder.path().join("x86.isel")).unwrap()
}

#[test]
fn an_epilogue_never_restores_a_register_over_an_argument() {
    let target = target();
    let compile = |kind: &str| {
        let ir = format!(
            "declare i64 @g(i64, i64)
            define i64 @f(i64 %a, i64 %b) {{
              %r = {kind} call i64 @g(i64 %b, i64 %a)
              ret i64 %r
            }}"
        );
        isel::compile(&ir, &target, &Options::default())
    };
    let assembly = compile("tail").unwrap();
    assert!(assembly.contains("call g") && !assembly.contains("jmp"), "{assembly}");
    let message = compile("musttail").unwrap_err().to_string();
    assert!(message.contains("the epilogue would restore the register of an argument"), "{message}");
}

#[test]
fn two_values_never_share_a_register() {
    let ir = "declare void @llvm.va_start.p0(ptr)
        define void @f(ptr %list, i64 %b, i64 %c, i64 %d, i64 %e, ...) {
          call void @llvm.va_start.p0(ptr %list)
          store volatile i64 %e, ptr %list
          ret void
        }";
    let message = isel::compile(ir, &target(), &Options::default()).unwrap_err().to_string();
    assert!(message.contains("puts two values in `rdi`"), "{message}");
}
