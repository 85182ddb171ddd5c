//! `isel test` with images of its own.

use crate::{Scratch, assert_in_order};

const ON_QEMU: &str = "isel test tiny.isel --run qemu-riscv32";

#[test]
fn the_template_passes_under_qemu() {
    let text = Scratch::with_template().prints(&format!("{ON_QEMU} --samples 8"));
    assert_in_order(&text, &["45 passed, 5 skipped, 0 failed"]);
}

#[test]
fn one_wrong_meaning_or_bit_is_found() {
    for (old, new, name, reason) in [
        ("\"xori\", xor, simm12", "\"xori\", or, simm12", "XORI", "becomes"),
        ("(sextload<i16> $at)", "(zextload<i16> $at)", "LH", "becomes"),
        ("0100000 $t $s 000", "0000001 $t $s 000", "SUB", "becomes"),
        ("$s 110 $d 0010011", "$s 110 $d 0011011", "OR_I", "ends the program"),
    ] {
        let scratch = Scratch::with_template();
        scratch.edit(old, new);
        let text = scratch.refuses(&format!("{ON_QEMU} --only {name}"), &[]).text();
        assert_in_order(&text, &[&format!("failed: `{name}`"), reason]);
    }
}

#[test]
fn an_image_that_does_not_start_is_explained() {
    let scratch = Scratch::with_template();
    scratch.write("silent", "#!/bin/sh\necho no board >&2; exec sleep 100");
    let text =
        scratch.refuses("chmod +x silent; isel test tiny.isel --run ./silent --time-limit 1", &[]).text();
    assert_in_order(
        &text,
        &["prints nothing (no answer in 1 s", "no board", "It runs in the simulator", "`LBU`"],
    );
    scratch.refuses("isel test tiny.isel --run ./absent", &["can't run `./absent`"]);
    scratch.edit("\"lla sp, __stack_top\", ", "");
    let text = scratch.refuses("isel test tiny.isel", &[]).text();
    assert_in_order(&text, &["doesn't start even in the simulator", "`Startup`", "<__start_program"]);
}

#[test]
fn a_runner_gets_the_format_that_it_asks_for_and_need_not_end() {
    let scratch = Scratch::with_template();
    scratch.write(
        "flat.ld",
        "PHDRS { all PT_LOAD FLAGS(7); } SECTIONS { .text 0x10000 : { *(.text) } :all .bss : { . += 0x1000000; } :all }",
    );
    let steps = [
        "echo a banner",
        "llvm-objcopy-22 -I ihex -O binary $1 flat",
        "echo '.incbin \"flat\"' | riscv64-unknown-elf-as -march=rv32i -o flat.o",
        "ld.lld-22 -e 0x10000 -T flat.ld flat.o -o loaded",
        "qemu-riscv32 loaded | sed 's/$/\\r/'",
        "exec sleep 100",
    ];
    scratch.write("board", steps.join("\n"));
    let text =
        scratch.prints("isel test tiny.isel --only SUB --samples 4 --oformat ihex --run 'sh -e board'");
    assert_eq!(text, "1 passed, 0 skipped, 0 failed\n");
}
