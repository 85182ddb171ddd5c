//! A convention without argument registers, as on 32-bit x86, where even the library's routines use the stack.

use std::fs;

/// Two structures are copied among the arguments, and a third argument takes a call of its own to compute.
const PROGRAM: &str = r#"
%words = type [40 x i32]

@first = global %words zeroinitializer
@second = global %words zeroinitializer
@six = global i32 6

define ptr @memcpy(ptr %to, ptr %from, i32 %size) {
entry:
  br label %copy
copy:
  %at = phi i32 [0, %entry], [%next, %copy]
  %source = getelementptr i8, ptr %from, i32 %at
  %place = getelementptr i8, ptr %to, i32 %at
  %byte = load volatile i8, ptr %source
  store i8 %byte, ptr %place
  %next = add i32 %at, 1
  %more = icmp ult i32 %next, %size
  br i1 %more, label %copy, label %done
done:
  ret ptr %to
}

define i32 @__udivsi3(i32 %a, i32 %b) {
  %fits = icmp uge i32 %a, %b
  br i1 %fits, label %more, label %done
more:
  %rest = sub i32 %a, %b
  %less = call i32 @__udivsi3(i32 %rest, i32 %b)
  %quotient = add i32 %less, 1
  ret i32 %quotient
done:
  ret i32 0
}

define i32 @sum(ptr byval(%words) %a, ptr byval(%words) %b, i32 %c) {
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %xy = add i32 %x, %y
  %all = add i32 %xy, %c
  ret i32 %all
}

define i32 @main() {
  store i32 100, ptr @first
  store i32 20, ptr @second
  %six = load i32, ptr @six
  %three = udiv i32 18, %six
  %sum = call i32 @sum(ptr byval(%words) @first, ptr byval(%words) @second, i32 %three)
  ret i32 %sum
}
"#;

#[test]
fn routines_leave_the_arguments_of_another_call_alone() {
    let folder = tempfile::tempdir().unwrap();
    let job = |line: &str| testkit::isel!().shell(line).folder(folder.path());
    job("isel new tiny").run().unwrap();
    let description = fs::read_to_string(folder.path().join("tiny.isel")).unwrap();
    let (before, rest) = description.split_once("  arguments = [").unwrap();
    let after = rest.split_once("  ];").unwrap().1;
    let start = ".globl _start\n_start: call main; li a7, 93; ecall\n";
    for (name, text) in
        [("tiny.isel", &*format!("{before}  arguments = [];{after}")), ("in.ll", PROGRAM), ("start.s", start)]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for level in ["-O0", "-O2"] {
        job(&format!("isel compile in.ll --target tiny.isel -o in.s {level}")).run().unwrap();
        job("riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -nostdlib -Wl,--no-relax start.s in.s")
            .run()
            .unwrap();
        assert_eq!(job("qemu-riscv32 a.out").finish().unwrap().status, 123, "{level}");
    }
}
