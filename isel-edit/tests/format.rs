//! The formatter's layout, and that it changes nothing else.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use isel_dsl::sources::FileId;
use isel_dsl::syntax::tree::{self, Tree};
use isel_dsl::{Code, Input, Prelude};
use isel_edit::format;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Every part of the grammar, as the formatter writes it.
const SAMPLE: &str = include_str!("formatted.isel");
const TOY: &str = include_str!("../../isel-dsl/tests/rules/toy.isel");

#[track_caller]
fn check(input: &str, expected: &str) {
    assert_eq!(format(input).unwrap(), expected);
    assert_eq!(format(expected).unwrap(), expected);
}

#[test]
fn the_layout_doesnt_depend_on_the_spaces_that_were_there() {
    let squeezed = SAMPLE.lines().map(|line| line.trim().replace(", ", ",").replace(" = ", "=") + "\t\n");
    check(&squeezed.collect::<String>(), SAMPLE);
}

#[test]
fn a_record_has_one_field_to_a_line_unless_it_is_short() {
    check("def r:Register{\nasm=\"r\";\n\tdwarf=1;}", "def r : Register { asm = \"r\"; dwarf = 1; }\n");
    check(
        "def MV : Inst { outs = (GPR:$d); ins = (GPR:$s); asm = \"mv $d, $s\"; sem = $s; }",
        "def MV : Inst {\n  outs = (GPR:$d);\n  ins = (GPR:$s);\n  asm = \"mv $d, $s\";\n  sem = $s;\n}\n",
    );
}

#[test]
fn a_list_keeps_its_rows_and_a_long_row_is_filled() {
    check("let a = [1, 2,\n3];", "let a = [\n  1, 2,\n  3,\n];\n");
    check("let a = [1, 2, 3,];", "let a = [1, 2, 3];\n");
    let row = |count: usize| vec!["1000000000,"; count].join(" ");
    check(&format!("let a = [{}];", row(12)), &format!("let a = [\n  {}\n  {}\n];\n", row(9), row(3)));
}

#[test]
fn paragraphs_are_parted_by_one_blank_line() {
    check(
        "\n\nlet a = 1;\n\n\n\n// b\n\n\nlet b = A {\n\n x = 1;\n\n\n y = 2;\n\n};\n\n",
        "let a = 1;\n\n// b\n\nlet b = A {\n  x = 1;\n\n  y = 2;\n};\n",
    );
    check("", "");
    check("// only this  ", "// only this\n");
}

#[test]
fn comments_stay_with_what_they_describe() {
    check(
        "let a = [1, // one\n1000 // more\n// the end\n];",
        "let a = [\n  1,     // one\n  1000,  // more\n  // the end\n];\n",
    );
    check("let a = [/* x */1, 2/* y */];", "let a = [/* x */ 1, 2 /* y */];\n");
    check("def a : B { // why\n}", "def a : B {  // why\n}\n");
    check("let a = \"// b\"; // c", "let a = \"// b\";  // c\n");
}

#[test]
fn line_ends_and_the_byte_order_mark_are_kept() {
    check("\u{feff}let a=1; // b\r\nlet c=2;", "\u{feff}let a = 1;  // b\r\nlet c = 2;\r\n");
}

#[test]
fn a_syntax_error_is_given_back() {
    for text in ["def a : B { x = ; }", "let a = \"b;", "/* a", "fn f() = 1 < 2 < 3;", "let a = 0xg;"] {
        assert_eq!(format(text).unwrap_err()[0].code, Some(Code::Syntax), "{text}");
    }
}

#[test]
fn nesting_up_to_the_limit_is_laid_out() {
    for (open, close) in [("(abs ", ")"), ("[", "]"), ("A<", ">")] {
        let formatted = format(&format!("let a = {}$x{};", open.repeat(63), close.repeat(63))).unwrap();
        assert_eq!(formatted.matches(close).count(), 63);
    }
}

fn descriptions(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { descriptions(&path) } else { vec![path] };
    paths.flat_map(within).filter(|path| path.extension().is_some_and(|it| it == "isel")).collect()
}

#[test]
fn every_released_description_fits_the_width() {
    for path in descriptions(&testkit::root().join("tests/released")) {
        let formatted = format(&fs::read_to_string(&path).unwrap()).unwrap();
        let long = formatted.lines().find(|line| line.chars().count() > 120 && !line.contains("//"));
        assert_eq!(long, None, "{}", path.display());
    }
}

/// Where each token starts.
fn token_starts(text: &str) -> Vec<usize> {
    fn gather(tree: &Tree, starts: &mut Vec<usize>) {
        starts.push(tree.range.start);
        tree.children.iter().for_each(|child| gather(child, starts));
    }
    let mut starts = Vec::new();
    tree::parse(text, FileId::new(0), &mut Vec::new()).iter().for_each(|item| gather(item, &mut starts));
    starts.dedup();
    starts
}

/// The text with white space and numbered comments between its tokens.
fn disturbed(text: &'static str) -> impl Strategy<Value = String> {
    let gaps =
        [" ", "\t", "\n", "\n\n\n", " /* N */ ", " // N\n", "\n/// N\n", "\n\n/* N\n N */\n\n", " /* N */\n"];
    let starts = token_starts(text);
    prop::collection::vec((any::<Index>(), select(gaps.to_vec())), 1..150).prop_map(move |insertions| {
        let mut insertions: Vec<_> =
            insertions.into_iter().map(|(at, gap)| (*at.get(&starts), gap)).collect();
        insertions.sort();
        let mut text = text.to_owned();
        for (number, (at, gap)) in insertions.into_iter().enumerate().rev() {
            text.insert_str(at, &gap.replace('N', &number.to_string()));
        }
        text
    })
}

fn comments(text: &str) -> Vec<&str> {
    tree::comments(text).into_iter().map(|comment: Range<usize>| &text[comment]).collect()
}

/// The compiled target, without the numbers of the lines on which its rules and records stand.
fn tables(text: &str) -> String {
    let program = isel_dsl::program(&Input::text("toy.isel", 1, text, ""), Prelude::Trust).unwrap();
    let target = isel_dsl::build_target(&program).0.unwrap();
    let shown = format!("{:?} {:?}", target.description, target.tables);
    shown.split("line: ").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn it_is_idempotent_and_keeps_every_comment(text in disturbed(SAMPLE)) {
        let formatted = format(&text).unwrap();
        prop_assert_eq!(comments(&formatted), comments(&text));
        prop_assert_eq!(format(&formatted).unwrap(), formatted);
    }
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn it_never_changes_the_tables(text in disturbed(TOY)) {
        prop_assert!(tables(&format(&text).unwrap()) == tables(TOY));
    }
}
