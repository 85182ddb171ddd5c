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
        ("4.0", "literal.x", "6.0"),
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

/// Computes `%r` from the integer `%n`, which is 6. Gives the listing.
#[track_caller]
fn check_integer(body: &str, result: &str) -> String {
    let listing =
        compile(&kernel(", i32 %n", &format!("{body}\nstore i32 %r, ptr addrspace(1) %out"))).unwrap();
    assert_eq!(run(&listing, "i32[1] i32=6").as_deref(), Ok(result), "{listing}");
    listing
}

#[test]
fn zero_one_and_all_ones_are_inline_integers() {
    for (constant, source, result) in
        [("0", "0.0", "0"), ("1", "1", "1"), ("-1", "-1", "-1"), ("2", "literal.x", "2")]
    {
        let listing = check_integer(&format!("%r = call i32 @llvm.smin.i32(i32 %n, i32 {constant})"), result);
        assert_eq!(sources(&listing, "MIN_INT"), [["KC0[2].Z", source]], "{listing}");
    }
}

#[test]
fn a_group_shares_four_literals_which_follow_it_in_pairs() {
    let body = "%v = load <4 x i32>, ptr addrspace(1) %out
        %w = xor <4 x i32> %v, <i32 16, i32 32, i32 64, i32 128>
        store <4 x i32> %w, ptr addrspace(1) %out";
    let listing = compile(&kernel("", body)).unwrap();
    assert_eq!(run(&listing, "i32[]=1,2,3,4").unwrap(), "17 34 67 132");
    let mut read = Vec::from_iter(sources(&listing, "XOR_INT").into_iter().map(|sources| sources[1]));
    read.sort();
    assert_eq!(read, ["literal.w", "literal.x", "literal.y", "literal.z"], "{listing}");
    let after = listing.lines().skip_while(|line| !line.contains("XOR_INT *")).skip(1);
    assert_eq!(after.take_while(|line| line.contains('(')).count(), 2, "{listing}");
}

#[test]
fn only_an_alu_instruction_takes_a_literal() {
    let listing = check_integer("%r = add i32 1000, 234", "1234");
    assert!(matches!(&sources(&listing, "MOV")[..], [only] if only[0].starts_with("literal")), "{listing}");
}

#[test]
fn a_negation_under_a_magnitude_is_lost_and_two_cancel() {
    let through_integer =
        |from: &str| format!("%i = bitcast float {from} to i32\n%f = bitcast i32 %i to float\n");
    for (outer, source, result) in
        [("call float @llvm.fabs.f32(float %f)", "|KC0[2].W|", "3.0"), ("fneg float %f", "KC0[2].W", "-3.0")]
    {
        let body =
            format!("%n = fneg float %b\n{}%m = {outer}\n%r = fmul float %a, %m", through_integer("%n"));
        assert_eq!(sources(&check(&body, result), "MUL_IEEE"), [["KC0[2].Z", source]]);
    }
}

#[test]
fn a_third_source_takes_a_negation_and_an_integer_source_none() {
    let listing =
        check("%n = fneg float %b\n%r = call float @llvm.fmuladd.f32(float %a, float %a, float %n)", "4.25");
    assert_eq!(sources(&listing, "MULADD_IEEE"), [["KC0[2].Z", "KC0[2].Z", "-KC0[2].W"]]);
    let body = "%n = fneg float %b\n%i = bitcast float %n to i32\n%j = add i32 %i, 8388608\n%r = bitcast i32 %j to float";
    let listing = check(body, "4.0");
    assert!(!sources(&listing, "ADD_INT")[0][0].starts_with('-'), "{listing}");
}

#[test]
fn a_dot_product_fills_the_vector_slots_and_shares_two_half_lines() {
    let vector = |name: &str, lanes: [&str; 4]| {
        let insert = |lane: usize| {
            let before = if lane == 0 { "poison".into() } else { format!("%{name}{}", lane - 1) };
            format!("%{name}{lane} = insertelement <4 x float> {before}, float {}, i32 {lane}\n", lanes[lane])
        };
        String::from_iter((0..4).map(insert))
    };
    let body = format!(
        "%n = fneg float %a\n%m = call float @llvm.fabs.f32(float %b)\n{}{}
        %r = call float @llvm.r600.dot4(<4 x float> %u3, <4 x float> %v3)",
        vector("u", ["%n", "%m", "%c", "%d"]),
        vector("v", ["1.0", "%a", "0.5", "%e"]),
    );
    let listing = check(&body, "23.0");
    let lines = Vec::from_iter(listing.lines().filter(|line| line.contains("DOT4")));
    for (line, channel) in lines.iter().zip([".X", ".Y", ".Z", ".W"]) {
        assert!(line.split(',').next().unwrap().contains(channel), "{listing}");
    }
    assert_eq!(
        (lines.len(), lines.iter().filter(|line| line.contains("(MASKED)")).count()),
        (4, 3),
        "{listing}"
    );
    let folded = sources(&listing, "DOT4").concat();
    assert!(folded.contains(&"-KC0[2].Z") && folded.contains(&"|KC0[2].W|"), "{listing}");
    assert_eq!(sources(&listing, "MOV"), [["KC0[3].Z"]], "{listing}");
}

#[test]
fn a_clamp_is_a_move_unless_it_alone_uses_a_float_instruction() {
    let clamp = "%low = call float @llvm.maxnum.f32(float %x, float 0.0)
        %s = call float @llvm.minnum.f32(float %low, float 1.0)";
    for (before, after, mnemonic, result) in [
        ("%x = fadd float %a, %b", "%r = fadd float %s, %c", "ADD_SAT", "3.0"),
        ("%x = fadd float %a, %c", "%r = fadd float %s, %x", "MOV_SAT", "5.5"),
        ("%y = fadd float %a, %b\n%x = fneg float %y", "%r = fadd float %s, %c", "MOV_SAT", "3.5"),
        (
            "%i = bitcast float %a to i32\n%j = add i32 %i, 5\n%x = bitcast i32 %j to float",
            "%r = fneg float %s",
            "MOV_SAT",
            "-1.0",
        ),
    ] {
        let listing = check(&format!("{before}\n{clamp}\n{after}"), result);
        assert_eq!((sources(&listing, mnemonic).len(), listing.matches("_SAT").count()), (1, 1), "{listing}");
    }
}

#[test]
fn each_id_and_size_is_a_source() {
    for (field, places) in [
        ("tidig", ["T0.X", "T0.Y", "T0.Z"]),
        ("tgid", ["T1.X", "T1.Y", "T1.Z"]),
        ("ngroups", ["KC0[0].X", "KC0[0].Y", "KC0[0].Z"]),
        ("global.size", ["KC0[0].W", "KC0[1].X", "KC0[1].Y"]),
        ("local.size", ["KC0[1].Z", "KC0[1].W", "KC0[2].X"]),
    ] {
        for (axis, place) in ["x", "y", "z"].into_iter().zip(places) {
            let body = format!(
                "%v = call i32 @llvm.r600.read.{field}.{axis}()\n%w = xor i32 %v, 1\nstore i32 %w, ptr addrspace(1) %out"
            );
            assert_eq!(sources(&compile(&kernel("", &body)).unwrap(), "XOR_INT"), [[place, "1"]]);
        }
    }
}
