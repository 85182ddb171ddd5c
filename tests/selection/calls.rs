//! A call is made as an earlier one was only if nothing that the convention asks about differs.

use crate::check;

#[test]
fn calls_that_differ_in_an_extension_extend_differently() {
    let ir = "define void @f(ptr %g, ptr %p) {
        %a = load volatile i8, ptr %p
        call void %g(i8 signext %a)
        %b = load volatile i8, ptr %p
        call void %g(i8 zeroext %b)
        %c = load volatile i8, ptr %p
        call void %g(i8 signext %c)
        ret void
    }";
    check("x86", ir, &["movsbl", "call", "call", "movsbl", "call"], &[]);
    check("mips64", ir, &["jalr", "lbu", "jalr", "jalr"], &[]);
}

#[test]
fn only_the_variadic_calls_count_their_vector_registers() {
    let ir = "define void @f(ptr %g) {
        call void (i32, ...) %g(i32 7, double 0.0)
        call void %g(i32 8, double 0.0)
        call void (i32, ...) %g(i32 9, double 0.0)
        ret void
    }";
    let lines = crate::instructions("x86", ir);
    let calls = lines.split_inclusive(|line| line.starts_with("call")).take(3);
    let counts = calls.map(|lines| lines.iter().any(|line| line == "movl $1, %eax"));
    assert_eq!(Vec::from_iter(counts), [true, false, true], "{}", lines.join("\n"));
}

#[test]
fn a_function_without_float_registers_is_refused_after_one_with_them() {
    let caller = |name: &str, attributes: &str| {
        format!("define void @{name}(ptr %g) {attributes} {{\n%unused = call double %g()\nret void\n}}\n")
    };
    let ir = caller("with", "") + &caller("without", r#""target-features"="-sse""#);
    let refusal = isel::compile(&ir, &isel::Target::named("x86").unwrap(), &isel::Options::default());
    assert!(refusal.unwrap_err().to_string().contains("forbid the registers that hold `f64`"));
}
