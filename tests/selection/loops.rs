//! What is left inside loops, and the calls that need no frame or no library.

use crate::{check, instructions};

/// A loop over `%i` from 0 up to `%n`. Semicolons part the instructions of its body, and `@stop` may leave it.
fn counted(index: &str, body: &str) -> String {
    format!(
        "declare void @stop()\ndefine void @f(ptr %p, {index} %n, {index} %m) {{\nentry:\nbr label %loop\n\
         loop:\n%i = phi {index} [0, %entry], [%next, %loop]\n{}\n%next = add {index} %i, 1\n\
         %done = icmp eq {index} %next, %n\nbr i1 %done, label %exit, label %loop\nexit:\nret void\n}}\n",
        body.replace("; ", "\n")
    )
}

/// The mnemonics from the first label to the branch back to it.
fn loop_of(target: &str, ir: &str) -> Vec<String> {
    let target = isel::Target::named(target).unwrap();
    let assembly = isel::compile(ir, &target, &isel::Options::default()).unwrap();
    let lines: Vec<&str> = assembly.lines().map(str::trim).collect();
    let closes = |(end, line): (usize, &&str)| {
        let label = format!("{}:", line.rsplit(' ').next()?);
        Some(lines[..end].iter().position(|it| *it == label)? + 1..=end)
    };
    let body = lines.iter().enumerate().find_map(closes).expect("there is a loop");
    lines[body].iter().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn a_pointer_takes_the_place_of_the_counter_and_a_constant_is_hoisted() {
    let ir = counted("i32", "%q = getelementptr i32, ptr %p, i32 %i; store i32 305419896, ptr %q");
    assert_eq!(
        loop_of("mips", &ir).iter().filter(|it| !["sw", "addiu", "bne"].contains(&it.as_str())).count(),
        0
    );
    assert_eq!(loop_of("mips", &ir).len(), 3);
}

#[test]
fn an_index_that_an_address_can_scale_stays() {
    let ir = counted("i64", "%q = getelementptr i32, ptr %p, i64 %i; store i32 0, ptr %q");
    check("x86", &ir, &["movl ,4)"], &["leaq"]);
}

#[test]
fn a_product_with_the_counter_becomes_a_sum() {
    let ir =
        counted("i64", "%j = mul i64 %i, %m; %q = getelementptr i32, ptr %p, i64 %j; store i32 0, ptr %q");
    assert!(!loop_of("x86", &ir).contains(&"imulq".to_owned()));
}

/// The limit may then be so large that the end of the pointer would wrap.
#[test]
fn the_counter_stays_if_a_call_may_end_the_loop() {
    let ir = counted("i32", "%q = getelementptr i32, ptr %p, i32 %i; store i32 0, ptr %q; call void @stop()");
    check("mips", &ir, &["addiu , 1"], &[]);
}

#[test]
fn a_square_root_calls_the_library_only_for_errno() {
    let ir = |attributes: &str| {
        format!(
            "declare double @sqrt(double)\n\
             define double @f(double %x) {{\n%r = call double @sqrt(double %x) {attributes}\nret double %r\n}}"
        )
    };
    let lines = instructions("x86", &ir(""));
    assert!(
        ["sqrtsd", "call sqrt"].iter().all(|it| lines.iter().any(|line| line.starts_with(it))),
        "{lines:?}"
    );
    check("x86", &ir("nobuiltin"), &["call sqrt"], &["sqrtsd"]);
    check("x86", &ir("strictfp"), &["call sqrt"], &["sqrtsd"]);
}

#[test]
fn an_early_return_comes_before_the_prologue() {
    let ir = "declare void @g()\ndefine i32 @f(i32 %x) {\nentry:\n%c = icmp eq i32 %x, 7\nbr i1 %c, label %exit, label %slow\n\
              slow:\ncall void @g()\nbr label %exit\nexit:\nret i32 %x\n}";
    check("x86", ir, &["ret", "pushq", "call", "ret"], &[]);
    check("mips", ir, &["jr", "sw $ra", "jalr", "jr"], &[]);
}

#[test]
fn a_fixed_address_is_made_once_however_many_edges_pass_it() {
    let ir = "define ptr @f(ptr %p, ptr %q, i1 %a, i1 %b) {\nentry:\n%field = getelementptr i8, ptr %p, i64 1000\n\
              br i1 %a, label %exit, label %second\nsecond:\nstore i8 0, ptr %q\nbr i1 %b, label %exit, label %third\n\
              third:\nbr label %exit\nexit:\n%r = phi ptr [%field, %entry], [%field, %second], [%q, %third]\nret ptr %r\n}";
    assert_eq!(instructions("x86", ir).iter().filter(|line| line.contains("1000")).count(), 1);
}
