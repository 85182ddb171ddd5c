use dag_core::description::Piece;
use dag_core::expr::Expr;
use isel_dsl::Code;

use crate::{inst, instances, refused, toy};

#[track_caller]
fn computes(expression: &str, expected: i128) {
    let program = toy(&format!(
        "fn factorial(n) = n == 0 ? 1 : n * factorial(n - 1); let T = v4i32; let text = \"a\";
         def K : Register {{ asm = \"k\"; constant = #({expression}); }}"
    ));
    assert_eq!(program.description.registers.last().unwrap().constant, Some(expected), "{expression}");
}

#[test]
fn operators_bind_as_in_rust() {
    computes("1 + 2 * 3 << 1", 14);
    computes("6 & 3 == 2", 1);
    computes("1 | 6 ^ 3 & 2", 5);
    computes("10 - 3 - 2", 5);
    computes("-7 / 2", -4);
    computes("!0 + ~0", 0);
    computes("0 ? 1 : 0 ? 2 : 3", 3);
    computes("1 ? 0 ? 4 : 5 : 6", 5);
    computes("(2 && 4) + (0 || 8)", 2);
    computes("0 && 1 / 0", 0);
}

#[test]
fn expressions_bind_names_and_call_functions() {
    computes("let a = 2; let b = a * a; (let a = 1; a + b) + a", 7);
    computes("factorial(5)", 120);
    computes("all(i in 1..3, any(j in 0..i, j * 2 >= i))", 1);
    computes("width(T) + lanes(T) + width(ptr)", 68);
    computes("(T == v4i32) + (text != \"b\") + (T == ptr)", 2);
    computes("0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff + 0b11", 2);
}

#[test]
fn order_does_not_matter() {
    let program = toy(r#"
        defm ROT : Rotations;
        let price = #(base + 1);
        if base == 2 {
            multiclass Rotations {
                foreach [side, turn] in [["L", rotl], ["R", rotr]] { def {NAME}{side} : Costly<turn>; }
            }
        }
        class Costly<op operation, int extra = price> : Binary<"{operation}", operation> { cost = extra; }
        let base = 2;"#);
    assert_eq!((inst(&program, "ROTL").cost, inst(&program, "ROTR").cost), (3, 3));
}

#[test]
fn later_classes_and_the_body_override_fields_but_guards_add_up() {
    let program = toy(r#"
        def fast : Feature { name = "fast"; }
        class Slow { cost = 9; size = 8; if pic; }
        class Slower { cost = 20; }
        def ROL : Binary<"rol", rotl>, Slow, Slower { size = 2; if fast; }"#);
    let rol = inst(&program, "ROL");
    assert_eq!((rol.cost, rol.size), (20, 2));
    assert!(
        matches!(&rol.guard, Some(Expr::If(parts)) if matches!(parts[..2], [Expr::Pic, Expr::Feature(_)]))
    );
}

#[test]
fn ranges_and_lists_are_spliced() {
    let program = toy("let low = [r1..r0]; def Mixed : Cursor { registers = [r7, ...low, r4..r5,]; }");
    let description = &program.description;
    let names = description.cursors[1].registers.iter().map(|&id| &*description[id].name);
    assert_eq!(names.collect::<Vec<_>>(), ["r7", "r1", "r0", "r4", "r5"]);
}

#[test]
fn interpolation_leaves_the_braces_of_a_template() {
    let program = toy(r#"
        let n = 16;
        def X : Unary<"", $a> { asm = "x{n} {{${d:{n}}}}, $${n}, ${#(n / 2)}${a}b"; }"#);
    let text = |text: &str| Piece::Text(text.to_owned());
    let expected =
        [text("x16 {"), Piece::Param(0, Some(16)), text("}, $16, 8"), Piece::Param(1, None), text("b")];
    assert_eq!(inst(&program, "X").asm.lines, [expected]);
}

#[test]
fn a_multiclass_may_recurse_while_a_condition_ends_it() {
    let program = toy(r#"
        multiclass Count<int n> { if n > 0 { def NAME : Unary<"x", $a>; defm {NAME}x : Count<#(n - 1)>; } }
        defm X : Count<3>;"#);
    inst(&program, "Xxx");
    let text = refused("multiclass Loop { defm a : Loop; defm b : Loop; } defm x : Loop;", &[Code::Cycle]);
    assert!(text.contains("Loop -> Loop"), "{text}");
}

#[test]
fn the_prelude_keeps_its_own_names() {
    let program = toy("fn top(a, b) = a + b; fragment abs($x) = $x; disable count_ones;");
    assert_eq!(instances(&program, "absolute").len(), 1);
    assert!(instances(&program, "count_ones").is_empty());
    refused("let last = #top(32);", &[Code::UnknownName]);
}

#[test]
fn a_derived_target_replaces_its_base() {
    let description = toy("/// Big\n/// More\ntarget toyeb : toy { endian = big; }").description;
    assert_eq!((&*description.name, &*description.summary, description.big_endian), ("toyeb", "Big", true));
    assert_eq!(description.triples, ["toy-*"]);
    refused("target other { endian = big; pointer = i32; }", &[Code::Duplicate]);
}

#[test]
fn one_mistake_gives_one_error_and_hides_no_other() {
    refused(
        r#"def BAD : Unary<"bad", (abs $b)>;
           pat uses_bad: (abs $x) => (BAD $x);
           foreach n in 0..9 { pat each{n}: (add $x, n) => (ADDI $y, n); }
           foreach n in 5 { def LOST : Unary<"lost", $a>; }
           pat uses_lost: (ctpop $x) => (LOST $x);"#,
        &[Code::Unbound, Code::Unbound, Code::WrongKind],
    );
}
