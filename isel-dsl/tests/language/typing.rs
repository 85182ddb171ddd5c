use dag_core::description::Control;
use dag_core::expr::Expr;
use dag_core::rule::Term;
use dag_core::ty::Ty;
use isel_dsl::{Code, Input, Prelude};

use crate::{drawn, inst, instances, refused, toy};

const WIDE: &str = r#"
    def Wide : RegClass { types = [i64, f64]; order = [r0..r7]; copy = MOVW; spill = STW; reload = LDW; }
    def MOVW : Inst { outs = (Wide:$d); ins = (Wide:$a); asm = "movw $d, $a"; sem = $a; }
    def LDW : Inst { outs = (Wide:$d); ins = (Addr:$at); asm = "ldw $d, $at"; sem = (load<f64> $at); }
    def STW : Inst { ins = (Wide:$a, Addr:$at); asm = "stw $a, $at"; sem = (store<f64> $a, $at); }
"#;

const FLAGS: &str = r#"
    def Flags : State { fields = (i1:$carry, i1:$zero); }
    def ADDS : Binary<"adds", add> {
        outs = (GPR:$d, Flags:$flags);
        sem = { let $sum = (add $a, $b); yield $sum, (Flags carry = (ult $sum, $a)); };
    }
    def GETC : Inst { outs = (GPR:$d); ins = (Flags:$flags); asm = "getc $d"; sem = (zext $flags.carry); }
"#;

#[test]
fn the_prelude_is_well_typed_for_every_shipped_target() {
    let files =
        std::fs::read_dir(testkit::root().join("targets")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.is_file()).collect();
    assert!(files.len() >= 2);
    for path in files {
        let program = isel_dsl::program(&Input::file(path), Prelude::Check);
        let program = program.unwrap_or_else(|loaded| panic!("{}", drawn(&loaded)));
        assert!(program.probes.iter().any(|probe| probe.from_prelude));
    }
}

#[test]
fn a_generic_rule_stands_for_each_type_that_fits() {
    let program = toy(&format!(
        "{WIDE} lower widen<T: int, U: int>: (sext<T> U:$x) => (anyext $x);
         combine twice<T: int>: (add<T> $x, $x) => (shl $x, 1);
         combine large<T: [i16, i32, i64]>: (and<T> $x, 0x1_0000_0000) => $x;"
    ));
    let types = |name| instances(&program, name).iter().map(|rule| rule.instance.clone()).collect::<Vec<_>>();
    assert_eq!(types("widen"), [[Ty::I64, Ty::I32]]);
    assert_eq!(types("twice"), [[Ty::I32], [Ty::I64]]);
    assert_eq!(types("large"), [[Ty::I64]]);
    assert_eq!(
        program.probes.iter().map(|probe| probe.instance[0].bits()).collect::<Vec<_>>(),
        [1, 5, 8, 12]
    );
    refused("lower none<T: float>: (fneg<T> $x) => $x;", &[Code::NoRegisters]);
    refused("lower never<T: int>: (abs<T> $x) => (fabs $x);", &[Code::TypeMismatch]);
}

#[test]
fn an_open_type_becomes_the_only_one_that_fits() {
    let program = toy(&format!("{WIDE} lower round: (fptosi (sitofp (zext $x))) => i64:(zext $x);"));
    assert_eq!(instances(&program, "round")[0].vars[0].ty, Ty::I32);
    refused(&format!("{WIDE} lower either: (abs $x) => $x;"), &[Code::AmbiguousType]);
}

#[test]
fn a_register_takes_its_type_from_the_meaning() {
    let program = toy(WIDE);
    assert_eq!(inst(&program, "LDW").outs[0].ty, Ty::F64);
    assert_eq!(inst(&program, "MOVW").ins[0].ty, Ty::I64);
}

