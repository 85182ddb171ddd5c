//! What is simplified before any rule sees it.

use crate::x86::check;
use crate::{function, instructions};

/// The instructions before the return, on x86-64.
fn code(result: &str, parameters: &str, body: &str) -> Vec<String> {
    let mut lines = instructions("x86", &function(result, parameters, body));
    assert_eq!(lines.pop().as_deref(), Some("ret"));
    lines
}

/// The body must give the same instructions as a simpler one.
#[track_caller]
fn same(result: &str, parameters: &str, body: &str, simpler: &str) {
    assert_eq!(code(result, parameters, body), code(result, parameters, simpler), "{body}");
}

#[track_caller]
fn gives(result: &str, parameters: &str, body: &str, value: &str) {
    same(result, parameters, body, &format!("%r = bitcast {result} {value} to {result}"));
}

#[test]
fn functions_of_one_bit_are_logic() {
    for (ty, suffix, ones) in [("i1", "i1", "true"), ("<4 x i1>", "v4i1", "splat (i1 true)")] {
        let parameters = format!("{ty} %a, {ty} %b");
        let and_not = |kept, cleared| format!("%n = xor {ty} {cleared}, {ones}; %r = and {ty} {kept}, %n");
        let logic = |op| format!("%r = {op} {ty} %a, %b");
        for (names, simpler) in [
            (&["smax", "umin"][..], logic("and")),
            (&["smin", "umax", "sadd.sat", "uadd.sat"], logic("or")),
            (&["ssub.sat", "usub.sat"], and_not("%a", "%b")),
        ] {
            for name in names {
                same(
                    ty,
                    &parameters,
                    &format!("%r = call {ty} @llvm.{name}.{suffix}({parameters})"),
                    &simpler,
                );
            }
        }
        for name in ["ctlz", "cttz"] {
            let body = format!("%r = call {ty} @llvm.{name}.{suffix}({ty} %a, i1 false)");
            same(ty, &parameters, &body, &format!("%r = xor {ty} %a, {ones}"));
        }
        gives(ty, &parameters, &format!("%r = call {ty} @llvm.ctpop.{suffix}({ty} %a)"), "%a");
        for (name, index, simpler) in [
            ("uadd", 0, logic("xor")),
            ("uadd", 1, logic("and")),
            ("sadd", 1, logic("and")),
            ("usub", 1, and_not("%b", "%a")),
            ("ssub", 1, and_not("%b", "%a")),
        ] {
            let call = format!("%p = call {{{ty}, {ty}}} @llvm.{name}.with.overflow.{suffix}({parameters})");
            same(ty, &parameters, &format!("{call}; %r = extractvalue {{{ty}, {ty}}} %p, {index}"), &simpler);
        }
    }
}

#[test]
fn reductions_of_one_bit_are_logic() {
    let reduce = |name| format!("%r = call i1 @llvm.vector.reduce.{name}.v8i1(<8 x i1> %m)");
    for (name, logic) in
        [("mul", "and"), ("smax", "and"), ("umin", "and"), ("smin", "or"), ("umax", "or"), ("add", "xor")]
    {
        same("i1", "<8 x i1> %m", &reduce(name), &reduce(logic));
    }
}

#[test]
fn an_undefined_operand_is_whatever_makes_the_result_a_constant() {
    for undefined in ["undef", "poison"] {
        for (op, result) in
            [("or", "-1"), ("and", "0"), ("mul", "0"), ("add", "0"), ("udiv", "0"), ("shl", "0")]
        {
            gives("i32", "i32 %x", &format!("%r = {op} i32 %x, {undefined}"), result);
            gives("i128", "i128 %x", &format!("%r = {op} i128 {undefined}, %x"), result);
        }
        for (name, result) in [("uadd.sat", "-1"), ("sadd.sat", "-1"), ("usub.sat", "0"), ("ssub.sat", "0")] {
            gives("i8", "i8 %x", &format!("%r = call i8 @llvm.{name}.i8(i8 %x, i8 {undefined})"), result);
        }
        gives("<4 x i32>", "<4 x i32> %x", &format!("%r = or <4 x i32> %x, {undefined}"), "splat (i32 -1)");
        gives(
            "i1",
            "double %x",
            &format!("%s = fadd double %x, {undefined}; %r = fcmp uno double %s, %s"),
            "true",
        );
        gives("i32", "i1 %c, i32 %x", &format!("%r = select i1 %c, i32 {undefined}, i32 %x"), "%x");
    }
    gives("i32", "", "%r = zext i8 undef to i32", "0");
    gives("i32", "", "%r = call i32 @llvm.abs.i32(i32 undef, i1 false)", "0");
    gives("float", "", "%r = sitofp i32 undef to float", "0.0");
}

