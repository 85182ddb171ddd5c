//! The language server, through its protocol.

mod editor;

use std::fs;

use editor::Editor;
use serde_json::{Value, json};

const PART: &str = "parts/part.isel";
const MULTICLASS: &str = r#"
multiclass Both<op operation> {
  def {NAME}rr : Binary<"r", operation>;
  def {NAME}ri : WithShort<"i", operation>;
}
defm MUL : Both<mul>;
"#;

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

#[test]
fn diagnostics_follow_the_unsaved_text() {
    let mut editor = Editor::open("pat thrice: (mul $x, 3) => (ADD $x, $x);");
    let [error] = &editor.diagnostics(PART)[..] else { panic!() };
    assert_eq!((&error["code"], &error["severity"]), (&json!("E0301"), &json!(1)));
    editor.change("pat twice: (mul $x, 2) => (ADD $x, $x);");
    assert_eq!(editor.diagnostics(PART), [] as [Value; 0]);
    editor.change("def Name : Runtime { name = \"never_called\"; symbol = \"a\"; }");
    assert_eq!(editor.diagnostics(PART)[0]["severity"], 2);
}

#[test]
fn an_error_in_another_file_is_shown_there_until_it_is_gone() {
    let mut editor = Editor::open("def NEG : Binary<\"neg\", nothing_at_all> { ins = (R:$a); }");
    let error = editor.diagnostics("toy.isel").into_iter().next().unwrap();
    assert_has(&editor.show(&error["relatedInformation"][0]["location"]), "part.isel: def NEG : «Binary»");
    editor.change("");
    assert!(editor.diagnostics("toy.isel").is_empty());
}

#[test]
fn a_file_that_changes_on_the_disk_is_read_again() {
    let mut editor = Editor::open("let a = ADD;");
    assert!(editor.diagnostics(PART).is_empty());
    let path = editor.folder.path().join("toy.isel");
    fs::write(&path, fs::read_to_string(&path).unwrap() + "def ;").unwrap();
    editor.notify("workspace/didChangeWatchedFiles", json!({}));
    assert_eq!(editor.diagnostics("toy.isel")[0]["code"], "E0001");
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(PART) } }));
    assert!(editor.diagnostics("toy.isel").is_empty());
}

#[test]
fn fixes_correct_the_text() {
    for (wrong, right) in [
        (
            "/* é𝄞 */ pat twice: (mul $x, 2) => (AD‸DD $x, $x);",
            "/* é𝄞 */ pat twice: (mul $x, 2) => (ADD $x, $x);",
        ),
        ("pat twice: (mul $x‸ 2) => (ADD $x, $x);", "pat twice: (mul $x, 2) => (ADD $x, $x);"),
        ("\u{feff}def a : Register { ‸ams = \"a\"; }\r\n", "\u{feff}def a : Register { asm = \"a\"; }\r\n"),
    ] {
        let mut editor = Editor::open(wrong);
        let fix = editor.list("codeAction").remove(0);
        assert_eq!(editor.edited(&fix["edit"]["changes"][editor.uri(PART)]), right);
    }
}

fn places(text: &str, method: &str) -> Vec<String> {
    let mut editor = Editor::open(text);
    editor.list(method).iter().map(|location| editor.show(location)).collect()
}

#[test]
fn definitions_are_found_through_includes_loops_and_classes() {
    for (text, definition) in [
        ("pat twice: (mul $x, 2) => (A‸DD $x, $x);", "toy.isel: def «ADD» :"),
        ("def MUL : Bin‸ary<\"mul\", mul>;", "toy.isel: class «Binary»<"),
        ("let first = r3‸;", "toy.isel: foreach n in 0..7 { def «r{n}» :"),
        ("def NEG : WithShort<\"n\", sub> { asm = \"neg $‸d\"; }", "outs = (R:$«d»)"),
        ("pat twice: (mul $x, 2) => (ADD $x, ‸$x);", "part.isel: pat twice: (mul $«x», 2)"),
        ("let n = 1; foreach n in [n] { def a{‸n} : Register { asm = \"a\"; } }", "foreach «n» in"),
        ("let n = 1; foreach n in [‸n] {}", "let «n» = 1"),
        ("fn half(c) = c / 2; fn f(c) = ha‸lf(c);", "part.isel: fn «half»(c)"),
        ("fn f(c) = let c = ‸c + 1; c;", "fn f(«c»)"),
        ("include \"../t‸oy.isel\";", "toy.isel: «»// A small machine"),
    ] {
        let found = places(text, "definition");
        assert_eq!(found.len(), 1, "{text}: {found:?}");
        assert_has(&found[0], definition);
    }
}

