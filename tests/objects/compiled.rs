//! A compiled object is the one that our own text assembles to, and linkers, unwinders and gdb take it.

use std::fs;

use isel::{Level, Options, RelocationModel};
use testkit::{Job, MIPS, Machine, SelfChecking, X86};

use crate::{Scratch, assert_in_order, elf, machine, target};

const GNU_LD: &[&str] = &["-fuse-ld=bfd"];
/// The start files of Debian's MIPS libc ask for an executable stack, which lld grants only when told to.
const LLD: &[&str] = &["-B/usr/lib/llvm-22/bin", "-fuse-ld=lld", "-Wl,-z,execstack"];

/// Compiles `in.ll` to `in.o`, which must be the same file as its text gives.
#[track_caller]
fn compile(scratch: &Scratch, machine: &Machine, options: &Options) {
    let (ir, target) = (fs::read_to_string(scratch.path("in.ll")).unwrap(), target(machine));
    let direct = isel::compile_object(&ir, target, options).unwrap_or_else(|errors| panic!("{errors}")).bytes;
    let mut for_text = Options::default();
    for_text.cpu = machine.cpu().map(String::from);
    let from_text = isel::assemble(&isel::compile(&ir, target, options).unwrap(), target, &for_text).unwrap();
    if direct != from_text {
        elf::assert_alike("ours is compiled, and theirs is assembled", &direct, &from_text);
        panic!("the compiled object differs from the assembled one in its order or its call frames");
    }
    scratch.write("in.o", direct);
}

/// A folder with the IR of a file under `tests`, as `in.ll`.
fn with_ir(machine: &Machine, source: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    let clang = machine.clang(&testkit::root().join("tests").join(source), &scratch.path("in.ll"));
    clang.args(flags.split(' ')).run().unwrap();
    scratch
}

/// Links `in.o` to `program` with each linker in turn, and runs it.
#[track_caller]
fn runs(scratch: &Scratch, machine: &Machine, flags: &[&str]) {
    for linker in [GNU_LD, LLD] {
        let link = machine.link(&[&scratch.path("in.o")], &scratch.path("program"));
        link.args(linker).args(flags).run().unwrap();
        machine.execute(&scratch.path("program")).run().unwrap();
    }
}

fn programs_run(machine: &Machine) {
    for (name, flags) in
        [("globals.c", "-O2 -fcommon"), ("switches.c", "-O2 -g"), ("thread-local.c", "-O2 -g -fPIC")]
    {
        let scratch = with_ir(machine, &format!("programs/{name}"), flags);
        compile(&scratch, machine, &Options::default());
        runs(&scratch, machine, &[]);
    }
}

#[test]
fn programs_run_on_x86() {
    programs_run(&X86);
}

#[test]
fn programs_run_on_mips() {
    programs_run(&MIPS);
}

#[test]
fn programs_run_on_big_endian_mips() {
    programs_run(machine("mipseb"));
}

#[test]
fn programs_run_on_mips32_release_6() {
    programs_run(machine("mipsr6"));
}

#[test]
fn programs_run_on_mips64() {
    programs_run(machine("mips64"));
}

#[test]
fn programs_run_on_riscv() {
    programs_run(machine("riscv"));
}

#[test]
fn unoptimised_code_runs_at_a_fixed_address_with_a_section_for_each_symbol() {
    let mut options = Options::default();
    options.level = Level::O0;
    options.relocation_model = RelocationModel::Static;
    options.function_sections = true;
    options.data_sections = true;
    for machine in [&X86, &MIPS, machine("riscv")] {
        let scratch = with_ir(machine, "programs/switches.c", "-O0 -fno-pic");
        compile(&scratch, machine, &options);
        runs(&scratch, machine, &["-no-pie", "-Wl,--gc-sections"]);
    }
}

#[test]
fn inline_assembly_runs() {
    for machine in [&X86, &MIPS] {
        let scratch = with_ir(machine, &format!("programs/inline-asm.{}.c", machine.name), "-O2");
        compile(&scratch, machine, &Options::default());
        runs(&scratch, machine, &[]);
    }
}

