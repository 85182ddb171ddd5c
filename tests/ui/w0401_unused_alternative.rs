#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def Wait : AsmInst {
            operands = (uimm5:$c);
            asm = "wait $c";
            encoding = ["$c[11:0] 00000 000 00000 0001011", "$c[4:0] 000000000 01"];
        }
    };
}
