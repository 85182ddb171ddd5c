//! The facts that are read from an instruction's template.

use dag_core::description::{Inst, StatementKind};

use crate::{inst, toy};

fn with_asm(asm: &str) -> Inst {
    let fields = "outs = (GPR:$d = $a); ins = (GPR:$a); sem = $a;";
    inst(&toy(&format!("def X : Inst {{ {fields} asm = {asm}; }}")), "X").clone()
}

#[test]
fn lines_are_instructions_directives_and_labels() {
    use StatementKind::{Directive, Empty, Instruction};
    let inst = with_asm(r#"["1: ld $d, fs:0", " .word 7", "12:", "2: .byte 1", "$a"]"#);
    let found: Vec<_> = inst.statements.iter().map(|statement| (statement.label, statement.kind)).collect();
    let expected = [
        (Some(1), Instruction),
        (None, Directive),
        (Some(12), Empty),
        (Some(2), Directive),
        (None, Instruction),
    ];
    assert_eq!(found, expected);
    assert_eq!((inst.cost, inst.size), (5, 20));
}

#[test]
fn one_line_that_emits_something_is_a_single_instruction() {
    assert!(with_asm(r#""mov $d""#).is_single_instruction());
    assert!(with_asm(r#"".insn $d""#).is_single_instruction());
    assert!(!with_asm(r#"["mov $d", "nop"]"#).is_single_instruction());
    assert!(!with_asm("[]").is_single_instruction());
}

#[test]
fn the_last_mention_of_a_result_says_how_much_of_it_is_written() {
    assert_eq!(with_asm(r#""ext ${a:8}, $d""#).whole_register_writes, 1);
    assert_eq!(with_asm(r#""mov ${a:32}""#).whole_register_writes, 1);
    assert_eq!(with_asm(r#"["clear $d", "set ${d:8}"]"#).whole_register_writes, 0);
    assert_eq!(with_asm("[]").whole_register_writes, 0);
}
