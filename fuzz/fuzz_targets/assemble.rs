//! The assembler, for each target with encodings. An object that it writes must be one that the ELF reader takes.

#![no_main]

use assembly::Isa;
use libfuzzer_sys::fuzz_target;
use objects::Program;

fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    isel_fuzz::for_each_isa(|isa| assemble(isa, text));
});

fn assemble(isa: &Isa, text: &str) {
    match objects::assemble(isa, 0, text) {
        Ok(object) => assert_eq!(Program::read(isa, &object).err(), None),
        Err(errors) => {
            for error in errors {
                assert!(text.get(error.span.start as usize..error.span.end as usize).is_some(), "{error:?}");
            }
        }
    }
}
