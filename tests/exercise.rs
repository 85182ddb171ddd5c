//! `isel test` passes on every shipped processor, and finds each kind of mistake that only a machine can.

use std::fs;

use serde_json::Value;
use testkit::{Isel, Job, MIPS, Machine, X86};

const ISEL: Isel = testkit::isel!();
/// What a test of two threads says on a machine that is too small or too busy.
const NO_OVERLAP: &str = "didn't run two threads at once";

/// An object for each test that ran.
fn results(job: Job) -> Vec<Value> {
    let finished = job.arg("--message-format=json").finish().unwrap();
    let lines =
        finished.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    let results: Vec<_> = lines.into_iter().filter(|line| line["outcome"].is_string()).collect();
    let has_failure = results.iter().any(|result| result["outcome"] == "failed");
    assert_eq!(finished.status, i32::from(has_failure), "{}{}", finished.text(), finished.stderr);
    results
}

fn passes(name: &str) {
    let machine = Machine::named(name);
    let results = results(machine.exercise(ISEL, &testkit::root().join(machine.source())).arg("--samples=4"));
    let with = |outcome: &str| results.iter().filter(|it| it["outcome"] == outcome).collect::<Vec<_>>();
    assert_eq!(with("failed"), [&Value::Null; 0]);
    let passed = with("passed");
    assert!(passed.len() > results.len() * 3 / 4);
    for aspect in ["arguments and results", "aggregates", "saved registers", "stack frames", "jump tables"] {
        assert!(passed.iter().any(|it| it["aspect"] == aspect), "{aspect}: {:#?}", with("skipped"));
    }
}

macro_rules! shipped {
    ($($machine:ident),*) => {
        mod nothing_fails_on {
            $(#[test]
            fn $machine() {
                super::passes(stringify!($machine));
            })*
        }
    };
}
shipped!(x86, mips, mipseb, mipsr6, mips64, mips64r6, riscv, aarch64, armv7, ppc64le);

/// A copy of a built-in description, to make mistakes in.
struct Draft {
    machine: Machine,
    folder: tempfile::TempDir,
}

impl Draft {
    fn of(machine: Machine) -> Draft {
        let folder = tempfile::tempdir().unwrap();
        Job::new("cp").arg("-R").arg(testkit::root().join("targets")).arg(folder.path()).run().unwrap();
        Draft { machine, folder }
    }

    #[track_caller]
    fn rewrite(self, file: &str, change: impl Fn(&str) -> String) -> Draft {
        let path = self.folder.path().join(file);
        let old = fs::read_to_string(&path).unwrap();
        assert_ne!(change(&old), old, "{file} has changed");
        fs::write(path, change(&old)).unwrap();
        self
    }

    #[track_caller]
    fn replace(self, file: &str, old: &str, new: &str) -> Draft {
        let file = format!("targets/{}/{file}.isel", self.machine.name);
        self.rewrite(&file, |text| text.replacen(old, new, 1))
    }

    fn add(self, items: &str) -> Draft {
        let main = self.machine.source();
        self.rewrite(&main, |text| format!("{text}{items}\n"))
    }

    /// Each record fails, for a reason that holds the text beside it.
    #[track_caller]
    fn fails(self, expected: &[(&str, &str)]) {
        let job = self.machine.exercise(ISEL, &self.folder.path().join(self.machine.source()));
        let results = results(job.args(expected.iter().map(|(name, _)| format!("--only={name}"))));
        for (name, text) in expected {
            let own: Vec<_> = results.iter().filter(|result| result["name"] == *name).collect();
            let says = |outcome: &str, text: &str| {
                own.iter().any(|it| it["outcome"] == outcome && it["reason"].as_str().unwrap().contains(text))
            };
            if says("skipped", NO_OVERLAP) {
                eprintln!("`{name}` can't be judged, since the machine {NO_OVERLAP}");
            } else {
                assert!(says("failed", text), "`{name}` doesn't fail with \"{text}\": {own:#?}");
            }
        }
    }
}

#[test]
fn an_instruction_may_touch_only_what_it_declares() {
    let items = r#"
        def HidesFlags : Update<32> { asm = "negl $d"; sem = (sub 0, $a); clobbers = []; }
        def HidesRegister : Update<64> { asm = ["notq $d", "notq %rbx"]; sem = (xor $a, -1); }
        def WideStore : Inst { ins = (GR32:$s, Mem:$at); asm = "movl $s, $at"; sem = (truncstore<i16> $s, $at); }
        def WideLoad : Load<"", GR32, (zextload<i16> $at)> { asm = ["movl $at, $d", "movzwl ${d:16}, $d"]; }"#;
    Draft::of(X86).add(items).fails(&[
        ("HidesFlags", "negl"),
        ("HidesRegister", "`rbx` becomes"),
        ("WideStore", "a byte of memory"),
        ("WideLoad", "unmapped memory comes just after the 2 bytes"),
    ]);
}

