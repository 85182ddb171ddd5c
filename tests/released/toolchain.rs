//! The memory map, and the commands that link and simulate.

use crate::printed;

#[test]
fn c_is_linked_and_simulated() {
    let folder = tempfile::tempdir().unwrap();
    let text = printed(
        r#"printf '#include <stdio.h>\nint main() { puts(TEXT); }' > main.c
           $isel cc --target $files/board.isel -Os -g -DTEXT='"hello"' -c main.c
           $isel cc --target $files/board.isel main.o -o prog.elf --map prog.map
           $isel cc --target $files/board.isel main.o --oformat ihex -o prog
           $isel run --target $files/board.isel prog.elf --steps 100000 --trace --summary
           tail -n 1 prog
           $isel test $files/board.isel --only SUB --time-limit 100 --run qemu-riscv32"#,
        folder.path(),
    );
    assert!(text.starts_with("hello\n:00000001FF\n"), "{text}");
}

#[test]
fn a_block_is_a_pattern_and_a_callee_pops() {
    let folder = tempfile::tempdir().unwrap();
    let text = printed(
        r#"cat $files/board.isel $files/joint.isel > cpu.isel
           echo 'define x86_stdcallcc ptr @f(ptr %p) optsize {
                   store i32 0, ptr %p
                   %q = getelementptr i32, ptr %p, i32 1
                   ret ptr %q
                 }' | $isel compile - --target cpu.isel"#,
        folder.path(),
    );
    assert!(text.contains("addi x31, x10, 0") && text.contains("addi x2, x2, 4"), "{text}");
}
