//! The tools for a target's author, and the examples in the pages that teach them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;
use testkit::{Finished, Isel, Job};

const ISEL: Isel = testkit::isel!();
const BUMP: &str = include_str!("../examples/bump.ll");
const ADD: &str = "define i32 @f(i32 %x) {\n  %y = add i32 %x, 40000\n  ret i32 %y\n}\n";

/// Runs the command where `in.ll` holds this text.
fn isel(words: &str, ir: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), ir).unwrap();
    ISEL.command(words).folder(folder.path()).finish().unwrap()
}

#[track_caller]
fn printed(words: &str, ir: &str) -> String {
    let finished = isel(words, ir);
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    finished.text()
}

/// Some line has all of these.
#[track_caller]
fn assert_line(text: &str, parts: &[&str]) {
    let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
    assert!(text.lines().any(has_all), "no line with {parts:?} in:\n{text}");
}

/// The language and the text of each fenced block of a page.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn append(path: &Path, text: &str) {
    fs::write(path, fs::read_to_string(path).unwrap() + text).unwrap();
}

/// The line without its margins, and without the numbers of nodes and of source lines.
fn steady(line: &str) -> String {
    let mut kept = String::new();
    for letter in line.trim().chars() {
        if !(letter.is_ascii_digit() && kept.ends_with(['t', ':'])) {
            kept.push(letter);
        }
    }
    kept
}

/// A block of `isel` is added to the target, one of `console` is run, and any other is the file that it names.
#[test]
fn the_tutorial_can_be_followed() {
    let folder = tempfile::tempdir().unwrap();
    for (language, text) in blocks(include_str!("../docs/tutorial.md")) {
        match language {
            "isel" => append(&folder.path().join("mycpu.isel"), text),
            "console" => {
                for step in format!("\n{text}").split("\n$ ").skip(1) {
                    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                    let finished = ISEL.shell(command).folder(folder.path()).finish().unwrap();
                    let output = finished.text() + &finished.stderr;
                    assert_eq!(finished.status, i32::from(shown.starts_with("error")), "{command}\n{output}");
                    let mut lines = output.lines().map(steady);
                    for wanted in shown.lines().filter(|&line| line != "...").map(steady) {
                        assert!(lines.any(|line| line == wanted), "{command}: no `{wanted}` in:\n{output}");
                    }
                }
            }
            _ => {
                let name = text.lines().next().unwrap().split(' ').next_back().unwrap();
                fs::write(folder.path().join(name), text).unwrap();
            }
        }
    }
    assert!(folder.path().join("prog.elf").exists());
}

/// The reference, and the pages of the guide.
const LANGUAGE_PAGES: [&str; 7] =
    ["language", "registers", "instructions", "rules", "calls", "frames", "assembler"];

fn page(name: &str) -> String {
    fs::read_to_string(testkit::root().join(format!("docs/{name}.md"))).unwrap()
}

/// A block of `isel` is added to the target that `isel new` writes, unless it quotes that target.
#[test]
fn the_examples_of_each_page_on_the_language_are_right() {
    let starter = {
        let folder = tempfile::tempdir().unwrap();
        ISEL.command("new tiny").folder(folder.path()).run().unwrap();
        fs::read_to_string(folder.path().join("tiny.isel")).unwrap()
    };
    for name in LANGUAGE_PAGES {
        let page = page(name);
        let examples: Vec<&str> =
            blocks(&page).filter(|&(language, _)| language == "isel").map(|(_, text)| text).collect();
        assert!(!examples.is_empty(), "{name}.md has no example");
        let added: String = examples.into_iter().filter(|&text| !starter.contains(text)).collect();
        let checked = ISEL.command("check -").stdin(format!("{starter}{added}")).finish().unwrap();
        assert_eq!((checked.status, checked.stderr.as_str()), (0, ""), "{name}.md");
    }
}

/// The name and the fields of each built-in class.
fn built_in_classes() -> impl Iterator<Item = (&'static str, BTreeSet<&'static str>)> {
    let source = include_str!("../isel-dsl/src/evaluate/classes.rs");
    let classes = source.split_once("\nclasses! {").unwrap().1.split_once("\n}").unwrap().0;
    classes.split_terminator('}').map(|class| {
        let (head, fields) = class.split_once('{').unwrap();
        let fields = fields.split_whitespace().map(|field| field.trim_end_matches('!'));
        (head.split('<').next().unwrap().trim(), fields.collect())
    })
}

/// The names that a cell of a table quotes, without their parameters.
fn quoted_names(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2).filter_map(|name| name.split(['(', '<']).next())
}

