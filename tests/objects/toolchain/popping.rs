//! A convention whose callee pops the arguments.

use super::{CC, RUN};
use crate::Scratch;

const POPPING: &str = r#"
    def Popping : Convention {
      names = ["x86_stdcallcc"];
      results = [Place { cursor = Results; }];
      saved = [x8, x9, x18..x27];
      callee_pops = true;
    }"#;

#[test]
fn the_callee_pops_and_the_caller_makes_room_again() {
    let scratch = Scratch::with_template();
    scratch.extend(POPPING);
    scratch.write("prog.ll", include_str!("popping.ll"));
    for level in ["-O0", "-O2"] {
        scratch.prints(&format!("isel compile -t tiny.isel {level} -filetype=obj prog.ll -o prog.o"));
        assert_eq!(scratch.status(&format!("{CC} prog.o -o prog.elf && {RUN} prog.elf")), 73, "{level}");
    }
    let text = scratch.prints("isel compile -t tiny.isel prog.ll -o -");
    let sum = Vec::from_iter(
        text[..text.find("same_size").unwrap()].lines().map(str::trim).filter(|it| !it.starts_with('.')),
    );
    assert!(sum.windows(2).any(|pair| pair == ["addi x2, x2, 12", "ret"]), "{text}");
}

#[test]
fn a_pushed_return_address_needs_a_return_that_pops() {
    let scratch = Scratch::with("tiny.isel", include_str!("../../../examples/msp430.isel"));
    scratch.extend(&POPPING.replace("x8, x9, x18..x27", "r4..r10"));
    scratch.refuses("isel check tiny.isel", &["`callee_pops` needs the frame's `popping_return`"]);

    scratch.edit("pop = POP;", "pop = POP; popping_return = ReturnAndPop;");
    scratch.extend(
        r#"def ReturnAndPop : StackInst {
          ins = (imm16:$n);
          asm = ["mov @sp, $n(sp)", "add #$n, sp", "ret"];
          sem = (return);
        }"#,
    );
    scratch.write("prog.ll", include_str!("popping.ll"));
    assert_eq!(scratch.status(&format!("{CC} -O2 prog.ll -o prog.elf && {RUN} prog.elf")), 73);
}
