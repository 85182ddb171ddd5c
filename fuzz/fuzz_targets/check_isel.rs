//! Typing, tables, checks and refutation, from complete descriptions that are changed a word at a time.
//! A description that passes is then put to use.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};

const MODULES: [&str; 2] =
    [include_str!("../../examples/gcd.ll"), include_str!("../../tests/programs/call-shapes.ll")];

fuzz_target!(|bytes: &[u8]| {
    let Some(input) = str::from_utf8(bytes).ok().and_then(isel_fuzz::description) else { return };
    let loaded = isel_dsl::compile(&input, Some(&[]));
    let Some(tables) = loaded.target else {
        assert!(!loaded.diagnostics.is_empty());
        return isel_fuzz::draw(&loaded.diagnostics, &loaded.sources);
    };
    let target = isel::__private::from_tables(tables);
    for module in MODULES {
        _ = isel::compile(module, &target, &isel::Options::default());
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    isel_fuzz::mutate(data, size, max_size, seed)
});
