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
