//! The ELF reader and the disassembler, for each target with encodings.

#![no_main]

use libfuzzer_sys::fuzz_target;
use objects::{Contents, Listing};

fuzz_target!(|bytes: &[u8]| {
    isel_fuzz::for_each_isa(|isa| match Listing::read(isa, bytes, Contents::Elf) {
        Ok(listing) => listing.write(0, &mut std::io::sink()).unwrap(),
        Err(why) => assert!(!why.is_empty()),
    });
});
