//! The assembler makes what GNU as does. The sources are in `cases`.

use std::collections::BTreeSet;
use std::fs;

use testkit::{MIPS, Machine, X86};

use crate::{Scratch, assemble, elf, machine, target};

fn case(name: &str) -> String {
    fs::read_to_string(testkit::root().join("tests/objects/cases").join(name)).unwrap()
}

/// The folder that it returns holds `ours.o` and `theirs.o`.
#[track_caller]
fn agrees(machine: &Machine, text: &str) -> Scratch {
    let scratch = Scratch::with("in.s", text);
    let flags = if *machine == X86 { "" } else { "-mips32r2 -KPIC -mno-fix-loongson3-llsc -no-pad-sections" };
    scratch.prints(&format!("{}-as --fatal-warnings {flags} in.s -o theirs.o", machine.triple));
    scratch.write("ours.o", assemble(target(machine), text));
    elf::assert_alike(machine.name, &scratch.read("ours.o"), &scratch.read("theirs.o"));
    scratch
}

/// Between them, the machines have both classes of ELF, both byte orders and both kinds of addend.
#[track_caller]
fn agrees_everywhere(name: &str) {
    for machine in [&X86, &MIPS, machine("mipseb")] {
        agrees(machine, &case(name));
    }
}

#[test]
fn numbers_and_addresses_are_stored_as_data() {
    agrees_everywhere("data.s");
}

#[test]
fn strings_have_escapes_and_hide_comments() {
    agrees_everywhere("strings.s");
}

#[test]
fn sections_have_flags_and_are_resumed() {
    agrees_everywhere("sections.s");
}

#[test]
fn a_section_may_have_an_index_that_fits_in_no_symbol() {
    let sections =
        (0..66_000).map(|n| format!(".section .text.{n},\"ax\"\nf{n}: mov ${}, %edi\nret\n", n % 100));
    let start = ".section .text.start,\"axG\",@progbits,_start,comdat\n.globl _start\n\
        _start: call f65907\nmov $60, %eax\nsyscall\n";
    let scratch = Scratch::with("in.o", assemble(target(&X86), &(String::from_iter(sections) + start)));
    for linker in ["ld", "ld.lld-22"] {
        assert_eq!(scratch.prints(&format!("{linker} in.o -o out && ./out; echo $?")), "7\n");
    }
}

#[test]
fn groups_keep_sections_of_one_name_apart() {
    agrees_everywhere("groups.s");
}

#[test]
fn alignment_has_a_filler_and_a_limit() {
    agrees_everywhere("alignment.s");
}

#[test]
fn data_aligns_itself_only_on_mips() {
    agrees_everywhere("natural-alignment.s");
}

#[test]
fn symbols_have_bindings_types_and_sizes() {
    agrees_everywhere("symbols.s");
}

#[test]
fn private_labels_stay_out_of_the_symbol_table() {
    agrees_everywhere("private-labels.s");
}

#[test]
fn operators_have_the_precedence_of_gnu_as() {
    agrees_everywhere("expressions.s");
}

#[test]
fn a_numeric_label_means_the_nearest_one() {
    agrees_everywhere("numeric-labels.s");
}

#[test]
fn macros_take_arguments_and_recurse() {
    agrees_everywhere("macros.s");
}

#[test]
fn repetitions_nest() {
    agrees_everywhere("repetitions.s");
}

#[test]
fn conditions_choose_one_branch() {
    agrees_everywhere("conditions.s");
}

#[test]
fn symbols_in_instructions_get_relocations() {
    agrees(&X86, &case("references.x86.s"));
    agrees(&MIPS, &case("references.mips.s"));
    agrees(machine("mipseb"), &case("references.mips.s"));
}

#[test]
fn intel_syntax_is_read() {
    agrees(&X86, &case("intel.x86.s"));
}

#[test]
fn a_branch_is_short_just_as_far_as_it_reaches() {
    let mut text = String::new();
    for branch in ["jmp", "jne"] {
        for gap in 124..=130 {
            text += &format!("{branch} 1f\n.skip {gap}\n1: .skip {gap}\n{branch} 1b\n");
        }
    }
    agrees(&X86, &text);
}