#[test]
fn a_record_of_a_multiclass_leads_to_its_def_and_its_defm() {
    let rule = "pat square: (shl $x, 2) => (MULri $x, 4);";
    assert_eq!(
        places(&format!("{MULTICLASS}{}", rule.replace("MULri", "MUL‸ri")), "definition"),
        ["part.isel: def «{NAME}ri» : WithShort<\"i\", operation>;", "part.isel: defm «MUL» : Both<mul>;",]
    );
    let references = places(&format!("{}{rule}", MULTICLASS.replace("MUL", "M‸UL")), "references");
    assert_has(references.last().unwrap(), "(«MULri» $x, 4)");
}

#[test]
fn references_include_names_that_are_put_together() {
    let text = "foreach how in [\"SUB\"] { pat negate: (mul $x, -1) => ({how} zero, $x); }\nlet a = S‸UB;";
    let found = places(text, "references");
    assert_eq!(found.len(), 3, "{found:?}");
    assert_has(&found.concat(), "(«{how}» zero, $x)");
}

fn hover(text: &str) -> String {
    Editor::open(text).ask("hover", json!({})).unwrap()["contents"]["value"].as_str().unwrap_or("").to_owned()
}

#[test]
fn hover_gives_meanings_bits_types_and_proofs() {
    let bits = "class Bits<string code> : Inst { encoding = \"{code} $d\"; }\n/// It multiplies.\n";
    let instruction = hover(&format!("{bits}def M‸UL : Binary<\"mul\", mul>, Bits<\"0101\">;"));
    for part in
        ["sem = (mul $a, $b);", "asm = \"mul $d, $a, $b\";", "encoding = \"0101 $d\";", "It multiplies."]
    {
        assert_has(&instruction, part);
    }
    for (text, part) in [
        ("let a = A‸DD;", "It costs 1, and takes at most 4 bytes."),
        ("pat twice: (mul $x, 2) => (ADD $‸x, $x);", "`$x` is `i32`"),
        ("lower same<T: [i32, f32]>: (select<T> $c, $x, $x) => $‸x;", "`$x` is `i32` or `f32`"),
        ("lower sa‸me<T: [i32, f32]>: (select<T> $c, $x, $x) => $x;", "`same` is tried as 2."),
        ("class A : Binary<\"a\", mul> { sem = (mul $‸a, $a); } def B : A;", "`$a` is `i32`"),
        ("let a = (mul‸hs $a, $b);", "`(mulhs T, T) -> T`\n\n`mulhs`, `mulhu`: The high half"),
        ("def A : Binary<\"a\", mul> { co‸st = 2; }", "Its price"),
        ("def A : Fixup { e‸lf = 2; }", "The number of its relocation"),
        ("fn f(c) = is_low‸_mask(c);", "Tests"),
        ("let width = 3; let a = wid‸th;", "let width = 3;"),
    ] {
        assert_has(&hover(text), part);
    }
}

#[test]
fn completion_fits_the_place_even_where_nothing_parses() {
    for (text, offered, withheld) in [
        ("def MUL : WithShort<\"mul\", mul> {\n  co‸", "cost", "dwarf"),
        ("foreach n in 0..1 {\n  def a{n} : Register { asm = \"a\"; ‸ }\n}", "dwarf", "cost"),
        ("def A : Convention { arguments = [Place { ‸", "straddles", "arguments"),
        ("target other : toy { ‸", "endian", "asm"),
        ("pat twice: (‸", "mul", "ADD"),
        ("pat twice: (mul $x, 2) => (‸", "ADD", "mul"),
        ("pat twice: (mul $x, 2) => { let $y = (ADD $x, $x); yield (LD‸", "LDi8", "mul"),
        ("pat twice: (mul[‸", "nsw", "mul"),
        ("pat other: (abs $y) => $y;\npat twice: (mul $x, 2) => (ADD $‸", "x", "y"),
        ("def A : Binary<\"a\", mul> { asm = \"a $‸", "d", "cost"),
        ("def A : ‸", "Binary", "ADD"),
        ("multiclass Both {}\ndefm A : ‸", "Both", "Binary"),
        ("let a = \"open;\nlet b = 1;\n‸", "pat", "ADD"),
        ("class A<int count> : Inst {\n  cost = ‸\n}", "count", "cost"),
    ] {
        let items = Editor::open(text).list("completion");
        let has = |name: &str| items.iter().any(|item| item["label"] == name);
        assert!(has(offered) && !has(withheld), "{text}");
    }
    for text in ["// a (‸", "let a = \"(‸"] {
        assert!(Editor::open(text).list("completion").is_empty());
    }
}