#[test]
fn operands_share_registers_as_the_allocator_may_make_them() {
    let items = r#"
        def NotEarly : Inst {
          outs = (GR64:$d); ins = (GR64:$a, GR64:$b); asm = ["movq $a, $d", "leaq ($d,$b), $d"]; sem = (add $a, $b);
        }
        def AddsTwice : Inst {
          outs = (GR64:$d = $a); ins = (GR64:$a, GR64:$b); asm = ["leaq ($d,$b), $d", "leaq ($d,$b), $d"];
          sem = (add $a, (shl $b, 1));
        }"#;
    Draft::of(X86).add(items).fails(&[("NotEarly", "becomes"), ("AddsTwice", "becomes")]);
}

#[test]
fn text_must_assemble_run_and_mean_its_sem() {
    let items = r#"
        def WrongSign : Load<"lb", GPR, (zextload<i8> $at)>;
        def WrongBranch : Jump { ins = (GPR:$s, Label:$to); asm = "bgtz $s, $to"; sem = (brcond (sge $s, 0), $to); }
        def Misspelt : Binary<"adddu", (add $s, $t)>;
        def Crashes : Unary<"teq $$zero, $$zero #", $s>;"#;
    Draft::of(MIPS).add(items).fails(&[
        ("WrongSign", "becomes"),
        ("WrongBranch", "the branch is"),
        ("Misspelt", "the assembler refuses"),
        ("Crashes", "ends the program"),
    ]);
}

#[test]
fn sizes_ranges_and_delay_slots_are_measured() {
    let items = r#"
        def one_more : Imm<i32> { accepts(c) = c >= -1 && c <= 32768; }
        def TooWide : Immediate<"addiu", add, one_more>;
        def TooLong : Unary<"", $s> { asm = ["move $d, $s", "nop"]; size = 4; }
        def TooFar : Jump { ins = (Label:$to); asm = "b $to"; sem = (br $to); range = 0x40000; }
        def OpenSlot : Unary<"", $s> { asm = ["1: move $d, $s", "bne $d, $s, 1b"]; }
        def NoSlot : Inst { ins = (GPR:$to); asm = "jr $to"; sem = (brind $to); }"#;
    Draft::of(MIPS).add(items).fails(&[
        ("TooWide", "32768"),
        ("TooLong", "takes 8 bytes"),
        ("TooFar", "`range`"),
        ("OpenSlot", "ends the program"),
        ("NoSlot", "lacks `delay_slot"),
    ]);
}

#[test]
fn a_constant_register_must_hold_its_constant() {
    let draft = Draft::of(MIPS).replace("registers", "#(26 + n)>;", "#(26 + n)> { constant = 0; }");
    draft.fails(&[("k0", "not its `constant` 0")]);
}

#[test]
fn atomics_are_run_against_another_thread() {
    let draft =
        Draft::of(X86).replace("atomic", "lock cmpxchg", "cmpxchg").replace("atomic", "\"mfence", "\"nop");
    draft.fails(&[("CMPXCHG32", "loses updates"), ("MFENCE", "both miss")]);
}

#[test]
fn each_convention_must_agree_with_the_c_compiler() {
    let draft = Draft::of(X86)
        .replace("abi", "[rcx, rdx, r8, r9]", "[rcx, rdx, r9, r8]")
        .replace("abi", "[xmm0..xmm3]", "[xmm0, xmm2]")
        .replace("abi", "[r10]", "[r11]")
        .replace("abi", "xmm6..xmm15", "xmm7..xmm15")
        .replace("abi", "[r12..r15, rdi", "[r13..r15, rdi");
    draft.fails(&[
        ("Microsoft", "argument 4 arrives in place of argument 3"),
        ("SystemV", "passes `struct { float m[3]; }` first: the result"),
        ("SystemV", "`is_nest`"),
        ("Microsoft", "uses `xmm6`"),
        ("PreserveNone", "arrive"),
    ]);
}

#[test]
fn a_register_that_c_expects_to_be_kept_must_be_saved() {
    let draft = Draft::of(MIPS).replace("o32", "[s0..s7, fp,", "[s1..s7, fp,");
    draft.fails(&[("O32", "uses `s0`, which is not in `saved`")]);
}

