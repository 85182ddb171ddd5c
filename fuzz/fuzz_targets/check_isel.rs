//! Typing, tables, checks and refutation, from complete descriptions that are changed a word at a time.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|bytes: &[u8]| {
    let Some(input) = str::from_utf8(bytes).ok().and_then(isel_fuzz::description) else { return };
    let loaded = isel_dsl::compile(&input, Some(&[]));
    assert!(loaded.target.is_some() || !loaded.diagnostics.is_empty());
    isel_fuzz::draw(&loaded.diagnostics, &loaded.sources);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    isel_fuzz::mutate(data, size, max_size, seed)
});