#[test]
fn the_rest_of_a_file_is_understood_despite_a_syntax_error() {
    for broken in ["  cost = ;", "  asm = \"open", "  cost = 1", "  sem = (add $a"] {
        let text = format!(
            "foreach n in [1] {{\n def A{{n}} : Binary<\"a\", mul> {{\n{broken}\n }}\n}}\nlet a = A‸1;"
        );
        let mut editor = Editor::open(&text);
        assert_eq!(editor.diagnostics(PART)[0]["code"], "E0001");
        assert_has(&hover(&text), "sem = (mul $a, $b);");
        assert!(editor.list("formatting").is_empty());
    }
}

fn renamed(text: &str, name: &str) -> Result<String, String> {
    let mut editor = Editor::open(text);
    let answer = editor.ask("rename", json!({ "newName": name }))?;
    Ok(editor.edited(&answer["changes"][editor.uri(PART)]))
}

#[test]
fn rename_changes_every_use_and_nothing_else() {
    for (text, name, expected) in [
        ("let a‸ = 1; let b = [a]; fn f(a) = a;", "c", "let c = 1; let b = [c]; fn f(a) = a;"),
        (
            "foreach ‸n in [1] { def a{n} : Register { asm = \"n{n}\"; } }",
            "k",
            "foreach k in [1] { def a{k} : Register { asm = \"n{k}\"; } }",
        ),
        ("pat a: (mul $‸x, 2) => (ADD $x, $x);", "$y", "pat a: (mul $y, 2) => (ADD $y, $y);"),
    ] {
        assert_eq!(renamed(text, name).unwrap(), expected);
    }
    let mut editor = Editor::open("let a = AD‸DI;");
    let changes = editor.ask("rename", json!({ "newName": "AddShort" })).unwrap()["changes"].take();
    assert_eq!(changes[editor.uri("toy.isel")].as_array().unwrap().len(), 2);
}

#[test]
fn a_rename_that_would_do_harm_is_refused() {
    for (text, name, reason) in [
        ("let a = A‸DD;", "SUB", "defined twice"),
        ("let a = r‸3;", "three", "put together"),
        ("let a = (a‸dd $x, $x);", "plus", "doesn't define"),
        ("let ‸a = 1;", "1 2", "isn't a name"),
        ("let a = 1; fn f(‸b) = a + b;", "a", "mean something else"),
        ("let ‸a = 1;\nlet b = a +;", "c", "syntax error"),
        (
            "def ‸a : Register { asm = \"a\"; } let n = a; def b : Register { asm = \"{n}2\"; }",
            "c",
            "would become",
        ),
    ] {
        assert_has(&renamed(text, name).unwrap_err(), reason);
    }
}

#[test]
fn symbols_are_listed_and_searched() {
    let mut editor = Editor::open(MULTICLASS);
    let symbols = editor.list("documentSymbol");
    assert_eq!(
        [&symbols[0]["name"], &symbols[0]["children"][1]["name"], &symbols[1]["name"]],
        ["Both", "{NAME}ri", "MUL"]
    );
    let found = editor.request("workspace/symbol", json!({ "query": "mulr" })).unwrap();
    assert_eq!([&found[0]["name"], &found[1]["name"]], ["MULrr", "MULri"]);
}

#[test]
fn formatting_replaces_the_text() {
    let mut editor = Editor::open("let a=1;\r\nlet b=2;");
    let edits = editor.list("formatting").into();
    assert_eq!(editor.edited(&edits), "let a = 1;\r\nlet b = 2;\r\n");
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let mut editor = Editor::open("let a = 1;");
    assert_has(&editor.request("textDocument/nothing", json!({})).unwrap_err(), "isn't supported");
    assert_has(&editor.request("textDocument/hover", json!(3)).unwrap_err(), "textDocument");
    editor.cursor = json!({ "line": 99, "character": 99 });
    assert_eq!(editor.list("documentSymbol").len(), 1);
    assert_eq!(editor.request("shutdown", Value::Null), Ok(Value::Null));
}

#[test]
fn every_request_is_answered_while_a_file_is_typed() {
    let sample = include_str!("../formatted.isel").replace("language 1;", "target é {} // 𝄞");
    let mut editor = Editor::open("");
    for (end, _) in sample.char_indices().step_by(23) {
        editor.change(&format!("{}‸{}", &sample[..end], if end % 2 == 0 { "" } else { &sample[end..] }));
        for method in ["completion", "hover", "definition", "references", "codeAction", "documentSymbol"] {
            editor.list(method);
        }
    }
}
