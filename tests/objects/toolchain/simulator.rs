//! `isel run` on executables.

use super::{CC, RUN};
use crate::{Scratch, assert_in_order};

/// Builds the workload with gcc at several levels, and runs it both ways.
fn agrees_with_qemu(gcc: &str, qemu: &str, target: &str) {
    let scratch = Scratch::with_template();
    scratch.write("workload.c", include_str!("workload.c"));
    for level in ["-O0", "-O2", "-Os"] {
        scratch.prints(&format!(
            "{gcc} {level} -fwrapv -ffreestanding -static -nostdlib -Wl,-e,_start workload.c -lgcc"
        ));
        let [theirs, ours] = [qemu, &format!("isel run -t {target}")]
            .map(|it| scratch.shell(&format!("{it} a.out")).finish().unwrap());
        assert_eq!((theirs.status, theirs.text().lines().count()), (42, 10));
        assert_eq!((ours.status, ours.text()), (42, theirs.text()), "{level}: {}", ours.stderr);
    }
}

#[test]
fn it_agrees_with_qemu_on_what_gcc_builds_for_rv32i() {
    agrees_with_qemu(
        "riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -Wl,--no-relax",
        "qemu-riscv32",
        "tiny.isel",
    );
}

#[test]
fn it_agrees_with_qemu_on_what_gcc_builds_for_mips() {
    agrees_with_qemu("mipsel-linux-gnu-gcc -mno-abicalls -fno-pic -w", "qemu-mipsel", "mips");
}

#[test]
fn it_agrees_with_qemu_on_big_endian_mips_with_branches_that_skip() {
    let target = testkit::root().join("examples/mipseb.isel");
    agrees_with_qemu(
        "mips-linux-gnu-gcc -mno-abicalls -fno-pic -mbranch-likely -w",
        "qemu-mips",
        &format!("{target:?}"),
    );
}

#[test]
fn the_console_is_the_commands_own() {
    let scratch = Scratch::with_template();
    scratch.write(
        "up.c",
        "#include <stdio.h>\nint main() { for (int c; (c = getchar()) != EOF;) putchar(c ^ 32); return 7; }",
    );
    let finished = scratch.shell(&format!("{CC} up.c && printf 'ab\\377' | {RUN} a.out")).finish().unwrap();
    assert_eq!((finished.status, &*finished.stdout, &*finished.stderr), (7, &b"AB\xdf"[..], ""));
}

#[test]
fn ports_stand_in_for_devices() {
    let scratch = Scratch::with_template();
    scratch.extend("foreach [at, role] in [[0, output], [4, input], [8, exit]] { def P{at} : Port { address = at; role = role; } }");
    scratch.link_assembly("1: lw a0, 4(x0); bltz a0, 2f; sb a0, 0(x0); j 1b; 2: li a0, 0x105; sh a0, 8(x0)");
    let finished = scratch.shell(&format!("printf echo | {RUN} prog.elf")).finish().unwrap();
    assert_eq!((finished.status, &*finished.text()), (5, "echo"));
}

#[test]
fn a_fault_gives_the_address_the_instruction_and_the_source_line() {
    let scratch = Scratch::with_flash();
    scratch.write(
        "bad.c",
        "#include <stdio.h>\nint main() {\n  puts(\"before\");\n  *(volatile int *)8 = 1;\n}",
    );
    let parts = ["writes 4 bytes at 0x8, where there is no memory", "<main+0x", "`sw ", "bad.c:4"];
    assert_eq!(scratch.refuses(&format!("{CC} -g -O1 bad.c && {RUN} a.out"), &parts).text(), "before\n");
    scratch.extend("def Halt : AsmInst { asm = \"halt\"; encoding = \"0x0000000b\"; }");
    scratch.extend(
        "def DIVU : Binary<\"divu\", (udiv $s, $t)> { encoding = \"0000001 $t $s 101 $d 0110011\"; }",
    );
    for (text, parts) in [
        ("nop; .word -1", &["no instruction", "0x1fff4 <_start+0x4>: `.byte 0xff"][..]),
        ("halt", &["`Halt` has no `does`", "`halt`"]),
        ("lla a0, _start; sw a0, 0(a0)", &["`Flash` isn't writable"]),
        ("li a0, 0x40002; lw a0, 0(a0)", &["reads 4 bytes at 0x40002, which isn't a multiple of 4"]),
        ("li a0, 4; jr a0", &["no memory", "at 0x4", "the last jump was at 0x1fff4 <_start+0x4>: `jr x10`"]),
        ("ebreak", &["traps"]),
        ("li a7, 1; ecall", &["unknown system call"]),
        ("li a7, 64; li a0, 5; ecall", &["descriptor 5"]),
        ("divu a0, a0, x0", &["doesn't say what the instruction does"]),
        ("j _start", &["hasn't ended after 100 instructions", "--steps"]),
    ] {
        scratch.link_assembly(text);
        scratch.refuses(&format!("{RUN} --steps 100 prog.elf"), parts);
    }
    scratch.refuses(&format!("{CC} -c prog.s && {RUN} prog.o"), &["must be linked"]);
    scratch.refuses("isel run -t mips prog.elf", &["the machine 243"]);
}

