//! `isel disassemble` lists objects, executables and raw bytes, and survives damaged files.

use assembly::Isa;
use isel::__private::{instruction_set, tables};
use objects::{Contents, Listing};
use testkit::{MIPS, X86};

use crate::{Scratch, assemble, assert_in_order, target};

const PROGRAM: &str = "
    .globl _start
    _start: call helper
            call elsewhere
    1:      leaq text+8(%rip), %rdi
            jne 1b
            .byte 0x06
    helper: lock incl 4(%rax)
            ret
    .section .text.cold, \"ax\"
    cold:   ud2
    .data
    text:   .byte 0x90";

/// The lines that `isel disassemble` prints, without blank ones and with single spaces.
#[track_caller]
fn listing(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let printed = scratch.prints(&format!("isel disassemble {arguments}"));
    let lines = printed.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    lines.filter(|line| !line.is_empty()).collect()
}

/// An object of another assembler's, as `in.o`.
fn with_program() -> Scratch {
    let scratch = Scratch::with("in.s", format!("{PROGRAM}\n"));
    scratch.prints("as in.s -o in.o");
    scratch
}

#[test]
fn an_object_is_listed_with_its_symbols_and_relocations() {
    let expected = [
        "Section .text:",
        "_start:",
        "0: e8 0f 00 00 00 call 0x14 <helper>",
        "5: e8 00 00 00 00 call 0xa",
        "6: R_X86_64_PLT32 elsewhere-4",
        "a: 48 8d 3d 00 00 00 00 leaq 0(%rip), %rdi",
        "d: R_X86_64_PC32 .data+4",
        "11: 75 f7 jne 0xa <_start+0xa>",
        "13: 06 .byte 0x06",
        "helper:",
        "14: f0 ff 40 04 lock incl 4(%rax)",
        "18: c3 ret",
        "Section .text.cold:",
        "cold:",
        "0: 0f 0b ud2",
    ];
    assert_eq!(listing(&with_program(), "-t x86 in.o"), expected);
}

#[test]
fn relocations_without_addends_are_listed() {
    let scratch = Scratch::with("in.s", "f: lui $v0, %hi(g)\nlw $v0, %lo(g)($v0)\n");
    scratch.prints("mipsel-linux-gnu-as -mips32r2 -no-pad-sections in.s -o in.o");
    let expected = [
        "Section .text:",
        "f:",
        "0: 00 00 02 3c lui $v0, 0",
        "0: R_MIPS_HI16 g",
        "4: 00 00 42 8c lw $v0, 0($v0)",
        "4: R_MIPS_LO16 g",
    ];
    assert_eq!(listing(&scratch, "-t mips in.o"), expected);
}

#[test]
fn an_executable_is_listed_at_its_addresses_with_or_without_symbols() {
    let scratch = with_program();
    scratch
        .prints("ld -Ttext=0x500000 --defsym=elsewhere=0x600000 in.o -o program; strip program -o stripped");
    let named = listing(&scratch, "-t x86 program").join("\n");
    assert_in_order(
        &named,
        &["_start:\n500000: e8 0f 00 00 00 call 0x500014 <helper>\n", "call 0x600000", "ud2"],
    );
    let stripped = listing(&scratch, "-t x86 stripped");
    assert_eq!(stripped[..2], ["Section .text:", "500000: e8 0f 00 00 00 call 0x500014"]);
}

#[test]
fn raw_bytes_are_listed_from_a_chosen_address() {
    let scratch = Scratch::with("code", [0x90, 0xeb, 0xfd]);
    assert_eq!(listing(&scratch, "-t x86 - < code"), ["0: 90 nop", "1: eb fd jmp 0x0"]);
    assert_eq!(listing(&scratch, "-t x86 --start 0x8000 code"), ["8000: 90 nop", "8001: eb fd jmp 0x8000"]);
    scratch.write("code", b"\x7fELF");
    assert_eq!(listing(&scratch, "-t x86 --raw code")[0], "0: 7f 45 jg 0x47");
}

#[test]
fn a_prefix_is_listed_with_its_instruction_in_any_order() {
    let scratch =
        Scratch::with("code", [0x66, 0xf0, 0x81, 0x00, 0xe8, 0x03, 0xf0, 0x66, 0x81, 0x00, 0xe8, 0x03]);
    let expected =
        ["0: 66 f0 81 00 e8 03 lock addw $1000, 0(%rax)", "6: f0 66 81 00 e8 03 lock addw $1000, 0(%rax)"];
    assert_eq!(listing(&scratch, "-t x86 code"), expected);
}

#[test]
fn unknown_bytes_and_a_cut_instruction_are_shown_as_data() {
    let scratch = Scratch::with("code", [0xff, 0xff, 0xff, 0x7f, 0x08, 0x00, 0xe0, 0x03, 0x01]);
    let expected =
        ["0: ff ff ff 7f .byte 0xff, 0xff, 0xff, 0x7f", "4: 08 00 e0 03 jr $ra", "8: 01 .byte 0x01"];
    assert_eq!(listing(&scratch, "-t mips code"), expected);
    scratch.write("code", [0x06, 0xc3, 0xe8]);
    assert_eq!(listing(&scratch, "-t x86 code"), ["0: 06 .byte 0x06", "1: c3 ret", "2: e8 .byte 0xe8"]);
}

#[test]
fn a_cut_file_or_one_for_another_machine_is_refused() {
    let scratch = with_program();
    scratch.refuses("isel disassemble -t mips in.o", &["`in.o`", "machine 62", "`mips`"]);
    scratch.refuses("head -c 100 in.o > cut.o; isel disassemble -t x86 cut.o", &["`cut.o`", "damaged"]);
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    // MIPS has few instructions, so it costs little to make a decoder for each copy of the file.
    let target = target(&MIPS);
    let (set, tables) = (instruction_set(target).unwrap(), tables(target));
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    let is_listed = |file: &[u8]| match Listing::read(&isa, file, Contents::Elf) {
        Ok(listing) => listing.write(0, &mut std::io::sink()).is_ok(),
        Err(_) => false,
    };
    let whole = assemble(target, ".globl f\nf: lw $t9, %call16(g)($gp)\ninner: b inner\n");
    assert!(is_listed(&whole));
    for length in 0..whole.len() {
        assert!(!is_listed(&whole[..length]), "the first {length} bytes pass for the file");
    }
    let mut refusals = 0;
    for at in 0..whole.len() {
        for flipped in [0x01, 0xff] {
            let mut damaged = whole.clone();
            damaged[at] ^= flipped;
            refusals += usize::from(!is_listed(&damaged));
        }
    }
    assert!(refusals > 20, "only {refusals} damaged files were refused");
}

#[test]
fn a_name_cannot_send_escape_codes_to_the_terminal() {
    let scratch = Scratch::with("in.o", assemble(target(&X86), "\"a\u{1b}[2Jb\": ret\n"));
    assert_eq!(listing(&scratch, "-t x86 in.o")[1], "a\\u{1b}[2Jb:");
}
