//! Encodings, and the commands and functions that make and list objects.

use isel::{Diagnostics, Object, Options, Target};

use crate::printed;

const _: fn(&str, &Target, &Options) -> Result<Object, Diagnostics> = isel::compile_object;
const _: fn(&str, &Target, &Options) -> Result<Vec<u8>, Diagnostics> = isel::assemble;
const _: fn(Object) -> (Vec<u8>, Option<Diagnostics>) = |object| (object.bytes, object.warnings);

#[test]
fn a_description_with_encodings_gives_an_assembler_and_a_disassembler() {
    let folder = tempfile::tempdir().unwrap();
    let listing = printed(
        "echo 'start: li a0, 5; beq a0, a1, start; ret' > in.s
         $isel assemble --target $files/encoded.isel in.s -o in.o
         $isel disassemble --target $files/encoded.isel in.o",
        folder.path(),
    );
    for part in ["start:", "13 05 50 00", "e3 0e b5 fe", "67 80 00 00"] {
        assert!(listing.contains(part), "{listing}");
    }
}

#[test]
fn an_object_is_compiled_and_plain_code_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let listing = printed(
        r"$isel compile --target x86 -filetype=obj $files/add.ll -o add.o
          $isel disassemble -t x86 add.o
          printf '\364' | $isel disassemble -t x86 --raw --start 0x8000 -",
        folder.path(),
    );
    for part in ["ret", "8000:", "hlt"] {
        assert!(listing.contains(part), "{listing}");
    }
}

#[test]
fn a_kernels_object_is_run_listed_and_assembled() {
    let folder = tempfile::tempdir().unwrap();
    let script = "$isel compile $files/scale.ll --target r600 -filetype=obj -o scale.o
                  $isel disassemble --target r600 scale.o | $isel assemble --target r600 -o again.o
                  $isel run again.o --grid 4 --group 4 'f32[]=1,2,3,4' f32=0.5";
    assert_eq!(printed(script, folder.path()), "0.5 1.0 1.5 2.0\n");
}
