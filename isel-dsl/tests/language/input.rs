use std::fs;

use isel_dsl::{Code, Input, Prelude};

use crate::{drawn, inst, refused, toy, toy_folder};

fn toy_text() -> String {
    fs::read_to_string(toy_folder().join("toy.isel")).unwrap()
}

#[test]
fn line_ends_marks_tabs_and_paths_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let compile = |subfolder: &str, text: String| {
        let path = folder.path().join(subfolder).join("toy.isel");
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        let loaded = isel_dsl::load(path);
        loaded.target.as_ref().unwrap_or_else(|| panic!("{}", drawn(&loaded))).to_bytes()
    };
    let messy = toy_text().trim_end().replace('\n', "\r\n").replace("  ", "\t") + " /* Größe */ // 寄存器";
    let plain = compile("plain", toy_text());
    assert!(plain == compile("größe 寄存器", format!("\u{feff}{messy}")));
    assert!(plain == compile("carriage returns", toy_text().replace('\n', "\r")));
}

#[test]
fn names_need_not_be_ascii() {
    let program = toy(r#"def Größe : Inst { outs = (GPR:$結果); asm = "größe $結果"; sem = 7; }"#);
    assert_eq!(inst(&program, "Größe").outs[0].name, "結果");
    let text = refused("/* é */ def X : Inst { asm = “x”; }", &[Code::Syntax]);
    assert!(text.contains("test.isel:2:30"), "{text}");
}

#[test]
fn keywords_are_contextual() {
    let program = toy(r#"let def = 3; def class : Unary<"x", $a> { let let = def; cost = let; }"#);
    assert_eq!(inst(&program, "class").cost, 3);
}

#[test]
fn a_file_is_read_once_and_relative_to_its_includer() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("toy.isel", &toy_text());
    write("parts/extra.isel", "include \"../toy.isel\";\ndef ABS : Unary<\"abs\", (abs $a)>;");
    write("main.isel", "language 1; include \"parts/extra.isel\"; include \"./toy.isel\";");
    let program = isel_dsl::program(&Input::file(folder.path().join("main.isel")), Prelude::Trust).unwrap();
    let origin = &inst(&program, "ABS").origin;
    assert_eq!((&*origin.file, origin.line), ("parts/extra.isel", 2));
    assert_eq!(inst(&program, "ADD").origin.file, "toy.isel");
}

#[test]
fn what_is_not_a_description_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.isel");
    let code = |path| isel_dsl::load(path).diagnostics[0].code.unwrap();
    assert_eq!(code(&*path), Code::Include);
    assert_eq!(code(folder.path()), Code::Include);
    let cases: [(&[u8], _); 4] = [
        (b"", Code::Language),
        (b"\xff\xfe", Code::Include),
        (b"\0", Code::Syntax),
        (b"language 1;", Code::MissingRecord),
    ];
    for (bytes, expected) in cases {
        fs::write(&path, bytes).unwrap();
        assert_eq!(code(&path), expected);
    }
}

#[test]
fn parsing_resumes_inside_a_block() {
    let items =
        "foreach n in 0..1 {\n  def A{n} : ;\n  def B{n} : Inst;\n  pat p: (add $x;\n}\ndef : Inst;\n";
    refused(items, &[Code::Syntax; 3]);
}

#[test]
fn json_gives_places_and_the_chain_of_expansions() {
    let loaded = crate::try_toy("multiclass M {\n  pat p: (abs $x) => $y;\n}\ndefm m : M;").unwrap_err();
    let json = serde_json::to_value(loaded.diagnostics[0].to_json(&loaded.sources)).unwrap();
    assert_eq!(json["code"], "E0025");
    assert_eq!(
        [&json["primary"]["line"], &json["primary"]["column"], &json["expansions"][0]["line"]],
        [3, 22, 5]
    );
}

#[test]
fn each_code_is_explained() {
    for &code in Code::ALL {
        assert_eq!(Code::parse(&code.as_str().to_lowercase()), Some(code));
        assert!(code.explanation().starts_with("# ") && code.explanation().lines().count() > 2, "{code:?}");
    }
}
