//! What the fuzz targets share.

#![cfg(feature = "targets")]

mod mutate;

use isel_dsl::{Diagnostic, Input, Sources};

pub use mutate::mutate;

/// A description, unless it could include a file, which might be any on the machine.
pub fn description(text: &str) -> Option<Input> {
    (!text.contains("include")).then(|| Input::text("fuzz.isel", 1, text, ""))
}

/// Drawing a message is part of what must not panic.
pub fn draw(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics.iter().take(3) {
        assert!(!diagnostic.draw(sources, false).is_empty());
    }
}