#[test]
fn a_choice_against_undef_does_not_trust_the_other_arm() {
    // If the sum wraps it is poison, but the result may still be `undef`, whose top bit the mask must clear.
    let body = "%h = lshr i32 %x, 1; %s = add nsw i32 %h, %h; %u = select i1 %c, i32 %s, i32 undef; \
                %r = and i32 %u, 2147483647";
    check("i32", "i1 %c, i32 %x", body, &["andl $2147483647"], &["cmovne", "cmovnel"]);
}

#[test]
fn undefined_lanes_of_a_constant_are_like_the_others() {
    for mask in [
        "bitcast <4 x i32> <i32 undef, i32 -1, i32 poison, i32 -1> to <4 x i32>",
        "bitcast <2 x i64> <i64 undef, i64 -1> to <4 x i32>",
        "shufflevector <4 x i32> splat (i32 -1), <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 5, i32 1>",
        "insertelement <4 x i32> splat (i32 -1), i32 undef, i32 1",
        "insertelement <4 x i32> undef, i32 -1, i32 1",
    ] {
        gives("<4 x i32>", "<4 x i32> %x", &format!("%m = {mask}; %r = and <4 x i32> %x, %m"), "%x");
    }
}

/// Inserts the scalars `%s0`, `%s1` and so on into a vector, which is `%r` if `last` is `r`.
fn build(element: &str, lanes: usize, last: &str) -> String {
    let name = |lane: usize| match lane {
        0 => "poison".into(),
        _ if lane == lanes => format!("%{last}"),
        _ => format!("%v{lane}"),
    };
    let insert = |lane| {
        let (from, to) = (name(lane), name(lane + 1));
        format!("{to} = insertelement <{lanes} x {element}> {from}, {element} %s{lane}, i32 {lane}")
    };
    Vec::from_iter((0..lanes).map(insert)).join("; ")
}

#[test]
fn a_vector_that_is_rebuilt_from_its_own_lanes_is_itself() {
    for (element, lanes) in
        [("i8", 16), ("i16", 8), ("i32", 3), ("i32", 4), ("i32", 8), ("float", 4), ("double", 2)]
    {
        let ty = format!("<{lanes} x {element}>");
        let extracts =
            String::from_iter((0..lanes).map(|at| format!("%s{at} = extractelement {ty} %x, i32 {at}; ")));
        gives(&ty, &format!("{ty} %x"), &(extracts + &build(element, lanes, "r")), "%x");
    }
    let put_back = |at| {
        format!("%s = extractelement <4 x i32> %x, i32 1; %r = insertelement <4 x i32> %x, i32 %s, i32 {at}")
    };
    gives("<4 x i32>", "<4 x i32> %x", &put_back(1), "%x");
    assert!(!code("<4 x i32>", "<4 x i32> %x", &put_back(2)).is_empty());
}

#[test]
fn a_lane_is_taken_from_the_scalar_that_built_it() {
    let (parameters, built) = ("i32 %s0, i32 %s1, i32 %s2, i32 %s3", build("i32", 4, "v"));
    gives("i32", parameters, &format!("{built}; %r = extractelement <4 x i32> %v, i32 2"), "%s2");
    let splat =
        |lane| format!("%r = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> splat (i32 {lane})");
    let simpler = format!("%v = insertelement <4 x i32> poison, i32 %s2, i32 0; {}", splat(0));
    same("<4 x i32>", parameters, &format!("{built}; {}", splat(2)), &simpler);
    gives("i32", parameters, &format!("{built}; %r = extractelement <4 x i32> %v, i32 4"), "0");
}

