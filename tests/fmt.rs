//! `isel fmt` on files. `isel-edit` tests the layout.

use std::fs;

use testkit::Isel;

const ISEL: Isel = testkit::isel!();
const MESSY: &str = "let a = 1;\nlet b=2;";
const TIDY: &str = "let a = 1;\nlet b = 2;\n";

#[test]
fn a_folder_is_checked_and_rewritten_but_for_a_file_with_a_syntax_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let read = |name: &str| fs::read_to_string(path(name)).unwrap();
    let isel = |words: &str| ISEL.command(words).folder(folder.path()).finish().unwrap();
    fs::create_dir(path("parts")).unwrap();
    for (name, text) in [("bad.isel", "let a=;"), ("parts/good.isel", MESSY), ("parts/notes.txt", MESSY)] {
        fs::write(path(name), text).unwrap();
    }

    let checked = isel("fmt --check parts");
    assert!(checked.status == 1 && checked.stderr.contains("good.isel:2:"), "{}", checked.stderr);
    assert_eq!(read("parts/good.isel"), MESSY);

    let rewritten = isel("fmt .");
    assert!(rewritten.status == 1 && rewritten.stderr.contains("bad.isel:1:7"), "{}", rewritten.stderr);
    assert_eq!(["bad.isel", "parts/good.isel", "parts/notes.txt"].map(read), ["let a=;", TIDY, MESSY]);
    assert_eq!(isel("fmt --check parts").status, 0);
}

#[test]
fn standard_input_goes_to_standard_output() {
    assert_eq!(ISEL.command("fmt -").stdin(MESSY).run().unwrap().text(), TIDY);
}
