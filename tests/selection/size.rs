//! What `optsize` and `minsize` change.

use isel::{Options, Target};

use crate::{check, function};

fn with(attribute: &str, ir: &str) -> String {
    ir.replace(") {", &format!(") {attribute} {{"))
}

#[test]
fn a_division_by_a_constant_stays() {
    let [signed, unsigned] =
        ["sdiv", "udiv"].map(|op| function("i32", "i32 %x", &format!("%r = {op} i32 %x, 10")));
    check("x86", &signed, &[], &["idivl"]);
    check("x86", &with("optsize", &signed), &["idivl"], &[]);
    check("x86", &with("optsize", &unsigned), &[], &["divl"]);
    check("x86", &with("minsize", &unsigned), &["divl"], &[]);
}

#[test]
fn a_call_replaces_a_long_expansion() {
    let copy = "call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr align 4 %q, i32 24, i1 false)";
    for (ir, routine) in [
        (function("i32", "i32 %x", "%r = call i32 @llvm.ctpop.i32(i32 %x)"), "* __popcountsi2"),
        (function("i64", "i64 %x, i64 %n", "%r = shl i64 %x, %n"), "* __ashldi3"),
        (function("void", "ptr %p, ptr %q", copy), "* memcpy"),
    ] {
        check("mips", &ir, &[], &[routine]);
        check("mips", &with("optsize", &ir), &[routine], &[]);
    }
}

#[test]
fn the_shortest_rule_wins_over_the_cheapest_and_the_largest() {
    let items = r#"
        def Fast : Unary<"fast", (ctpop $a)> { size = 8; }
        def Short : Unary<"short", (ctpop $a)> { cost = 9; }
        def Scale : Unary<"scale", (mul $a, 5)> { size = 12; }
        def Triple : Unary<"triple", (mul $a, 3)> { size = 8; }"#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("toy.isel");
    std::fs::write(&path, include_str!("../ui/toy.isel").to_owned() + items).unwrap();
    let target = Target::load(path).unwrap_or_else(|errors| panic!("{errors}"));
    for (body, usual, small) in [
        ("%r = call i32 @llvm.ctpop.i32(i32 %x)", "fast", "short"),
        ("%r = mul i32 %x, 5", "scale", "mul"),
        ("%r = mul i32 %x, 3", "triple", "triple"),
    ] {
        for (attribute, wanted) in [("", usual), ("optsize", small)] {
            let ir = with(attribute, &function("i32", "i32 %x", body));
            let assembly = isel::compile(&ir, &target, &Options::default()).unwrap();
            assert!(assembly.contains(&format!("\t{wanted} ")), "{assembly}");
        }
    }
}

#[test]
fn what_a_linker_or_a_feature_demands_is_never_shortened() {
    let private =
        format!("@x = private global i32 0\n{}", function("ptr", "", "%r = getelementptr i8, ptr @x, i32 0"));
    check("mips", &with("minsize", &private), &["* %got(", "* %lo("], &[]);
    let hardened = r#"minsize "target-features"="+harden-sls-ret""#;
    check("x86", &with(hardened, &function("void", "", "")), &["ret", "int3"], &[]);
}
