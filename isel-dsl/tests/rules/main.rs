//! Rules, from their text through the tables to machine nodes, and the checks of them as a whole.

mod checks;
mod selection;
mod warnings;

use dag_core::Target;
use isel_dsl::{Diagnostic, Input, Prelude};

/// The toy target, without the lines that start with one of `removed`, and with `added` at its end.
fn toy(removed: &[&str], added: &str) -> (Target, Vec<(Diagnostic, String)>) {
    let lines =
        include_str!("toy.isel").lines().filter(|line| !removed.iter().any(|start| line.starts_with(start)));
    let text = lines.chain([added]).collect::<Vec<_>>().join("\n");
    let program =
        isel_dsl::program(&Input::text("toy.isel", 1, text, ""), Prelude::Trust).unwrap_or_else(|failed| {
            panic!(
                "{}",
                failed.diagnostics.iter().map(|error| error.draw(&failed.sources, false)).collect::<String>()
            )
        });
    let (target, diagnostics) = isel_dsl::build_target(&program);
    let drawn = diagnostics.into_iter().map(|error| (error.clone(), error.draw(&program.sources, false)));
    (target.expect("the tables are small"), drawn.collect())
}