/// The lines for flag outputs are made anew for each statement, and may lie where others did.
#[test]
fn each_flag_output_gets_its_own_condition() {
    let scratch = Scratch::new();
    let test = |flag| {
        format!("%{flag} = call i8 asm \"\", \"={{@cc{flag}}}\"()\nstore volatile i8 %{flag}, ptr %p\n")
    };
    let functions =
        ["z", "l", "b"].map(|flag| format!("define void @{flag}(ptr %p) {{\n{}ret void\n}}\n", test(flag)));
    scratch.write("in.ll", functions.concat());
    compile(&scratch, &X86, &Options::default());
    assert_in_order(&scratch.prints("isel disassemble -t x86 in.o"), &["sete", "setl", "setb"]);
}

#[test]
fn cpp_exceptions_unwind() {
    for (machine, flags) in
        [(&X86, "-O2 -std=c++14 -g"), (&MIPS, "-O2 -std=c++14"), (machine("mips64"), "-O2 -std=c++14")]
    {
        let scratch = with_ir(machine, "programs/exceptions.cpp", flags);
        compile(&scratch, machine, &Options::default());
        runs(&scratch, machine, &["-lstdc++"]);
    }
}

#[test]
fn rust_panics_unwind() {
    let scratch = Scratch::new();
    let program = SelfChecking::read(&testkit::root().join("tests/programs/panics.x86.rs")).unwrap();
    program.ir(&X86, "-O2", &scratch.path("")).unwrap();
    scratch.prints("isel compile -O0 -filetype=obj in.ll -o in.o");
    runs(&scratch, &X86, &[]);
}

#[test]
fn the_command_writes_the_same_object_on_any_number_of_threads() {
    let scratch = with_ir(&X86, "programs/switches.c", "-O2 -g");
    for level in ["-O0", "-O2"] {
        scratch.prints(&format!("isel compile {level} in.ll | isel assemble -t x86 > assembled.o"));
        for threads in [1, 4] {
            scratch.prints(&format!("isel compile {level} -filetype=obj -j {threads} in.ll -o compiled.o"));
            assert!(scratch.read("compiled.o") == scratch.read("assembled.o"), "{level}, {threads} threads");
        }
    }
}

#[test]
fn assembly_and_ir_mean_the_same_symbol_by_a_name_in_every_part_of_a_module() {
    // So much text between the first function and the last puts them in different parts.
    let filler = |nth| {
        format!(
            "define internal void @filler{nth}(ptr %p) {{ {} ret void }}\n",
            "store volatile i8 0, ptr %p\n".repeat(100)
        )
    };
    let ir = r#"@counter = internal global i32 0
        define void @first() { call void asm sideeffect "incl counter(%rip)\0A.globl inner\0Ainner: nop", ""()  ret void }
        declare void @inner()
        "#
    .to_owned()
        + &String::from_iter((0..40).map(filler))
        + r#"define i32 @last() { call void asm sideeffect "call first", ""()  call void @inner()
          %n = load i32, ptr @counter  ret i32 %n }"#;
    let scratch = Scratch::with("in.ll", ir);
    scratch.prints("isel compile -t x86 in.ll | isel assemble -t x86 > assembled.o");
    scratch.prints("isel compile -t x86 -filetype=obj -j 2 in.ll -o compiled.o");
    assert!(scratch.read("compiled.o") == scratch.read("assembled.o"));
    assert_eq!(scratch.prints("nm --undefined-only compiled.o"), "");
}

#[test]
fn gdb_shows_a_backtrace_and_variables() {
    let scratch = with_ir(&X86, "debug/shapes.c", "-O2 -g");
    compile(&scratch, &X86, &Options::default());
    runs(&scratch, &X86, &[]);
    assert!(scratch.prints("llvm-dwarfdump-22 --verify program").contains("No errors"));

    let source = include_str!("../debug/shapes.c");
    let [touch, call, main] = ["// @touch", "// @call", "// @main"].map(|mark| {
        format!("shapes.c:{}\n", 1 + source.lines().position(|line| line.ends_with(mark)).unwrap())
    });
    let commands = ["break touch", "run", "backtrace", "frame 2", "print *box", "print total + per_thread"];
    let gdb = Job::new("gdb").args(["-batch", "-nx", "-iex", "set auto-load off"]);
    let gdb = gdb.args(commands.iter().flat_map(|command| ["-ex", command])).arg(scratch.path("program"));
    let printed = gdb.run().unwrap().text();
    assert_in_order(&printed, &["#0", "touch (", &touch, "#2", "outer (", "count=4", &call, "#3", &main]);
    assert_in_order(&printed, &["$1 = {width = 7, ratio = 0.5, colour = BLUE", "$2 = 57\n"]);
}
