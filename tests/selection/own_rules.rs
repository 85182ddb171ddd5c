//! What a user's own rules and intrinsics give, added to the toy target.

use std::fs;

use isel::{Options, Target};

const TICKET: &str = r#"
    def Ticket : Node { intrinsic = "llvm.toy.ticket"; outs = (i32:$d); ins = (i32:$a); sem = (unknown); FIELDS }
    def TICKET : Unary<"ticket", (Ticket $a)>;"#;

/// Those instructions of the module whose mnemonics are among `kept`, as mnemonics.
fn mnemonics(items: &str, ir: &str, kept: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("toy.isel");
    fs::write(&path, include_str!("../ui/toy.isel").to_owned() + items).unwrap();
    let target = Target::load(path).unwrap_or_else(|errors| panic!("{errors}"));
    let assembly = isel::compile(&ir.replace("; ", "\n"), &target, &Options::default()).unwrap();
    let words = assembly.lines().filter_map(|line| line.split_whitespace().next());
    words.filter(|word| kept.contains(word)).collect::<Vec<_>>().join(" ")
}

/// Two equal calls, a store, a third, and one whose result is unused.
fn four_calls(items: &str, attributes: &str) -> String {
    let ir = format!(
        "declare i32 @llvm.toy.ticket(i32) {attributes}
        define i32 @f(i32 %x, ptr %p) {{
          %a = call i32 @llvm.toy.ticket(i32 %x)
          %b = call i32 @llvm.toy.ticket(i32 %x)
          store i8 1, ptr %p
          %c = call i32 @llvm.toy.ticket(i32 %x)
          %unused = call i32 @llvm.toy.ticket(i32 %c)
          %d = add i32 %a, %b; %r = mul i32 %c, %d; ret i32 %r
        }}"
    );
    mnemonics(items, &ir, &["ticket", "sb"])
}

const AS_EFFECT: &str = "ticket ticket sb ticket ticket";
const AS_LOAD: &str = "ticket sb ticket";
const AS_FUNCTION: &str = "ticket sb";

#[test]
fn a_call_of_an_undescribed_intrinsic_is_an_effect_unless_the_ir_says_otherwise() {
    for (attributes, expected) in [
        ("", AS_EFFECT),
        ("memory(none)", AS_EFFECT),
        ("willreturn memory(read, inaccessiblemem: readwrite)", AS_EFFECT),
        ("willreturn memory(argmem: read)", AS_LOAD),
        ("willreturn readonly", AS_LOAD),
        ("willreturn memory(none)", AS_FUNCTION),
        ("willreturn readnone", AS_FUNCTION),
    ] {
        assert_eq!(four_calls(&TICKET.replace("FIELDS", ""), attributes), expected, "{attributes}");
    }
}

#[test]
fn the_description_overrules_the_ir() {
    assert_eq!(four_calls(&TICKET.replace("FIELDS", "effect = false;"), ""), AS_FUNCTION);
    assert_eq!(four_calls(&TICKET.replace("FIELDS", "effect = true;"), "willreturn readnone"), AS_EFFECT);
}

#[test]
fn a_meaning_shows_how_its_node_is_ordered() {
    for (sem, expected) in [
        ("(mul $a, $a)", AS_FUNCTION),
        ("(add (load<i32> $a), 1)", AS_LOAD),
        ("{ let $old = (load<i32> $a); (store (add $old, 1), $a); yield $old; }", AS_EFFECT),
    ] {
        let items = TICKET.replace("FIELDS", "").replace("(unknown)", sem);
        assert_eq!(four_calls(&items, ""), expected, "{sem}");
    }
}

#[test]
fn what_a_rule_makes_of_an_intrinsic_keeps_its_order() {
    let node = r#"def Ticket : Node { intrinsic = "llvm.toy.ticket"; outs = (i32:$d); ins = (i32:$a); sem = (unknown); }"#;
    let by_pattern = r#"
        def TICKET : Unary<"ticket", (unknown)>;
        pat take [trusted("it takes one")]: (Ticket $a) => (MOV (TICKET $a));"#;
    let by_lowering = r#"
        def Take : Node { outs = (i32:$d); ins = (i32:$a); sem = (unknown); }
        def TICKET : Unary<"ticket", (Take $a)>;
        lower take [trusted("it takes one")]: (Ticket $a) => (xor (Take $a), 5);"#;
    for rules in [by_pattern, by_lowering] {
        assert_eq!(four_calls(&format!("{node}{rules}"), ""), AS_EFFECT, "{rules}");
        assert_eq!(four_calls(&format!("{node}{rules}"), "willreturn readonly"), AS_LOAD, "{rules}");
    }
}

#[test]
fn an_undescribed_instruction_stays_when_its_node_has_no_result() {
    let items = r#"
        def Skip : Node { intrinsic = "llvm.toy.skip"; ins = (i32:$a); sem = {}; }
        def TICKET : Unary<"ticket", (unknown)>;
        pat skip [trusted("it drops one")]: (Skip $a) => { let $unused = (TICKET $a); };"#;
    let ir = "declare void @llvm.toy.skip(i32)
        define void @f(i32 %x) { call void @llvm.toy.skip(i32 %x); call void @llvm.toy.skip(i32 %x); ret void }";
    assert_eq!(mnemonics(items, ir, &["ticket"]), "ticket ticket");
}

#[test]
fn a_narrow_argument_of_an_intrinsic_is_extended() {
    for (attribute, expected) in [("", "andi ticket"), ("zeroext", "andi ticket"), ("signext", "sra ticket")]
    {
        let ir = format!(
            "declare i32 @llvm.toy.ticket(i8 {attribute})
            define i32 @f(i8 %x) {{ %r = call i32 @llvm.toy.ticket(i8 %x); ret i32 %r }}"
        );
        assert_eq!(mnemonics(&TICKET.replace("FIELDS", ""), &ir, &["andi", "sra", "ticket"]), expected);
    }
}

#[test]
fn the_epilogue_comes_before_a_return_or_a_tail_call_that_is_not_last() {
    let rules = r#"
        def TAILR : Inst { ins = (GPR:$to); asm = "tail $to"; sem = (tail_call $to); pattern = false; }
        pat stop_after_tail_call: (tail_call $to) => { (TAILR $to); (TRAP); };
        pat stop_after_return [priority(1)]: (return) => { (RET); (TRAP); } if pic;"#;
    for (end, expected) in [("", "call lw ret trap"), ("tail call void @g(); ", "call lw tail trap")] {
        let ir = format!("declare void @g(); define void @f() {{ call void @g(); {end}ret void }}");
        assert_eq!(mnemonics(rules, &ir, &["call", "lw", "ret", "tail", "trap"]), expected);
    }
}
