//! Bad input gets an error that points at it, and harms no file.

use isel::Options;
use serde_json::Value;
use testkit::{MIPS, Machine, X86};

use crate::{Scratch, assert_in_order, target};

/// A limit that is checked only after the work takes far longer than this.
const QUICK_CPU_SECONDS: f64 = 3.0;

/// The first error lies between `«` and `»`, and says each of `parts`.
#[track_caller]
fn refused(machine: &Machine, marked: &str, parts: &[&str]) {
    let mut options = Options::default();
    options.file_name = Some("in.s".into());
    let Err(errors) = isel::assemble(&marked.replace(['«', '»'], ""), target(machine), &options) else {
        panic!("this assembles:\n{marked}")
    };
    let first: Value = serde_json::from_str(errors.to_json().lines().next().unwrap()).unwrap();
    let (line, text) = (1..).zip(marked.lines()).find(|(_, text)| text.contains('«')).unwrap();
    let [start, end] = ['«', '»'].map(|mark| text.chars().position(|it| it == mark).unwrap());
    let place = ["line", "column", "end_line", "end_column"].map(|key| first["primary"][key].clone());
    assert_eq!(place, [line, start + 1, line, end], "{errors}");
    assert_eq!(first["primary"]["file"], "in.s");
    assert_in_order(first["rendered"].as_str().unwrap(), parts);
}

#[test]
fn a_wrong_operand_is_named_with_what_would_fit() {
    refused(&X86, "nop\n  addl %eax, «%rbx»", &["operand 2 of `addl`", "a register such as `%e", "`addl <"]);
    refused(&X86, "movl (%rax,%rcx,«3»), %eax", &["1, 2, 4 or 8"]);
    refused(&MIPS, "addu $v0, «$f0», $v1", &["operand 2 of `addu`", "`addu <GPR>, <GPR>, <GPR>`"]);
    refused(&MIPS, "addiu $v0, $v0, «32768 * 4»", &["from -32768 to 32767"]);
    refused(&MIPS, "sll $v0, $v0, «32»", &["from 0 to 31"]);
}

#[test]
fn an_unknown_word_is_named() {
    refused(&X86, "start: «mvoq» %rax, %rbx", &["no instruction `mvoq`", "did you mean `movq`?"]);
    refused(&X86, "nop; «.bogus» 1", &["`.bogus` isn't known"]);
}

#[test]
fn a_branch_just_out_of_reach_is_refused() {
    refused(&X86, "«jrcxz 1f»\n.skip 128\n1:", &["is 128", "from -128 to 127"]);
    refused(&MIPS, ".set noreorder\n«b 1f»\n.skip 0x20000\n1: nop", &["is 131072", "to 131068"]);
}

#[test]
fn a_label_is_defined_just_once() {
    refused(&X86, "a: nop\n«a:» nop", &["`a` is defined twice"]);
    refused(&X86, "1: nop\n«jmp 1f»", &["never defined"]);
    refused(&X86, "nop\n«jmp .Lnowhere»", &["`.Lnowhere`", "never defined"]);
    refused(&MIPS, "nop\n«b .Lnowhere»", &["`.Lnowhere`", "never defined"]);
    refused(&X86, "«a = b»\nb = a\n.long a", &["defined by itself"]);
}

#[test]
fn data_must_be_well_formed_and_fit() {
    refused(&X86, "«.byte 256»", &["256 doesn't fit in 8 bits"]);
    refused(&X86, ".quad «18446744073709551616»", &["64 bits"]);
    refused(&X86, ".long 2, «1/0»", &["divides by zero"]);
    refused(&X86, ".ascii «\"open»", &["a string in quotes"]);
    refused(&X86, ".balign «3»", &["no power of two"]);
    refused(&X86, "nop\n«.org 0»", &["before the current one"]);
}

#[test]
fn directives_that_come_in_pairs_need_both_halves() {
    refused(&X86, "nop\n«.rept 2»\nnop", &["never ends"]);
    refused(&X86, "nop\n«.if 1»\nnop", &["never ends"]);
    refused(&X86, "«.endif»", &["no `.if`"]);
    refused(&X86, "«.popsection»", &["no `.pushsection`"]);
    refused(&X86, "«.cfi_offset 3, 8»", &["no `.cfi_startproc`"]);
    refused(&X86, "«.cfi_startproc»\nnop", &["no `.cfi_endproc`"]);
}

#[test]
fn an_error_in_a_macro_points_at_its_use_and_quotes_the_line() {
    refused(&X86, ".macro twice op\n\\op %eax\n.endm\n  «twice bogus»", &["in `bogus %eax`"]);
}

#[test]
fn every_bad_line_is_reported_with_any_line_ending() {
    for (start, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let scratch =
            Scratch::with("in.s", format!("{start}nop{ending} first{ending}nop{ending}second{ending}"));
        scratch
            .refuses("isel assemble -t x86 in.s -o out.o", &["`first`", "in.s:2:2", "`second`", "in.s:4:1"]);
        assert!(!scratch.path("out.o").exists());
    }
}

