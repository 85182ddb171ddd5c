//! The parser that pest makes of the grammar is checked in. That spares each user's first build pest's generator, and
//! the C code of a stack guard that the bound on nesting makes needless.

use std::path::Path;

#[test]
fn the_parser_is_made_from_the_grammar() {
    let request = r#"#[grammar = "syntax/grammar.pest"] pub struct Grammar;"#.parse().unwrap();
    let parser = pest_generator::derive_parser(request, false);
    let wanted = format!(
        "// Made from `grammar.pest` by `UPDATE_PARSER=1 cargo test -p isel-dsl --test grammar`.\n{parser}\n"
    );
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/syntax/grammar.generated");
    if std::env::var_os("UPDATE_PARSER").is_some() {
        std::fs::write(&path, &wanted).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap() == wanted;
    assert!(is_current, "the grammar has changed: run this test with `UPDATE_PARSER=1`");
}
