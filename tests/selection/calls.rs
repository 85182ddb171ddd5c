//! A call is made as an earlier one was only if nothing that the convention asks about differs.

/// For each of the first three calls on x86, whether a line that starts so leads up to it.
fn before_calls(ir: &str, start: &str) -> Vec<bool> {
    let lines = crate::instructions("x86", ir);
    let calls = lines.split_inclusive(|line| line.starts_with("call")).take(3);
    calls.map(|lines| lines.iter().any(|line| line.starts_with(start))).collect()
}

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
    assert_eq!(before_calls(ir, "movsbl"), [true, false, true]);
}

#[test]
fn only_the_variadic_calls_count_their_vector_registers() {
    let ir = "define void @f(ptr %g) {
        call void (i32, ...) %g(i32 7, double 0.0)
        call void %g(i32 8, double 0.0)
        call void (i32, ...) %g(i32 9, double 0.0)
        ret void
    }";
    assert_eq!(before_calls(ir, "movl $1, %eax"), [true, false, true]);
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
