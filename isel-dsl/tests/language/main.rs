//! What `.isel` text means, and how reading it fails. `tests/ui` in the root holds the messages themselves.

mod expansion;
mod hostile;
mod input;
mod machine;
mod templates;
mod typing;

use std::path::PathBuf;

use dag_core::description::Inst;
use dag_core::rule::Rule;
use isel_dsl::{Code, Input, Loaded, Prelude, Program};

fn toy_folder() -> PathBuf {
    testkit::root().join("tests/ui")
}

/// The toy target with `items` added.
fn try_toy(items: &str) -> Result<Program, Box<Loaded>> {
    let text = format!("language 1; include \"toy.isel\";\n{items}");
    isel_dsl::program(&Input::text("test.isel", 1, text, toy_folder()), Prelude::Trust)
}

fn drawn(loaded: &Loaded) -> String {
    loaded.diagnostics.iter().map(|diagnostic| diagnostic.draw(&loaded.sources, false) + "\n").collect()
}

#[track_caller]
fn toy(items: &str) -> Program {
    try_toy(items).unwrap_or_else(|loaded| panic!("{}", drawn(&loaded)))
}

#[track_caller]
fn refused(items: &str, codes: &[Code]) -> String {
    let loaded = try_toy(items).map(drop).expect_err("it should be refused");
    let found: Vec<Code> = loaded.diagnostics.iter().filter_map(|diagnostic| diagnostic.code).collect();
    let text = drawn(&loaded);
    assert_eq!(found, codes, "{text:.3000}");
    text
}

fn instances<'p>(program: &'p Program, name: &str) -> Vec<&'p Rule> {
    program.rules.iter().filter(|rule| rule.name == name).collect()
}

#[track_caller]
fn inst<'p>(program: &'p Program, name: &str) -> &'p Inst {
    program.description.insts.iter().find(|inst| inst.name == name).expect("it should be defined")
}
