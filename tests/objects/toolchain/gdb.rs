//! gdb, attached to the simulator.

use super::{CC, RUN};
use crate::{Scratch, assert_in_order};

const PROGRAM: &str = "#include <stdio.h>
int total = 40;
int add(int step) {
  total += step;
  return total;
}
int main(void) {
  add(1);
  putchar('!');
  if (add(1) == 42) *(volatile int *)0 = 1;
  return total;
}
";

fn session(start: &str, remote: &str, commands: &str) -> String {
    let scratch = Scratch::with_flash();
    scratch.write("main.c", PROGRAM);
    scratch.write("commands", commands.replace("; ", "\n"));
    let gdb = format!("gdb-multiarch -nx -batch a.out -ex \"target remote {remote}\" -x commands");
    scratch.prints(&format!("{CC} -g main.c && {{ {start} {gdb}; wait; }} 2>&1"))
}

#[test]
fn gdb_stops_steps_and_changes_a_program_over_a_pipe() {
    let commands = "break add; continue; backtrace; next; print total; set var total = 6; delete; finish; \
                    set $a0 = 5; stepi; print $a0; continue";
    let text = session("", &format!("| {RUN} --gdb - a.out"), commands);
    assert_in_order(
        &text,
        &["add (step=1) at", "main.c:4", "in main ()", "main.c:8", "= 41", "= 6", "exited with code 07"],
    );
}

#[test]
fn gdb_steps_over_a_delay_slot() {
    let scratch = Scratch::with(
        "in.s",
        ".set noreorder\n.globl __start\n__start: b 1f\nli $a0, 5\nbreak\n1: li $v0, 4001\nsyscall",
    );
    let gdb = "gdb-multiarch -nx -batch a.out -ex 'target remote | isel run -t mips --gdb - a.out' -ex stepi -ex 'p $a0' -ex c";
    let text = scratch
        .prints(&format!("isel assemble -t mips in.s -o in.o && mipsel-linux-gnu-ld in.o && {gdb} 2>&1"));
    assert_in_order(&text, &["= 5", "exited with code 05"]);
}

#[test]
fn gdb_sees_a_fault_over_a_port() {
    let start = format!("{RUN} --gdb 0 a.out 2>log & until grep -qs remote log; do sleep 0.1; done;");
    let text = session(&start, "$(grep -o '127.0.0.1:.*' log)", "continue; print total; kill");
    assert_in_order(&text, &["!", "SIGSEGV", "main.c:10", "= 42"]);
}
