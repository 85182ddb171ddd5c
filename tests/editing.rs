//! `isel fmt` and `isel lsp` as commands. `isel-edit` tests the layout and each request.

use std::fs;

use serde_json::{Value, json};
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

/// The messages of a whole session in which the pointer rests on the name of a rule.
fn session(rule: &str) -> String {
    let text =
        format!("{rule}\n{}", include_str!("../isel-dsl/tests/rules/toy.isel")).replace("language 1;", "");
    let document = json!({ "uri": "untitled:1", "text": format!("language 1;\n{text}") });
    let hover = json!({ "textDocument": document, "position": { "line": 1, "character": 5 } });
    let framed = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
    };
    let messages = [
        json!({ "id": 1, "method": "initialize", "params": {} }),
        json!({ "method": "initialized" }),
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
        json!({ "id": 2, "method": "textDocument/hover", "params": hover }),
        json!({ "id": 3, "method": "shutdown" }),
        json!({ "method": "exit" }),
    ];
    messages.map(framed).concat()
}

#[test]
fn the_server_proves_or_refutes_the_rule_under_the_pointer() {
    for (words, rule, verdict) in [
        ("lsp", "pat twice: (mul $x, 2) => (ADD $x, $x);", "`twice` is proved by z3"),
        ("lsp --stdio", "pat thrice: (mul $x, 3) => (ADD $x, $x);", "`thrice` is refuted"),
        ("lsp --solver ./missing", "pat twice: (mul $x, 2) => (ADD $x, $x);", "`twice` is not proved"),
    ] {
        let answers = ISEL.command(words).stdin(session(rule)).run().unwrap().text();
        assert!(answers.contains(verdict), "{answers}");
    }
}

#[test]
fn the_server_ends_with_an_error_if_no_editor_talks_to_it() {
    for input in ["", "hello\n"] {
        let finished = ISEL.command("lsp").stdin(input).finish().unwrap();
        assert!(finished.status == 1 && finished.stderr.contains("editor"), "{}", finished.stderr);
    }
}
