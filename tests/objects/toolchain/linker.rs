//! What the linker keeps, where it puts it, and what it refuses.

use super::{CC, RUN};
use crate::{Scratch, assert_in_order};

const VARIABLES: &str = r#"
#include <stdio.h>
int first = 'a', cleared;
_Alignas(64) char aligned[] = "bc";
char *pointer = aligned + 1;
__attribute__((section("entries"), used)) static const char one = 'x', two = 'y';
extern const char __start_entries[], __stop_entries[];
__attribute__((constructor)) static void last(void) { putchar('3'); }
__attribute__((constructor(300))) static void later(void) { putchar('2'); }
__attribute__((constructor(200))) static void early(void) { putchar('1'); }
__attribute__((destructor)) static void end(void) { putchar('.'); }
__attribute__((weak)) void absent(void);
void nowhere(void);
void unused(void) { nowhere(); }
int main(void) {
  putchar(first + cleared);
  putchar(*pointer + (long)pointer % 64 - 1);
  for (const char *at = __start_entries; at != __stop_entries; at++) putchar(*at);
  return absent ? 1 : 0;
}
"#;

#[test]
fn variables_get_their_first_values_from_flash_under_any_loader() {
    let scratch = Scratch::with_flash();
    scratch.write("main.c", VARIABLES);
    scratch.prints(&format!("{CC} -g main.c -o prog.elf --map prog.map"));
    assert_eq!(scratch.prints(&format!("{RUN} prog.elf")), "123acxy.");
    assert_eq!(scratch.prints("qemu-riscv32 prog.elf"), "123acxy.");
    let map = String::from_utf8(scratch.read("prog.map")).unwrap();
    assert_in_order(
        &map,
        &["Flash at 0x1fff0", "0x1fff0", "_start", ".text.main of main.c, for __start_program", ".data.load"],
    );
    assert_in_order(&map, &["Ram at 0x40000", "aligned", ".bss", "cleared", ".stack"]);
    assert!(!map.contains("unused"), "{map}");
    let checked =
        scratch.shell("llvm-readelf-22 --all prog.elf && llvm-dwarfdump-22 --verify prog.elf").run().unwrap();
    assert_eq!(checked.stderr, "");
}

#[test]
fn the_plain_formats_hold_what_objcopy_finds_in_the_executable() {
    let scratch = Scratch::with_flash();
    scratch.write("main.c", VARIABLES);
    scratch.prints(&format!(
        "{CC} -c main.c; for out in p.elf p.bin p.hex p.mem; do {CC} main.o -o $out || exit; done"
    ));
    scratch.prints("llvm-objcopy-22 -O binary p.elf elf.bin && objcopy -I ihex -O binary p.hex hex.bin");
    let flat = scratch.read("p.bin");
    assert!(flat.len() > 100 && flat == scratch.read("elf.bin") && flat == scratch.read("hex.bin"));
    assert!(scratch.prints("objdump -h p.hex").contains("0001fff0"));
    let words = String::from_utf8(scratch.read("p.mem")).unwrap();
    let bytes =
        Vec::from_iter(words.lines().flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()));
    assert_eq!((&bytes[..flat.len()], bytes.len()), (&flat[..], flat.len().next_multiple_of(4)));
}

