//! Blocks that end alike share their end.

use crate::instructions;

/// How many calls of `@g` are left of two that follow different stores.
fn calls_left(target: &str, attributes: [&str; 2]) -> usize {
    let [first, second] = attributes;
    let ir = format!(
        "declare void @g(i32, i32, i32)
        define i32 @f(i1 %c, ptr %p) {{
          br i1 %c, label %a, label %b
        a:
          store i32 1, ptr %p
          call void @g(i32 1, i32 2, i32 3) {first}
          br label %end
        b:
          store i8 2, ptr %p
          call void @g(i32 1, i32 2, i32 3) {second}
          br label %end
        end:
          call void @g(i32 4, i32 5, i32 6)
          ret i32 0
        }}"
    );
    instructions(target, &ir)
        .iter()
        .filter(|line| line.starts_with("call") || line.starts_with("jal"))
        .count()
        - 1
}

#[test]
fn equal_calls_before_a_join_become_one() {
    assert_eq!(calls_left("x86", ["", ""]), 1);
    assert_eq!(calls_left("mips", ["", ""]), 1);
}

#[test]
fn calls_stay_apart_if_they_ask_to() {
    assert_eq!(calls_left("x86", ["nomerge", ""]), 2);
}

#[test]
fn calls_that_return_twice_stay_apart() {
    assert_eq!(calls_left("x86", ["returns_twice"; 2]), 2);
}
