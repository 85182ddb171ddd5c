fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def Double : AsmInst { operands = (GPR:$d); asm = "double $d"; encoding = Encoding { lines = "add $d, $d"; }; }
    };
}