#[test]
fn a_branch_that_grows_pushes_others_out_of_reach() {
    // Each branch spans the next, and reaches only while that one is short.
    let chain: String = (1..=20).map(|n| format!("jmp {n}f\n{}: .skip 125\n", n - 1)).collect();
    for last_gap in [2, 3] {
        agrees(&X86, &format!("{chain}.skip {last_gap}\n20: ret\n"));
    }
}

#[test]
fn distances_and_alignment_follow_the_final_size_of_a_branch() {
    for gap in [100, 126, 200] {
        let code = format!("1: jne 2f\n.skip {gap}\n.balign 4, 0xcc\n2: ret\n");
        agrees(&X86, &format!("{code}.data\n.long 2b - 1b\n.uleb128 2b - 1b\n"));
    }
}

#[test]
fn a_mips_branch_reaches_both_ends_of_its_range() {
    agrees(&MIPS, ".set noreorder\nb 1f\n.skip 0x1fffc\n1: .skip 0x1fffc\nb 1b\nnop\n");
}

#[test]
fn code_is_padded_with_instructions_that_do_nothing() {
    let text: String = (1..=32).map(|length| format!(".skip {length}, 0xc3\n.balign 32\n")).collect();
    let scratch = Scratch::with("ours.o", assemble(target(&X86), &text));
    let listing = scratch.prints("objdump -d --no-show-raw-insn ours.o");
    let lines = Vec::from_iter(listing.lines().filter_map(|line| Some(line.split_once(":\t")?.1.trim())));
    let (returns, padding): (Vec<&str>, Vec<&str>) = lines.iter().partition(|line| **line == "ret");
    assert_eq!(returns.len(), (1..=32).sum::<usize>());
    assert!(padding.iter().all(|line| line.contains("nop") || *line == "xchg   %ax,%ax"), "{listing}");
    assert_eq!(elf::section(&scratch.read("ours.o"), ".text").len(), 32 * 32);
}

/// The rules in `.eh_frame`, each with its distance from the first, and the symbols that the object refers to.
/// Assemblers differ in the bytes with which they say the same.
fn unwinding(scratch: &Scratch, object: &str) -> Vec<String> {
    let (mut facts, mut first) = (Vec::new(), None);
    for line in scratch.prints(&format!("llvm-dwarfdump-22 --eh-frame {object}")).lines() {
        if let Some((address, rule)) = line.split_once(": CFA=") {
            let address = u64::from_str_radix(address.trim().trim_start_matches("0x"), 16).unwrap();
            facts.push(format!("{:#x}: {rule}", address - *first.get_or_insert(address)));
        } else if let Some((_, letters)) = line.split_once("Augmentation:") {
            facts.push(format!("{:?}", BTreeSet::from_iter(letters.trim().chars())));
        }
    }
    let relocations = scratch.prints(&format!("readelf -rW {object}"));
    let relocations = relocations.lines().filter(|line| line.contains(" R_"));
    facts.extend(BTreeSet::from_iter(
        relocations.flat_map(|line| line.split_whitespace().nth(4)).map(String::from),
    ));
    facts
}

#[test]
fn call_frame_directives_give_the_same_rules_for_unwinding() {
    for (machine, name) in [(&X86, "frames.x86.s"), (&MIPS, "frames.mips.s")] {
        let scratch = agrees(machine, &case(name));
        let [ours, theirs] = ["ours.o", "theirs.o"].map(|object| unwinding(&scratch, object));
        assert!(theirs.len() > 5, "{theirs:#?}");
        assert_eq!(ours, theirs);
    }
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    for name in ["strings.s", "macros.s", "conditions.s", "sections.s", "intel.x86.s"] {
        let text = case(name);
        let scratch = Scratch::with("in.s", format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")));
        scratch.prints("isel assemble -t x86 in.s -o out.o");
        assert!(scratch.read("out.o") == assemble(target(&X86), &text), "{name}");
    }
}
