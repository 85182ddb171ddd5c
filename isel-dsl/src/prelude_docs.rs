//! Generates `docs/prelude.md`, and tests that it is current.

use std::fmt::Write;
use std::{env, fs};

use crate::evaluate::{Evaluator, ScopeId};
use crate::expand::expand;
use crate::files::{self, Input};
use crate::sources::{Sources, Span};
use crate::syntax::ast::{Phase, Rule};

const INTRODUCTION: &str = "\
# The prelude

The prelude is the set of rules that every target shares. A `combine` simplifies the graph, and a `lower` rewrites an
operation that the target has no pattern for. A rule applies only at the types for which the target can compile its
result, and at equal priority a target's own rule wins. To drop one, name it:

```text
disable multiply_by_power;
```

The names are [stable](releases.md). What a rule makes may change, and is in the file that each section links to.
This page is generated from those files by `UPDATE_DOCS=1 cargo test -p isel-dsl --lib prelude`.
";

/// The text at `span` on one line, with the value of each loop variable in place of its name.
fn written(evaluator: &mut Evaluator, span: Span, scope: ScopeId) -> String {
    let text = evaluator.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ");
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let tokens = text.as_bytes().chunk_by(|a, b| in_word(a) == in_word(b));
    let substituted = tokens.map(|token| {
        let token = std::str::from_utf8(token).unwrap();
        let value = evaluator.bound(token, span, scope).unwrap();
        value.and_then(|value| evaluator.text_of(&value).ok()).as_deref().unwrap_or(token).replace('|', "\\|")
    });
    substituted.collect()
}

fn row(evaluator: &mut Evaluator, rule: &Rule, scope: ScopeId) -> String {
    let name = evaluator.name_text(&rule.name, scope).unwrap();
    let mut code = |span| format!("`{}`", written(evaluator, span, scope));
    let types: Vec<_> =
        rule.generics.iter().map(|generic| code(generic.name.span.to(generic.value.span))).collect();
    let pattern = code(rule.pattern.span);
    let guard = rule.guard.as_ref().map_or(String::new(), |guard| format!(" if {}", code(guard.span)));
    let kind = if rule.phase == Phase::Combine { "combine" } else { "lower" };
    format!("| `{name}` | {kind} | {pattern}{guard} | {} |", types.join(", "))
}

fn page() -> String {
    let mut sources = Sources::default();
    let input =
        Input::text("empty.isel", 1, "language 1; target empty { endian = little; pointer = i32; }", "");
    let syntax = files::read(&input, &mut sources).unwrap();
    let expanded = expand(&syntax, &mut sources).value.unwrap();
    let output = Evaluator::run(expanded.definitions, &mut sources, |evaluator| {
        let mut page = INTRODUCTION.to_owned();
        for rules in expanded.items.rules.chunk_by(|a, b| a.0.name.span.file == b.0.name.span.file) {
            let (_, file) = evaluator.sources.file(rules[0].0.name.span.file).name.rsplit_once('/').unwrap();
            writeln!(page, "\n## [{file}](../isel-dsl/prelude/{file})\n").unwrap();
            writeln!(page, "| Rule | Kind | Matches | Types |\n|---|---|---|---|").unwrap();
            for &(rule, scope) in rules {
                writeln!(page, "{}", row(evaluator, rule, scope)).unwrap();
            }
        }
        Ok(page)
    });
    output.value.unwrap()
}

#[test]
fn the_page_lists_the_rules_of_the_prelude() {
    let (path, page) = (testkit::root().join("docs/prelude.md"), page());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/prelude.md is stale: run this with UPDATE_DOCS=1"
    );
}
