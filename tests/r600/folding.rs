//! Sources, clamps and register sequences. Each listing is also run, which checks the limits of its groups.

use crate::{compile, kernel, run};

/// Computes `%r` from the floats `%a` to `%e`, which are 1.5, -2, 3, 4 and 5. Gives the listing.
#[track_caller]
fn check(body: &str, result: &str) -> String {
    let params = ", float %a, float %b, float %c, float %d, float %e";
    let listing =
        compile(&kernel(params, &format!("{body}\nstore float %r, ptr addrspace(1) %out"))).unwrap();
    assert_eq!(run(&listing, "f32[1] f32=1.5 f32=-2 f32=3 f32=4 f32=5").as_deref(), Ok(result), "{listing}");
    listing
}

/// The sources of each instruction with this mnemonic.
fn sources<'a>(listing: &'a str, mnemonic: &str) -> Vec<Vec<&'a str>> {
    let lines = listing.lines().filter(|line| line.split_whitespace().next() == Some(mnemonic));
    let operands = |line: &'a str| {
        line.split(',').skip(1).map(str::trim).filter(|text| !text.is_empty() && !text.starts_with("BS:"))
    };
    lines.map(|line| operands(line).collect()).collect()
}

#[test]
fn inline_constants_are_matched_by_their_bits() {
    for (constant, source, result) in [
        ("0.5", "0.5", "0.75"),
        ("-0.5", "-0.5", "-0.75"),
        ("-0.0", "-0.0", "-0.0"),
        ("2.0", "literal.x", "3.0"),
    ] {
        let listing = check(
            &format!("%r = call float @llvm.fmuladd.f32(float %a, float {constant}, float -0.0)"),
            result,
        );
        assert!(listing.contains(&format!("KC0[2].Z, {source}")), "{listing}");
    }
}

#[test]
fn a_dot_product_takes_four_literals_and_moves_the_rest() {
    let dot = "%r = call float @llvm.r600.dot4(<4 x float> <float 2., float 3., float 4., float 5.>, <4 x float> <float 2., float 6., float 7., float 1.>)";
    let listing = check(dot, "55.0");
    let folded = sources(&listing, "DOT4").concat();
    assert_eq!(folded.iter().filter(|source| source.starts_with("literal")).count(), 5, "{listing}");
    assert_eq!(sources(&listing, "MOV").len(), 2, "{listing}");
}

#[test]
fn a_clause_has_two_windows_and_other_addresses_are_fetched() {
    let body = "%x = load float, ptr addrspace(9) getelementptr (float, ptr addrspace(9) null, i32 130)
        %y = load float, ptr addrspace(10) getelementptr (float, ptr addrspace(10) null, i32 1)
        %p = getelementptr float, ptr addrspace(10) null, i32 %i
        %z = load float, ptr addrspace(10) %p
        %s = fadd float %x, %y
        %t = fadd float %s, %z
        store float %t, ptr addrspace(1) %out";
    let listing = compile(&kernel(", i32 %i", body)).unwrap();
    assert!(
        listing.contains("CB1:32-64") && listing.contains("[0].Z") && listing.contains("VTX_READ_32"),
        "{listing}"
    );
    let arguments =
        format!("f32[1] i32=2 --constants f32[]={}7 --constants f32[]=10,20,30", "0,".repeat(130));
    assert_eq!(run(&listing, &arguments).unwrap(), "57.0");
}

#[test]
fn a_third_half_line_goes_through_a_register() {
    let cached = |listing: String| {
        sources(&listing, "MULADD_IEEE")[0].iter().filter(|source| source.contains("KC")).count()
    };
    assert_eq!(cached(check("%r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)", "0.0")), 3);
    assert_eq!(cached(check("%r = call float @llvm.fmuladd.f32(float %a, float %c, float %e)", "9.5")), 2);
}

#[test]
fn modifiers_fold_through_bitcasts() {
    let body = "%m = call float @llvm.fabs.f32(float %b)\n%r = fsub float %a, %m";
    assert_eq!(sources(&check(body, "-0.5"), "ADD"), [["KC0[2].Z", "-|KC0[2].W|"]]);
    let listing = check(
        "%m = call float @llvm.fabs.f32(float %b)\n%r = call float @llvm.fmuladd.f32(float %m, float %a, float %a)",
        "4.5",
    );
    assert_eq!(sources(&listing, "MOV"), [["|KC0[2].W|"]]);
}