#[test]
fn a_trace_and_a_summary_account_for_each_instruction() {
    let scratch = Scratch::with_template();
    scratch.edit("inverse = opposite;", "inverse = opposite; cycles = [1, 3];");
    scratch
        .link_assembly("li a0, 3; jal count; li a7, 93; ecall\ncount: addi a0, a0, -1; bnez a0, count; ret");
    let listed = scratch.shell(&format!("{RUN} prog.elf --steps 11 --trace --summary")).run().unwrap().stderr;
    let lines = Vec::from_iter(listed.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(
        lines[2..4],
        [
            "0x10010 <count>: addi x10, x10, -1 x10=0x00000002",
            "0x10014 <count+0x4>: bne x10, x0, 0x10010 <count>"
        ]
    );
    assert_eq!(lines[12..], ["7 11 73.3% count", "4 4 26.7% _start", "11 15 100.0% (all)"]);
    assert_eq!(scratch.status(&format!("{RUN} prog.elf --steps 10")), 1);
}

#[test]
fn what_the_description_leaves_unknown_changes() {
    let scratch = Scratch::with_template();
    scratch.extend(
        "def Half : Inst { outs = (GPR:$d); ins = (GPR:$s); asm = \"half $d, $s\"; sem = (anyext (trunc<i16> $s));
           clobbers = [x5]; encoding = \"0x000 $s 000 $d 0001011\"; pattern = false; }",
    );
    let differs =
        |one, other, bit| format!("xor t3, {one}, {other}; snez t3, t3; slli t3, t3, {bit}; or a0, a0, t3\n");
    let steps = "li a0, 0; li a1, 7; half a2, a1; mv t1, t0; half a3, a1; slli a4, a2, 16; slli a5, a3, 16\n";
    let tests =
        [differs("a2", "a3", 0), differs("t0", "t1", 1), differs("s1", "s2", 2), differs("a4", "a5", 3)];
    scratch.link_assembly(&format!("{steps}{}call _exit", tests.concat()));
    assert_eq!(scratch.status(&format!("{RUN} prog.elf")), 7);
}

#[test]
fn registers_are_read_before_any_is_written_and_a_skip_passes_over_one_instruction() {
    let scratch = Scratch::with_template();
    scratch.extend(
        "def Carry : State { fields = (i1:$bit); }
         class Own<string name, string code> : AsmInst {
           operands = (GPR:$a, GPR:$b); asm = \"{name} $a, $b\"; encoding = \"0x000 $b {code} $a 0001011\";
         }
         def Swap : Own<\"swap\", \"000\"> { does = { (set $a, $b); (set $b, $a); (set Carry, (Carry bit = (ult $a, $b))); }; }
         def Pop : Own<\"pop\", \"001\"> { does = { (set $b, (add $b, 4)); (set $a, (load $b)); }; }
         def Skip : Own<\"skipc\", \"010\"> { does = { let $c = Carry; (when $c.bit, { (store $a, $b); (skip); }); }; }",
    );
    scratch.link_assembly(
        "li sp, 0x20000; li a1, 1; li a2, 2; swap a1, a2; skipc a1, sp; ebreak; swap a1, a2; skipc a1, x0
         pop a0, sp; slli a0, a0, 4; add a0, a0, sp; add a0, a0, a1; call _exit",
    );
    assert_eq!(scratch.status(&format!("{RUN} prog.elf")), 0x25);
}

#[test]
fn a_branch_whose_fixup_scales_its_distance_leads_to_its_label() {
    let scratch = Scratch::with_template();
    scratch.extend(
        "def Words : Fixup { from = start; value(x) = x / 4 - 1; }
         def Hop : AsmInst {
           operands = (Label:$to); asm = \"hop $to\"; encoding = \"$to[24:0] 0001011\"; fixups = [Words]; does = (jump $to);
         }",
    );
    scratch.link_assembly("hop ahead; behind: call _exit; ebreak; ahead: li a0, 6; hop behind");
    assert_eq!(scratch.status(&format!("{RUN} prog.elf")), 6);
    assert_in_order(&scratch.prints("isel disassemble -t tiny.isel prog.elf"), &["<ahead>", "<behind>"]);
}

#[test]
fn code_that_is_overwritten_runs_as_it_now_is() {
    let scratch = Scratch::with_template();
    scratch.link_assembly(
        "li a0, 0; jal f; lla t0, f; li t1, 2; sb t1, 3(t0); jal f; call _exit\nf: addi a0, a0, 1; ret",
    );
    let finished = scratch.shell(&format!("{RUN} prog.elf --summary")).finish().unwrap();
    assert_eq!(finished.status, 34);
    assert_in_order(&finished.stderr, &[" 4 ", "f\n"]);
}
