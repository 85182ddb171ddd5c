//! `isel cc` as a C compiler.

use super::{CC, RUN};
use crate::{Scratch, assert_in_order};

const VARIADIC: &str = r#"
#include <stdio.h>
struct wide { long long a, b; char c; };
__attribute__((noinline)) struct wide swapped(struct wide it) { return (struct wide){it.b, it.a, it.c + 1}; }
int main(void) {
  volatile union { int word; char first; } order = {1};
  struct wide it = swapped((struct wide){1LL << 40, -2, 'a'});
  printf("%d %lld %lld %c %d\n", 7, it.a, it.b, it.c, order.first);
}
"#;

#[test]
fn every_kind_of_input_is_linked_with_only_clang_on_the_path() {
    let scratch = Scratch::with_template();
    scratch
        .prints("mkdir bin inc && ln -s $(command -v clang-22) bin/clang && ln -s $(command -v isel) bin/");
    scratch.write("inc/parts.h", "int ir(void), plain(void), macro(void), object(void);");
    let main = "#include <stdio.h>\n#include <parts.h>\nint main() { putchar(FIRST + ir() + plain() + macro() + object()); }";
    scratch.write("main.c", format!("\u{feff}{}", main.replace('\n', "\r\n")));
    scratch.write("ir.ll", "define i32 @ir() { ret i32 1 }");
    scratch.write("plain.s", ".globl plain\nplain: li a0, 2; ret");
    scratch.write("macro.S", "#define FOUR 4\n.globl macro\nmacro: li a0, FOUR; ret");
    scratch.write("object.c", "int object(void) { return 8; }");
    let flags = "-Wall -std=c11 -O2 -g -I inc -DFIRST=0 -UFIRST -D FIRST=97 -lm";
    let steps = format!(
        "PATH=bin; {CC} -c object.c && {CC} {flags} main.c ir.ll plain.s macro.S object.o && {RUN} a.out"
    );
    assert_eq!(scratch.prints(&steps), "p");
}

#[test]
fn it_stops_at_each_stage() {
    let scratch = Scratch::with_template();
    scratch.write("own.h", "#define FACTOR 77\n");
    scratch.write("f.c", "#include <stdio.h>\n#include \"own.h\"\nint f(int x) { return x * FACTOR; }");
    assert!(scratch.prints(&format!("{CC} -E f.c")).contains("x * 77"));
    assert!(scratch.prints(&format!("{CC} -S -emit-llvm f.c && cat f.ll")).contains("riscv32"));
    assert!(scratch.prints(&format!("{CC} -S f.c && cat f.s")).contains("call"));
    assert_eq!(
        scratch.prints(&format!("mkdir out; {CC} -MD -c f.c -o out/f.o && cat out/f.d")),
        "out/f.o: f.c own.h\n"
    );
    scratch.write("hosted.c", "#include <stdio.h>\nint main() { puts(\"hosted\"); }");
    assert_eq!(scratch.prints("isel cc -t x86 -O2 -c hosted.c && gcc hosted.o && ./a.out"), "hosted\n");
    scratch.refuses("isel cc -t x86 hosted.c", &["no memory map", "`-c`"]);
}

#[test]
fn a_missing_clang_is_explained_and_assembly_needs_none() {
    let scratch = Scratch::with_template();
    scratch.write("f.c", "int main() {}");
    scratch.prints("mkdir bin && ln -s $(command -v isel) bin/");
    scratch.refuses(&format!("PATH=bin; {CC} f.c"), &["`f.c` needs clang", "apt install clang"]);
    scratch.write("alone.s", ".globl _start\n_start: li a0, 9; call _exit");
    assert_eq!(scratch.status(&format!("PATH=bin; {CC} alone.s && {RUN} a.out")), 9);
}

#[test]
fn nothing_is_lost_when_it_fails() {
    let scratch = Scratch::with_template();
    scratch.write("bad.c", "int main() { return x; }");
    scratch.write("good.s", ".globl _start\n_start: ret");
    scratch.write("a.out", "old");
    scratch.refuses(&format!("{CC} bad.c"), &["bad.c:1", "clang fails"]);
    scratch.refuses(&format!("{CC} good.s -o good.s"), &["same file"]);
    scratch.refuses(&format!("{CC} good.s --map tiny.isel"), &["same file"]);
    for line in ["good.s -o bad.c", "good.s --map a.out", "good.s -Wl,--wrap=f", "notes.txt"] {
        assert_eq!(scratch.status(&format!("{CC} {line}")), 2, "{line}");
    }
    assert_eq!((scratch.read("a.out"), scratch.read("bad.c").len()), (b"old".to_vec(), 24));
}

#[test]
fn a_processor_without_a_triple_gets_a_front_end_of_its_byte_order() {
    for (endian, first) in [("little", 1), ("big", 0)] {
        let scratch = Scratch::with_template();
        scratch.edit("triples = [\"riscv32-*\"];", "");
        scratch.edit("clang_flags = [\"-march=rv32i\"];", "");
        scratch.edit("endian = little", &format!("endian = {endian}"));
        scratch.write("main.c", VARIADIC);
        let printed = scratch.prints(&format!("{CC} -Os main.c && {RUN} a.out"));
        assert_eq!(printed, format!("7 -2 1099511627776 b {first}\n"));
    }
}

#[test]
fn a_front_end_with_other_pointers_is_refused() {
    let scratch = Scratch::with_template();
    scratch.edit("triples = [\"riscv32-*\"];", "");
    scratch.edit("\"-march=rv32i\"", "\"--target=riscv64\"");
    scratch.write("f.c", "int main() {}");
    assert_in_order(&scratch.refuses(&format!("{CC} f.c"), &[]).stderr, &["64", "datalayout"]);
    scratch.edit("--target=riscv64", "-fplugin=x.so");
    scratch.refuses("isel check tiny.isel", &["doesn't describe a processor"]);
}
