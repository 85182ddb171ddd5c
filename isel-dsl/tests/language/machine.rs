//! Registers, frames and conventions that would give wrong code are refused.

use isel_dsl::{Code, Input, Prelude};

use super::{drawn, refused, toy, toy_folder};

/// The messages for the toy target with one piece of its text replaced, and `items` added.
#[track_caller]
fn changed(old: &str, new: &str, items: &str) -> String {
    let text = std::fs::read_to_string(toy_folder().join("toy.isel")).unwrap();
    assert!(text.contains(old));
    let input = Input::text("test.isel", 1, text.replace(old, new) + items, toy_folder());
    drawn(&isel_dsl::program(&input, Prelude::Trust).map(drop).expect_err("it should be refused"))
}

#[track_caller]
fn assert_says(text: String, words: &str) {
    assert!(text.contains(words), "{text}");
}

const LOW: &str = "def Low : RegClass { subset_of = GPR; order = [r0..r3]; constants = []; }";

#[test]
fn a_subset_takes_the_rest_from_its_class_and_holds_no_type() {
    let description = toy(&format!("{LOW} def A : RegClass {{ subset_of = GPR; }}")).description;
    let class = |name| description.classes.iter().find(|class| class.name == name).unwrap();
    assert_eq!(["GPR", "Low", "A"].map(|name| class(name).is_partial), [false, true, false]);
    assert_eq!(["GPR", "Low", "A"].map(|name| class(name).constants.len()), [1, 0, 1]);
    assert_eq!(class("Low").spill, class("GPR").spill);
    assert_eq!(description[description.class_of(description.pointer).unwrap()].name, "GPR");
}

#[test]
fn a_subset_adds_nothing_to_its_class() {
    let subset = |fields, code| refused(&format!("{LOW} def S : RegClass {{ {fields} }}"), &[code]);
    assert_says(subset("subset_of = GPR; order = [sp];", Code::Banks), "`sp` isn't in the `order` of `GPR`");
    assert_says(subset("subset_of = GPR; copy = MOV;", Code::InvalidField), "takes its `copy` from `GPR`");
    assert_says(subset("subset_of = Low;", Code::InvalidField), "a subset itself");
    assert_says(subset("subset_of = GPR; constants = [r0];", Code::InvalidField), "`r0` has no `constant`");
}

#[test]
fn a_rule_names_only_the_constant_registers_of_the_class() {
    let negate = "def N : Binary<\"n\", sub> { ins = (Low:$a, GPR:$b); pattern = false; }";
    let text = refused(&format!("{LOW} {negate} pat p: (sub 0, $x) => (N zero, $x);"), &[Code::OperandKind]);
    assert_says(text, "`N` can't name `zero` as `$a`");
}

#[test]
fn a_spill_takes_any_register() {
    let items = format!("{LOW} def SL : Store<\"sl\", (store $a, $at)> {{ ins = (Low:$a, Addr:$at); }}");
    assert_says(changed("spill = SW", "spill = SL", &items), "`SL` can't serve as `spill`");
}

#[test]
fn a_form_for_the_stack_holds_zero() {
    let items = "def odd : Imm<i32> { accepts(c) = c % 2 == 1; }
        def Odd : Form<Addr> { parts = (GPR:$r, odd:$c); asm = \"$c($r)\"; sem = (add $r, $c); }";
    assert_says(changed("form = Offset", "form = [Offset, Odd]", items), "must accept 0");
}

#[test]
fn the_frame_and_the_convention_agree() {
    let frame = |field: &str| changed("form = Offset", &format!("{field}; form = Offset"), "");
    assert_says(frame("return_address_offset = 4"), "needs a `home_area` of at least 8 bytes");
    assert_says(frame("return_address_offset = 4; frame_record = true"), "can't go with");
    assert_says(changed("saved = [r5..r7]", "saved = [r5, r6]", ""), "`saved` lacks `r7`");
    let tail = "def T : Inst { ins = (GPR:$to in r5); asm = \"j $to\"; sem = (tail_call $to); }";
    assert_says(refused(tail, &[Code::InvalidField]), "can't take an operand in `r5`");
}

#[test]
fn no_result_is_in_a_saved_register() {
    assert_says(changed("saved = [r5..r7]", "saved = [r1, r5..r7]", ""), "`r1`, which holds a result");
    let pair = "def pair : Register { asm = \"p\"; parts = [r3, r4]; }";
    assert_says(changed("saved = [r5..r7]", "saved = [pair, r5..r7]", pair), "overlaps `r3`");
}

#[test]
fn an_intrinsic_is_one_that_a_call_can_become() {
    let node = |name: &str, intrinsic: &str| {
        format!("def {name} : Node {{ intrinsic = \"{intrinsic}\"; outs = (i32:$d); sem = (unknown); }}")
    };
    assert_says(refused(&node("A", "ticket"), &[Code::InvalidField]), "starts with `llvm.`");
    let twice = node("A", "llvm.toy.a") + &node("B", "llvm.toy.a");
    assert_says(refused(&twice, &[Code::InvalidField]), "this takes them all");
}

#[test]
fn a_node_may_not_deny_an_effect_that_it_has() {
    let text = "def Clear : Node { ins = (i32:$p); outs = (i32:$d); effect = false; sem = { (store $p, $p); yield $p; }; }";
    assert_says(refused(text, &[Code::InvalidField]), "its `sem` has one");
}

#[test]
fn only_float_registers_are_packed() {
    let text = "def A : Cursor { registers = [r0]; } def P : Place { cursor = A; packs = true; }";
    assert_says(refused(text, &[Code::InvalidField]), "64-bit registers that hold `f32` and `f64`");
}

#[test]
fn no_register_lies_inside_itself_or_inside_two_that_are_allocated() {
    let ring =
        "def a : Register { asm = \"a\"; parts = [b]; } def b : Register { asm = \"b\"; parts = [a]; }";
    assert_says(refused(ring, &[Code::InvalidField]), "lies inside itself");
    assert_says(
        changed("order = [r0", "order = [pair, r0", "def pair : Register { asm = \"p\"; parts = [r0, r1]; }"),
        "overlap",
    );
}

#[test]
fn an_instruction_for_an_intrinsic_takes_only_registers() {
    let text = "def I : Inst { implements = \"llvm.x\"; ins = (Addr:$at); asm = \"i $at\"; sem = {}; pattern = false; }";
    assert_says(refused(text, &[Code::InvalidField]), "has only registers as operands");
}