#[test]
fn the_stack_must_be_as_aligned_as_c_expects() {
    Draft::of(MIPS)
        .replace("o32", "stack_align = 8", "stack_align = 4")
        .fails(&[("StackFrame", "`align` is too small")]);
}

#[test]
fn exceptions_tables_symbols_and_routines_are_tried_in_programs() {
    let draft = Draft::of(MIPS)
        .replace("abi", "exception_registers = [a0, a1]", "exception_registers = [a1, a0]")
        .replace("control", "table_base = GlobalPointer", "table_base = table")
        .replace("symbols", "%tprel_lo", "%dtprel_lo")
        .add(r#"def Renamed : Runtime { name = "__udivdi3"; symbol = "__divdi3"; }"#);
    draft.fails(&[
        ("StackFrame", "`exception_registers`"),
        ("Jumps", "`table_base`"),
        ("mips", "local exec"),
        ("Renamed", "`__udivdi3`"),
    ]);
}

#[test]
fn instructions_that_no_sem_describes_are_tried_in_programs() {
    let draft = Draft::of(X86)
        .replace("builtins", "0x2d", "0x1b")
        .replace("builtins", "$low in rbx, GR64:$high in rcx", "$low in rcx, GR64:$high in rbx")
        .replace("builtins", "movl $$1, $d", "movl $$0x2, $d")
        .replace("abi", "leaq 8(%rsp,$offset)", "leaq 24(%rsp,$offset)");
    draft.fails(&[
        ("GetRounding", "rounding mode"),
        ("CMPXCHG16B", "wrong value"),
        ("PlainSetJump", "its own frame"),
        ("ReturnToHandler", "wrong stack pointer"),
    ]);
}

#[test]
fn a_stack_must_grow_as_its_function_asks() {
    let draft = Draft::of(X86)
        .replace("abi", "\"ret\",", "\"nop\",")
        .replace("abi", "movl $$$size, %eax", "movw $$$size, %ax")
        .replace("abi", "movq $$0, (%rsp)", "nop")
        .replace("abi", "guard_offset = 40", "guard_offset = 48")
        .replace("abi", "eh_saved = [rax, rdx]", "eh_saved = [rax]");
    draft.fails(&[
        ("CheckSegment", "a function with a fixed array"),
        ("StackFrame", "the routine is told of"),
        ("StackFrame", "jumps over a guard page"),
        ("StackFrame", "`guard_offset`"),
        ("StackFrame", "`eh_saved`"),
    ]);
}

#[test]
fn transfers_and_address_spaces_are_tried_in_programs() {
    let draft = Draft::of(X86)
        .replace("protection", "jmp __x86_return_thunk", "call __x86_return_thunk")
        .replace("control", "\"ud2\"", "\"nop\"")
        .replace("control", "jmp *$callee", "jmp *%r10")
        .replace("symbols", "leaq ($table,$d)", "leaq 8($table,$d)")
        .replace("memory", "%{segment}:$at, $d", "$at, $d");
    draft.fails(&[
        ("ThunkReturn", "function"),
        ("UD2", "raises no signal"),
        ("x86", "a tail call through"),
        ("x86", "its address comes out as"),
        ("x86", "address space 257"),
    ]);
}

#[test]
fn a_callee_must_find_its_address_where_it_expects_it() {
    let draft = Draft::of(MIPS).replace("control", "$callee in t9, Symbol", "$callee, Symbol");
    draft.fails(&[("mips", "a private function")]);
}

#[test]
fn a_builtin_must_set_what_it_reads_and_declare_what_it_overwrites() {
    let draft = Draft::of(MIPS).replace("builtins", "sltu $$at, $line, $end", "nop").replace(
        "builtins",
        "\"xor $d, $d, $t\"",
        "\"xor $d, $d, $t\", \"li $$t8, 1\"",
    );
    draft.fails(&[("ClearCache", "the program ends"), ("GetRounding", "a value in every register")]);
}

#[test]
fn a_toolchain_or_a_name_that_does_not_suit_is_an_error() {
    let mips = testkit::root().join(MIPS.source());
    let refuses = |job: Job, text: &str| {
        let finished = job.finish().unwrap();
        assert!(finished.status != 0 && finished.stderr.contains(text), "{}", finished.stderr);
    };
    refuses(X86.exercise(ISEL, &mips), "`mips` is a 32-bit little-endian target");
    refuses(MIPS.exercise(ISEL, &mips).arg("--only=NoSuchRecord"), "`--only` names no record");
}