#[test]
fn bytes_that_are_not_text_are_located() {
    let scratch = Scratch::with("in.s", b"nop\n\xff\xfe\n");
    scratch.refuses("isel assemble -t x86 in.s -o out.o", &["not UTF-8", "in.s:2:1"]);
}

#[test]
fn input_beyond_a_limit_is_refused_quickly() {
    let nested = format!(".long {}1", "(".repeat(100_000));
    for (text, message) in [
        (".skip 0x7fffffff", "bytes of code and data at most"),
        (".fill 500000000, 8, 1", "bytes of code and data at most"),
        (".org 0x7fffffff", "bytes of code and data at most"),
        ("nop\n.p2align 31\nnop", "bytes of code and data at most"),
        (".rept 20\n.skip 100000000\n.endr", "bytes of code and data at most"),
        (".rept 1000000000\nnop\n.endr", "bytes of text at most"),
        (".macro doubles a\ndoubles \\a\\a\n.endm\ndoubles x", "bytes of text at most"),
        (".macro again\nagain\n.endm\nagain", "deep at most"),
        (&nested, "deep at most"),
    ] {
        let finished =
            Scratch::with("in.s", text).refuses("isel assemble -t mips in.s -o out.o", &[message, "in.s:"]);
        assert!(finished.cpu_seconds < QUICK_CPU_SECONDS, "{text:.60}: {} s", finished.cpu_seconds);
        assert!(finished.peak_mib < 256.0, "{text:.60}: {} MiB", finished.peak_mib);
    }
}

#[test]
fn an_old_output_stays_whole_after_a_failure() {
    let scratch = Scratch::with("out.o", "old");
    scratch.write("early.s", "bogus\n");
    scratch.write("late.s", "nop\nb 1f\n");
    scratch.write("in.ll", "module asm \"bogus\"\n");
    scratch.write("large.s", ".skip 100000, 1\n");
    for command in [
        "isel assemble early.s",
        "isel assemble late.s",
        "isel compile -filetype=obj in.ll",
        "ulimit -f 8; isel assemble large.s",
    ] {
        let finished = scratch.shell(&format!("{command} -t mips -o out.o")).finish().unwrap();
        assert!(
            finished.status != 0 && finished.stderr.starts_with("error"),
            "{command}: {}",
            finished.stderr
        );
        assert_eq!(scratch.read("out.o"), b"old", "{command}");
    }
    assert_eq!(scratch.prints("ls -A"), "early.s\nin.ll\nlarge.s\nlate.s\nout.o\n");
}

#[test]
fn no_output_replaces_an_input() {
    let scratch = Scratch::with_template();
    scratch.write("in.s", "nop\n");
    scratch.write("in.ll", "@g = global i32 1\n");
    scratch.prints("ln -s in.s symbolic; ln in.s hard; isel assemble -t mips in.s -o in.o");
    let contents = || ["in.s", "in.ll", "in.o", "tiny.isel"].map(|name| scratch.read(name));
    let before = contents();
    for arguments in [
        "assemble -t mips in.s -o in.s",
        "assemble -t mips in.s -o symbolic",
        "assemble -t mips in.s -o hard",
        "assemble -t mips -o in.s < in.s",
        "assemble -t mips in.s >> in.s",
        "assemble -t tiny.isel in.s -o tiny.isel",
        "compile -t mips -filetype=obj in.ll -o in.ll",
        "disassemble -t mips in.o >> in.o",
    ] {
        scratch.refuses(&format!("isel {arguments}"), &["which this command reads"]);
    }
    assert!(contents() == before);
}

#[test]
fn unknown_inline_assembly_is_located_and_can_be_written_as_text() {
    let inline = "define void @f() {\n  call void asm sideeffect \"nop\\0Abogus 1\", \"\"()\n  ret void\n}\n";
    for (ir, place) in [(inline, "in.ll:2:3"), ("\n\nmodule asm \"bogus 1\"\n", "in.ll:3:1")] {
        let scratch = Scratch::with("in.ll", ir);
        let parts = ["in `bogus 1`", place, "`-filetype=asm`"];
        scratch.refuses("isel compile -t x86 -filetype=obj in.ll -o out.o", &parts);
        assert!(scratch.prints("isel compile -t x86 -filetype=asm in.ll").contains("bogus 1"));
    }
}

#[test]
fn a_target_without_encodings_says_so() {
    let scratch = Scratch::with("toy.isel", include_str!("../ui/toy.isel"));
    scratch.write("input", "@g = global i32 1\n");
    for command in ["assemble -o out.o", "compile -filetype=obj -o out.o", "disassemble"] {
        let parts = ["`toy` has no encodings", "docs/encodings.md"];
        scratch.refuses(&format!("isel {command} -t toy.isel input"), &parts);
    }
}