#[test]
fn float_literals_become_bits() {
    let program = toy(&format!("{WIDE} lower half: (fabs $x) => (fmul -0.5, 1.0e-1);"));
    let bits = |value: f64| Term::Const(Ty::F64, Expr::Int(value.to_bits().into()));
    assert_eq!(instances(&program, "half")[0].result.results[0].operands(), [bits(-0.5), bits(0.1)]);
    refused(&format!("{WIDE} lower one: (fabs<f64> $x) => 1;"), &[Code::TypeMismatch]);
}

#[test]
fn a_term_stands_for_its_state_where_one_is_expected() {
    let program = toy(&format!("{FLAGS} pat carry: (uadd_overflows $a, $b) => (GETC (ADDS $a, $b));"));
    let [Term::Node(sum)] = instances(&program, "carry")[0].result.results[0].operands() else { panic!() };
    assert_eq!(sum.taken, 1);
    assert_eq!(inst(&program, "ADDS").writes_states, 1);
}

#[test]
fn a_meaning_is_a_pattern_only_where_a_graph_could_hold_it() {
    let program = toy(&format!(
        r#"{FLAGS}
        def DIVMOD : Binary<"divmod", sdivrem> {{ outs = (GPR:$d, GPR:$r in r1); }}
        def INC : Store<"inc", {{ let $old = (load $at); (store (add $old, $a), $at); }}>;
        def SQUARE : Unary<"square", {{ let $b = (abs $a); yield (mul $b, $b); }}>;
        def BYTE : Unary<"byte", (zext (trunc<i8> $a))>;
        def LOW : Binary<"low", smul_lohi>;
        def FIRST : Binary<"first", add> {{ sem = (abs $a); }}"#
    ));
    for name in ["ADDS", "DIVMOD", "INC", "LI", "LA", "Offset", "RET"] {
        assert_eq!(instances(&program, name).len(), 1, "{name}");
    }
    for name in ["GETC", "SQUARE", "BYTE", "LOW", "FIRST", "MOV", "LEA"] {
        assert!(instances(&program, name).is_empty(), "{name}");
    }
    refused(r#"def COPY : Unary<"copy", $a> { pattern = true; }"#, &[Code::InvalidField]);
}

#[test]
fn the_meaning_shows_what_an_instruction_does() {
    let program = toy("");
    let facts = |name| {
        let inst = inst(&program, name);
        (inst.reads_memory, inst.has_effect, inst.control)
    };
    assert_eq!(facts("ADD"), (false, false, Control::Continues));
    assert_eq!(facts("LW"), (true, false, Control::Continues));
    assert_eq!(facts("SW"), (false, true, Control::Continues));
    assert_eq!(facts("BNZ"), (false, true, Control::Branch));
}

#[test]
fn a_rule_needs_the_features_of_what_it_makes() {
    let program = toy(r#"
        def fast : Feature { name = "fast"; }
        def ROL : Binary<"rol", rotl> { if fast; }
        pat twice: (bswap $x) => (ROL (ROL $x, 8), 8);"#);
    assert!(matches!(instances(&program, "twice")[0].guard, Some(Expr::Feature(_))));
}

#[test]
fn the_names_in_a_fragment_do_not_capture_its_operands() {
    let program = toy("
        fragment less_one($v) = { let $x = 1; yield (sub $v, $x); };
        lower capture: (abs $x) => (less_one $x);");
    let rule = instances(&program, "capture")[0];
    let [first, second] = rule.result.results[0].operands() else { panic!() };
    assert_eq!(first, &rule.pattern.operands()[0]);
    assert_ne!(first, second);
}

#[test]
fn nodes_can_not_mean_each_other() {
    let text = refused(
        "def A : Node { outs = (i32:$d); ins = (i32:$x); sem = (B $x); }
         def B : Node { outs = (i32:$d); ins = (i32:$x); sem = (A $x); }",
        &[Code::Cycle],
    );
    assert!(text.contains("A -> B -> A"), "{text}");
}