#[test]
fn a_piece_is_taken_from_before_it_was_joined() {
    let parameters = "<2 x i32> %a, <2 x i32> %b";
    let joined = "%j = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>";
    let (lane, half) = (
        "extractelement <4 x i32> %j, i32 2",
        "shufflevector <4 x i32> %j, <4 x i32> poison, <2 x i32> <i32 2, i32 3>",
    );
    same("i32", parameters, &format!("{joined}; %r = {lane}"), "%r = extractelement <2 x i32> %b, i32 0");
    gives("<2 x i32>", parameters, &format!("{joined}; %r = {half}"), "%b");
    let body = "%j = call <8 x i32> @llvm.vector.insert.v8i32.v4i32(<8 x i32> %a, <4 x i32> %b, i64 4); \
                %r = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %j, i64 4)";
    gives("<4 x i32>", "<8 x i32> %a, <4 x i32> %b", body, "%b");
}

#[test]
fn adding_or_subtracting_zero_never_overflows() {
    for (name, ty) in
        ["sadd", "uadd", "ssub", "usub"].into_iter().flat_map(|it| ["i8", "i32", "i128"].map(|ty| (it, ty)))
    {
        let call = format!("%p = call {{{ty}, i1}} @llvm.{name}.with.overflow.{ty}({ty} %x, {ty} 0)");
        gives("i1", &format!("{ty} %x"), &format!("{call}; %r = extractvalue {{{ty}, i1}} %p, 1"), "false");
    }
}

#[test]
fn the_exponent_of_a_constant_is_a_constant() {
    for (number, exponent) in [("24.0", "5"), ("0x7FF0000000000000", "0"), ("0x7FF8000000000000", "0")] {
        let call = format!("%p = call {{double, i32}} @llvm.frexp.f64.i32(double {number})");
        gives("i32", "", &format!("{call}; %r = extractvalue {{double, i32}} %p, 1"), exponent);
    }
}

#[test]
fn a_comparison_with_nan_is_decided() {
    for (predicate, result) in [("ult", "true"), ("oeq", "false")] {
        gives("i1", "double %x", &format!("%r = fcmp {predicate} double %x, 0x7FF8000000000000"), result);
    }
}

#[test]
fn a_cast_to_a_pointer_is_compared_at_the_width_of_pointers() {
    gives("i1", "", "%r = icmp eq ptr null, inttoptr (i128 18446744073709551616 to ptr)", "true");
    gives("i1", "", "%r = icmp ult ptr inttoptr (i8 -1 to ptr), inttoptr (i32 256 to ptr)", "true");
    gives("i1", "", "%r = icmp eq i64 ptrtoint (ptr @f to i64), ptrtoint (ptr @f to i64)", "true");
}

#[test]
fn extensions_collapse_through_an_odd_width() {
    same("i64", "i32 %x", "%z = zext i32 %x to i48; %r = sext i48 %z to i64", "%r = zext i32 %x to i64");
}

#[test]
fn the_range_of_a_load_makes_a_mask_needless() {
    let body = |end| format!("%v = load i32, ptr %p, !range !{{i32 0, i32 {end}}}; %r = and i32 %v, 15");
    same("i32", "ptr %p", &body(16), "%r = load i32, ptr %p");
    check("i32", "ptr %p", &body(17), &["andl $15"], &[]);
}

#[test]
fn steps_are_scaled_at_compile_time() {
    let ty = "<vscale x 4 x i32>";
    let body = format!("%s = call {ty} @llvm.stepvector.nxv4i32(); %r = shl {ty} %s, splat (i32 2)");
    assert_eq!(code(ty, "", &body).len(), 1);
}

#[test]
fn a_reduction_halves_its_vector_unless_the_order_matters() {
    let count = |flags: &str, mnemonic: &str| {
        let body =
            format!("%r = call {flags} float @llvm.vector.reduce.fadd.v8f32(float %s, <8 x float> %v)");
        code("float", "float %s, <8 x float> %v", &body)
            .iter()
            .filter(|line| line.starts_with(mnemonic))
            .count()
    };
    assert_eq!([count("reassoc nsz", "addps"), count("", "addps"), count("", "addss")], [3, 0, 8]);
}
