//! What `cargo build` says about each kind of mistake in a target.
//!
//! After changing a message, run this with `TRYBUILD=overwrite` and read the difference.

use std::fs;

use isel_dsl::Code;

#[test]
fn mistakes_fail_the_build() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
fn each_code_has_a_case() {
    let paths = fs::read_dir(testkit::root().join("tests/ui")).unwrap().map(|entry| entry.unwrap().path());
    let outputs = paths.filter(|path| path.extension().is_some_and(|extension| extension == "stderr"));
    let messages: String = outputs.map(|path| fs::read_to_string(path).unwrap()).collect();
    let codes = Code::ALL.iter();
    let missing: Vec<_> =
        codes.filter(|code| !messages.contains(&format!("[isel {}]", code.as_str()))).collect();
    assert!(missing.is_empty(), "no case in tests/ui gives {missing:?}");
}
