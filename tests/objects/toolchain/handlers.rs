//! Interrupt handlers, their vectors and naked functions, on the template.

use super::{CC, RUN};
use crate::Scratch;

/// Does what a core does when it takes an interrupt in vectored mode.
const RAISE: &str = r#"
    def Raise : AsmInst {
      operands = (uimm5:$cause);
      asm = "raise $cause";
      encoding = "0x00000 $cause[4:0] 0001011";
      does = { (set mepc, $next); (jump (add (and mtvec, -4), (shl $cause, 2))); };
    }"#;

#[test]
fn a_handler_is_found_through_its_vector_and_keeps_every_register() {
    let scratch = Scratch::with_template();
    scratch.extend(RAISE);
    scratch.write("prog.c", include_str!("handlers.c"));
    for level in ["-O0", "-Os"] {
        scratch.prints(&format!("{CC} {level} prog.c -o prog.elf"));
        assert_eq!(scratch.status(&format!("{RUN} --steps 100000 prog.elf")), 92, "{level}");
    }
}

#[test]
fn a_handler_for_another_mode_is_refused() {
    let scratch = Scratch::with_template();
    scratch.write("prog.c", r#"__attribute__((interrupt("supervisor"))) void handler(void) {}"#);
    let finished = scratch.shell(&format!("{CC} -S prog.c")).finish().unwrap();
    assert!(finished.status == 1 && finished.stderr.contains("interrupt"), "{}", finished.stderr);
}
