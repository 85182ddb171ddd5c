//! The parser of descriptions, and their expansion.

#![no_main]

use isel_dsl::Prelude;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let Some(input) = str::from_utf8(bytes).ok().and_then(isel_fuzz::description) else { return };
    if let Err(failed) = isel_dsl::program(&input, Prelude::Trust) {
        isel_fuzz::draw(&failed.diagnostics, &failed.sources);
    }
});