#[test]
fn a_clamp_folds_only_in_the_order_that_sends_nan_to_zero() {
    let clamp = |first: &str, second: &str| {
        let body = format!(
            "%z = fsub float %a, %a\n%n = fdiv float %z, %z\n%m = call float @llvm.{first}\n%c1 = call float @llvm.{second}\n%r = fneg float %c1"
        );
        let result = if first.starts_with("max") { "-0.0" } else { "-1.0" };
        check(&body, result).contains("MUL_IEEE_SAT")
    };
    assert!(clamp("maxnum.f32(float %n, float 0.0)", "minnum.f32(float %m, float 1.0)"));
    assert!(!clamp("minnum.f32(float %n, float 1.0)", "maxnum.f32(float %m, float 0.0)"));
}

#[test]
fn lanes_are_computed_in_place() {
    let body = "%v = load <2 x i64>, ptr addrspace(1) %out\n%w = add <2 x i64> %v, <i64 1, i64 -2>\nstore <2 x i64> %w, ptr addrspace(1) %out";
    let listing = compile(&kernel("", body)).unwrap();
    assert_eq!(
        [listing.matches("VTX_READ_128").count(), listing.matches("MEM_RAT").count()],
        [1, 1],
        "{listing}"
    );
    assert_eq!(sources(&listing, "MOV"), [["KC0[2].Y"]], "{listing}");
    assert_eq!(run(&listing, "i64[]=4294967295,1").unwrap(), "4294967296 -1");
}

#[test]
fn ids_and_sizes_are_where_the_hardware_puts_them() {
    let fields = ["tidig.y", "tgid.z", "ngroups.y", "global.size.z", "local.size.x"];
    let store = |(index, field)| {
        format!(
            "%v{index} = call i32 @llvm.r600.read.{field}()\n%p{index} = getelementptr i32, ptr addrspace(1) %out, i32 {index}\nstore i32 %v{index}, ptr addrspace(1) %p{index}\n"
        )
    };
    let listing =
        compile(&kernel("", &fields.into_iter().enumerate().map(store).collect::<String>())).unwrap();
    assert_eq!(run(&listing, "--grid 5,6,4 --group 5,2,1 i32[5]").unwrap(), "1 3 3 4 5");
}

#[test]
fn a_structure_among_the_arguments_is_read_in_place() {
    let params = ", i8 %first, ptr addrspace(4) byref([3 x i32]) align 4 %s, i32 %i";
    let body = "%known = load i32, ptr addrspace(4) %s
        %p = getelementptr i32, ptr addrspace(4) %s, i32 %i
        %fetched = load i32, ptr addrspace(4) %p
        %sum = add i32 %known, %fetched
        store i32 %sum, ptr addrspace(1) %out
        %rest = getelementptr i32, ptr addrspace(1) %out, i32 1
        call void @llvm.memcpy.p1.p4.i32(ptr addrspace(1) %rest, ptr addrspace(4) %p, i32 %i, i1 false)";
    let listing = compile(&kernel(params, body)).unwrap();
    assert_eq!(run(&listing, "i32[2] i8=1 i32=100 i32=20 i32=3 i32=2").unwrap(), "103 3");
    let escapes = compile(&kernel(params, "store ptr addrspace(4) %s, ptr addrspace(1) %out"));
    crate::assert_refused(escapes, &["only be read or copied", "store ptr"]);
}

#[test]
fn a_selection_of_floats_takes_its_comparison_along() {
    for (test, arms, mnemonic, result) in [
        ("oeq float %b, 0.0", "float %c, float %d", "CNDE", "4.0"),
        ("ogt float %a, 0.0", "float %c, float %d", "CNDGT", "3.0"),
        ("oge float %b, 0.0", "float %c, float 7.0", "CNDGE", "7.0"),
        ("oeq float %a, %b", "float 1.0, float 0.0", "SETE", "0.0"),
        ("une float %a, %b", "float 1.0, float 0.0", "SETNE", "1.0"),
        ("olt float %b, %a", "float 1.0, float 0.0", "SETGT", "1.0"),
        ("oge float %b, %a", "float 1.0, float 0.0", "SETGE", "0.0"),
    ] {
        let listing = check(&format!("%t = fcmp {test}\n%r = select i1 %t, {arms}"), result);
        assert_eq!(sources(&listing, mnemonic).len(), 1, "{listing}");
    }
}
