//! What the fuzz targets share.

#![cfg(feature = "targets")]

mod mutate;

use std::sync::LazyLock;

use assembly::{InstructionSet, Isa};
use isel::__private::{instruction_set, tables};
use isel::Target;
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

/// Visits each built-in target that has encodings. They are made ready only once, since that takes longer than a run.
pub fn for_each_isa(visit: impl FnMut(&Isa<'static>)) {
    static SETS: LazyLock<Vec<(InstructionSet, Target)>> = LazyLock::new(|| {
        Target::built_in().filter_map(|it| Some((instruction_set(&it).ok()?, it))).collect()
    });
    static ISAS: LazyLock<Vec<Isa>> = LazyLock::new(|| {
        SETS.iter().map(|(set, target)| Isa::new(&tables(target).description, set, &[])).collect()
    });
    ISAS.iter().for_each(visit);
}