/// The cells of each row of the table under a heading, if the page has that heading.
fn table<'p>(page: &'p str, heading: &str) -> Option<Vec<Vec<&'p str>>> {
    let (_, rest) = page.split_once(&format!("\n{heading}\n"))?;
    let lines = rest.lines().take_while(|line| !line.starts_with('#'));
    Some(lines.filter_map(|line| Some(line.strip_prefix('|')?.split('|').collect())).collect())
}

/// One table has all the classes that only objects need. A row that names no class belongs to those above it.
fn fields_for_encodings<'p>(page: &'p str, class: &str) -> BTreeSet<&'p str> {
    let (mut fields, mut applies) = (BTreeSet::new(), false);
    for row in table(page, "## Fields").unwrap() {
        if !row[0].trim().is_empty() {
            applies = quoted_names(row[0]).any(|name| name == class);
        }
        if applies {
            fields.extend(quoted_names(row[1]));
        }
    }
    fields
}

/// A class has a heading over a table whose first column names the fields, unless only objects need it.
#[test]
fn the_reference_has_exactly_the_fields_of_each_built_in_class() {
    let (reference, encodings) = (page("language"), page("encodings"));
    for (name, fields) in built_in_classes() {
        let documented = match table(&reference, &format!("### {name}")) {
            Some(rows) => rows.iter().flat_map(|row| quoted_names(row[0])).collect(),
            None => fields_for_encodings(&encodings, name),
        };
        assert_eq!(documented, fields, "{name}");
    }
}

#[test]
fn no_shipped_description_has_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    ISEL.command("new tiny").folder(folder.path()).run().unwrap();
    let shipped = ["targets", "examples", "examples/descriptor", "examples/riscv"]
        .map(|name| testkit::root().join(name));
    for folder in shipped.iter().map(|it| it.as_path()).chain([folder.path()]) {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "isel")).collect();
        assert!(!files.is_empty(), "{} has no description", folder.display());
        for file in files {
            let checked = ISEL.command("check --deny-warnings").arg(file).finish().unwrap();
            assert_eq!((checked.status, checked.stderr.as_str()), (0, ""));
        }
    }
}

#[test]
fn a_warning_fails_only_when_it_is_denied() {
    let toy = include_str!("ui/toy.isel");
    let text = format!("{toy}pat late: (sub $x, simm16:$c) => (SUB $x, $c);");
    for (words, status) in [("check -", 0), ("check - --deny-warnings", 1)] {
        let checked = ISEL.command(words).stdin(text.clone()).finish().unwrap();
        assert_eq!(checked.status, status, "{}", checked.stderr);
        assert_line(&checked.stderr, &["[W0201]", "`late`"]);
    }
}

#[test]
fn riscv_is_the_same_from_the_macro_as_from_its_file() {
    let compiled: isel::Target = isel::include_target!("examples/riscv/riscv64.isel");
    let loaded = isel::Target::load(testkit::root().join("examples/riscv/riscv64.isel")).unwrap();
    let ir = include_str!("programs/call-shapes.ll");
    let [first, second] =
        [compiled, loaded].map(|target| isel::compile(ir, &target, &Default::default()).unwrap());
    assert_eq!(first, second);
}

#[test]
fn the_manual_has_every_command_and_flag() {
    let (manual, help) = (include_str!("../docs/commands.md"), printed("--help", ""));
    let listed =
        help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for command in commands.filter(|&command| !["", "help"].contains(&command)) {
        assert!(manual.contains(&format!("`{command}")), "`{command}` is missing");
        let help = printed(&format!("{command} --help"), "");
        let words = help.split(|letter: char| !letter.is_ascii_lowercase() && letter != '-');
        for flag in words.filter(|&word| word.starts_with("--") && word != "--help") {
            assert!(manual.contains(flag), "`{command} {flag}` is missing");
        }
    }
}

#[test]
fn explain_names_the_rule_and_why_a_better_one_failed() {
    let text = printed("explain -t mips in.ll", ADD);
    assert_line(&text, &["= add ", "; in.ll:2"]);
    assert_line(&text, &["pat ADDu (mips/integer.isel:"]);
    assert_line(&text, &["not ADDiu", "const 40000", "outside -32768..32767"]);
    assert_line(&printed("explain -t mips in.ll", BUMP), &["by match bare_address"]);
}

#[test]
fn why_not_answers_for_one_rule() {
    let small = ADD.replace("40000", "4");
    assert_line(&printed("explain -t mips in.ll --why-not ADDu", &small), &["not ADDu", "ranks lower"]);
    assert_line(&printed("explain -t mips in.ll --why-not SUBu", ADD), &["never tried"]);
    let far = BUMP.replace(
        "%old = load i32, ptr %p",
        "%q = getelementptr i8, ptr %p, i32 40000\n%old = load i32, ptr %q",
    );
    assert_line(&printed("explain -t mips in.ll --why-not Offset", &far), &["not Offset", "outside"]);
    let misspelt = isel("explain -t mips in.ll --why-not addu", ADD);
    assert_eq!(misspelt.status, 2);
    assert_line(&misspelt.stderr, &["did you mean `ADDu`"]);
}