#[test]
fn a_section_that_a_memory_names_goes_first_and_is_kept() {
    let scratch = Scratch::with_memories(
        "def Ram : Memory { start = 0x10000; size = 0x1000; holds = [\".vectors*\", code, data]; }
         def Rom : Memory { start = 0x20000; size = 16; holds = [\".table\"]; }",
    );
    scratch.link_assembly("ret\n.section .vectors.reset,\"a\"\n.word _start");
    assert!(
        scratch.prints(&format!("{CC} prog.s --oformat readmemh -o -")).starts_with("00010004\n00008067\n")
    );
    scratch.write("table.s", ".section .table,\"aw\"\ntable: .word 1");
    scratch.refuses(
        &format!("{CC} prog.s table.s"),
        &["`table` in table.s is a variable, but `Rom` isn't writable"],
    );
}

#[test]
fn a_strong_definition_wins_and_a_library_gives_only_what_is_missing() {
    let scratch = Scratch::with_template();
    scratch.write("main.c", "int shared; int f(void), g(void); int putchar(int); int main() { return f() + g() + shared + putchar(0); }");
    scratch.write("weak.c", "__attribute__((weak)) int f(void) { return 100; }");
    scratch.write("strong.c", "int shared = 4; int f(void) { return 1; } int putchar(int c) { return 8; }");
    scratch.write("g.c", "int h(void); int g(void) { return h(); }");
    scratch.write("h.c", "int h(void) { return 2; }");
    scratch.write("spare.c", "int main() { return 50; }");
    scratch.prints(&format!("{CC} -c g.c h.c spare.c && llvm-ar-22 rc libown.a spare.o h.o g.o"));
    scratch.prints(&format!("{CC} -fcommon -L . -lown main.c weak.c strong.c"));
    assert_eq!(scratch.status(&format!("{RUN} a.out")), 15);
}

#[test]
fn an_inline_function_that_two_files_have_is_linked_once() {
    let scratch = Scratch::with_template();
    let shared = "inline int next() { static int count; return ++count; }";
    scratch.write("one.cpp", format!("{shared} int other(); int main() {{ next(); return other(); }}"));
    scratch.write("two.cpp", format!("{shared} int other() {{ return next(); }}"));
    assert_eq!(scratch.status(&format!("{CC} -g one.cpp two.cpp && {RUN} a.out")), 2);
}

#[test]
fn an_error_says_who_wanted_it() {
    let scratch = Scratch::with_flash();
    scratch.write("main.c", "void helper(void); int main() { helper(); }");
    scratch.write("helper.c", "void lost(void); void helper(void) { lost(); }");
    scratch.write("large.c", "char table[9000] = {1}; void helper(void) { table[2] = 1; }");
    scratch.write("local.s", ".globl helper\nhelper: lla a0, mine\n.section .tdata,\"awT\"\nmine: .word 1");
    scratch.write("near.s", ".globl helper\nhelper: j far\n.set far, 0x900000\n.globl far");
    let chain = "wanted by `helper` in helper.c, for `main` in main.c";
    scratch.refuses(&format!("{CC} main.c helper.c"), &["nothing defines `lost`", chain]);
    scratch.refuses(
        &format!("{CC} main.c helper.c large.c"),
        &["`helper` is defined twice", "helper.c", "large.c"],
    );
    let table = "9000 bytes: `table` in large.c, wanted by `helper` in large.c";
    scratch.refuses(&format!("{CC} main.c large.c"), &["`Ram` has 8192 bytes", table]);
    scratch.refuses(&format!("{CC} main.c local.s"), &["`mine` in local.s is thread-local"]);
    scratch.refuses(
        &format!("{CC} main.c near.s"),
        &["`helper` in near.s can't refer to", "from -1048576 to 1048574"],
    );
    scratch.edit("start = [", "stack_size = 0x2001; start = [");
    scratch.write("empty.c", "int main() {}");
    scratch.refuses(&format!("{CC} empty.c"), &["`Ram` has 8192 bytes", "8193 bytes: the `stack_size`"]);
}

#[test]
fn a_wrong_memory_map_fails_the_build() {
    let memory = |name, start, holds| {
        format!("def {name} : Memory {{ start = {start}; size = 0x100; holds = [{holds}]; }}")
    };
    let whole = memory("A", "0", "code, data");
    for (records, error) in [
        (memory("A", "0", "code"), "no `Memory` holds `data`"),
        (memory("A", "0xffffff01", "code, data"), "past the end of 32-bit addresses"),
        (whole.clone() + &memory("B", "0xff", ""), "`A` and `B` overlap"),
        (whole.clone() + &memory("B", "0x100", "data"), "both hold `data`"),
        (whole + "def P : Port { address = 4; role = exit; }", "inside the memory `A`"),
    ] {
        Scratch::with_memories(&records).refuses("isel check tiny.isel", &[error, "tiny.isel:"]);
    }
    let scratch = Scratch::with_template();
    scratch.edit("li a7, 93", "li a9, 93");
    scratch.refuses("isel check tiny.isel", &["E0404", "li a9, 93"]);
}

#[test]
fn the_objects_of_gcc_are_linked_if_they_have_the_same_abi() {
    let scratch = Scratch::with_template();
    let text =
        "int putchar(int); static int seen[3] = {'g'}; void show(int c) { seen[1] = c; putchar(seen[0]); }
                int main() { show(1); return seen[1] * 5; }";
    scratch.write("main.c", text);
    let gcc = "riscv64-unknown-elf-gcc -c main.c";
    for flags in ["-O0", "-O2 -fno-inline -mcmodel=medany"] {
        let line = format!("{gcc} -march=rv32i -mabi=ilp32 {flags} && {CC} main.o && {RUN} a.out");
        let finished = scratch.shell(&line).finish().unwrap();
        assert_eq!((finished.status, &*finished.text()), (5, "g"), "{}", finished.stderr);
    }
    scratch.refuses(&format!("{gcc} -march=rv32if -mabi=ilp32f && {CC} main.o"), &["another ABI"]);
}

#[test]
fn addends_that_lie_in_the_code_come_out_as_with_gnu_ld() {
    let scratch = Scratch::with(
        "in.s",
        ".option pic0\n.set noreorder\n.globl _start, far\n_start: lui $t0, %hi(far+0x12348000)\nlw $t0, %lo(far+0x12348000)($t0)
         lui $t1, %hi(own-4)\naddiu $t1, $t1, %lo(own-4)\njal far+8\nnop\nb far\nnop\nown: .word far-12, own\nfar: nop",
    );
    let base = testkit::root().join("targets/mips.isel");
    let memory = "def Ram : Memory { start = 0x418000; size = 0x1000; holds = [code, data]; }";
    scratch.write("board.isel", format!("language 1; include {base:?}; {memory}"));
    scratch.prints("isel assemble -t mips in.s -o in.o && isel cc -t board.isel in.o -o ours.bin");
    scratch.prints("mipsel-linux-gnu-ld -e _start -Ttext=0x418000 in.o && llvm-objcopy-22 -O binary -j .text a.out theirs.bin");
    assert_eq!(scratch.read("ours.bin")[..44], scratch.read("theirs.bin")[..44]);
}

#[test]
fn a_damaged_object_or_executable_never_causes_a_panic() {
    use assembly::Isa;
    use objects::link::{Format, Linker, Standing};

    let scratch = Scratch::with_flash();
    scratch.write("in.s", ".globl _start\n_start: lla a0, x; call _start; beq a0, a0, far\n.data\nx: .word x, c\n.comm c, 4\n.weak far");
    scratch.prints(&format!("{CC} -c in.s"));
    let target = isel::Target::load(scratch.path("tiny.isel")).unwrap();
    let (set, hardware) = isel::__private::hardware(&target).unwrap();
    let isa = Isa::new(&isel::__private::tables(&target).description, &set, &[]);
    let (mut random, mut linked) = (fastrand::Rng::with_seed(1), 0);
    let mut damaged = |mut bytes: Vec<u8>| {
        // The headers and the tables lie at the two ends.
        let near = random.usize(..bytes.len().min(900));
        let at = if random.bool() { near } else { bytes.len() - 1 - near };
        bytes[at] = random.choice([0, 1, 0x7f, 0xff, random.clone().u8(..)]).unwrap();
        bytes
    };
    for _ in 0..1500 {
        let mut linker = Linker::new(&isa, &hardware, "_start", &[]).unwrap();
        let image = linker
            .add("in.o", &damaged(scratch.read("in.o")), Standing::Program)
            .ok()
            .and_then(|()| linker.link().ok());
        let Some(image) = image else { continue };
        linked += 1;
        assert!(image.map().starts_with("Flash") && image.write(Format::IntelHex).is_ok());
        let executable = damaged(image.write(Format::Elf).unwrap());
        let Ok(program) = simulate::Program::read(&isa, &executable) else { continue };
        let (input, output) = (Box::new(std::io::empty()), Box::new(std::io::sink()));
        let console = simulate::Console { input, output: output.clone(), errors: output };
        if let Ok(mut simulator) = simulate::Simulator::new(&isa, &hardware, 0, &program, console) {
            _ = simulator.run(20);
            assert!(!simulator.whereabouts().is_empty());
        }
    }
    assert!(linked > 100, "{linked}");
}
