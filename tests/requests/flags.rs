//! The flags that build files give to llc.

use testkit::Finished;

use crate::ISEL;

fn compile(flags: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let ir = "@count = global i32 1\ndefine void @step() { ret void }\ndefine void @odd() novel { ret void }";
    std::fs::write(folder.path().join("in.ll"), ir).unwrap();
    ISEL.command(&format!("compile in.ll {flags}")).folder(folder.path()).finish().unwrap()
}

#[test]
fn each_function_or_variable_can_have_a_section() {
    let has = |flags: &str| [".text.step", ".data.count"].map(|name| compile(flags).text().contains(name));
    assert_eq!(has("-t x86 -function-sections"), [true, false]);
    assert_eq!(has("-t x86 --data-sections -function-sections=false"), [false, true]);
}

#[test]
fn a_frame_pointer_is_kept_where_it_is_asked_for() {
    assert!(compile("-t x86 -frame-pointer=all").text().contains("%rbp"));
    assert!(!compile("-t x86 -frame-pointer non-leaf").text().contains("%rbp"));
}

#[test]
fn a_warning_is_printed_and_the_compilation_succeeds() {
    let finished = compile("-tx86 -O0");
    assert!(
        finished.status == 0 && finished.stderr.contains("warning") && finished.stderr.contains("in.ll:3:")
    );
}

#[test]
fn a_flag_that_is_unknown_or_cant_be_followed_is_named_in_an_error() {
    for (flags, status, part) in [
        ("-t x86 -fancy-flag", 2, "--fancy-flag"),
        ("-t x86 -tail-merge-size=3", 2, "--tail-merge-size"),
        ("-t x86 --mcpu=nope", 2, "`nope`"),
        ("-t x86 --mattr -sse3,+typo", 2, "`typo`"),
        ("-t x86 --mtriple mipsel-linux-gnu", 2, "`mipsel-linux-gnu`"),
        ("-t mips -march=x86-64", 2, "`x86-64`"),
        ("-t x86 -code-model=large", 1, "`code-model=large`"),
        ("-t mips -float-abi=soft", 1, "`float-abi=soft`"),
        ("-t mips -target-abi=n64", 1, "`target-abi=n64`"),
    ] {
        let finished = compile(flags);
        assert!(finished.status == status && finished.stderr.contains(part), "{flags}: {}", finished.stderr);
    }
}