#[test]
fn the_graph_is_shown_after_each_phase() {
    for phase in ["build", "combine", "lower", "combine-late", "select", "schedule"] {
        for level in ["-O0", "-O2"] {
            let text = printed(&format!("graph -t mips in.ll {level} --after {phase}"), ADD);
            assert_line(&text, &[if phase.starts_with('s') { "i32 = ADDu " } else { "i32 = add " }]);
        }
    }
    let text = printed("graph -t x86 in.ll --after select", BUMP);
    assert_line(&text, &["= MOV32mr", "(after t"]);
    assert_line(&text, &["(glued to t"]);
    assert_line(&text, &["symbol @total"]);
}

#[test]
fn one_function_can_be_chosen() {
    let both = format!("{ADD}{BUMP}");
    let text = printed("graph -t mips in.ll --function bump", &both);
    assert!(text.starts_with("bump, block 0\n") && !text.contains("40000"), "{text}");
    for missing in ["--function g", "--block 7"] {
        let finished = isel(&format!("graph -t mips in.ll {missing}"), &both);
        assert_eq!((finished.status, finished.text().as_str()), (1, ""));
    }
}

#[test]
fn graphviz_draws_chains_and_glue_and_leaves_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let ir = BUMP.replace("@bump", "@\"a];x->y[&lt;\"").replace("@total", "@\"b&gt;{|}\"");
    fs::write(
        folder.path().join("graph.dot"),
        printed("graph -t x86 in.ll --after select --format dot", &ir),
    )
    .unwrap();
    let svg = Job::new("dot").args(["-Tsvg", "graph.dot"]).folder(folder.path()).run().unwrap().text();
    for part in ["stroke-dasharray", "#c62828", "y[&amp;lt;, block 0", "b&amp;gt;{|}"] {
        assert!(svg.contains(part), "no `{part}` in:\n{svg}");
    }
}

#[test]
fn coverage_adds_up_modules_and_goes_on_after_a_bad_one() {
    let finished = isel("coverage -t mips in.ll missing.ll in.ll --message-format json", ADD);
    assert_eq!(finished.status, 1);
    let rules: Vec<Value> = finished.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let fired = |name: &str| rules.iter().find(|rule| rule["name"] == name).unwrap()["fired"].as_u64();
    assert_eq!([fired("ADDu"), fired("SUBu")], [Some(2), Some(0)]);
    let text = printed("coverage -t mips in.ll", BUMP);
    assert_line(&text, &[" 0  SUBu (mips/integer.isel:"]);
    assert_line(&text, &[" 0  Offset (mips/memory.isel:", "other rules made it"]);
    assert!(!text.contains("  B (mips/"), "no graph holds a jump: {text}");
    assert!(!text.contains(" 0  bare_address") && !text.contains(" of 0 "), "{text}");
}

#[test]
fn measuring_leaves_the_assembly_alone() {
    let measured = isel("compile -t mips in.ll --stats --time-passes --message-format json", BUMP);
    assert_eq!(measured.text(), printed("compile -t mips in.ll", BUMP));
    let reports: Vec<Value> =
        measured.stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(reports[0]["seconds"]["select"].is_f64());
    let count = |name: &str| reports[1]["counts"][name].as_u64().unwrap();
    assert_eq!([count("functions"), count("blocks"), count("spills")], [1, 1, 0]);
    assert_eq!(count("filled delay slots") + count("unfilled delay slots"), 1);
    assert!(count("rule searches") >= count("rules fired") && count("rules fired") >= 4);
}

#[test]
fn the_editors_grammar_knows_every_keyword() {
    let grammar = include_str!("../editors/isel.tmLanguage.json");
    serde_json::from_str::<Value>(grammar).unwrap();
    let parser = include_str!("../isel-dsl/src/syntax/grammar.pest");
    for keyword in
        parser.lines().filter(|line| line.starts_with("kw_")).filter_map(|line| line.split('"').nth(1))
    {
        assert!(grammar.split(['(', '|', ')']).any(|word| word == keyword), "`{keyword}` is missing");
    }
}

#[test]
fn the_editors_grammar_knows_every_built_in_class() {
    let grammar = include_str!("../editors/isel.tmLanguage.json");
    // The keyword `target` starts the one record of the class `Target`.
    for (class, _) in built_in_classes().filter(|&(class, _)| class != "Target") {
        assert!(grammar.split(['(', '|', ')']).any(|word| word == class), "`{class}` is missing");
    }
}
