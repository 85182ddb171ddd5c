fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def quarter : Imm<i32> { accepts(c) = c == 4 || c == 8; encode(c) = c >> 2; decode(f) = f << 1; }
        def Skip : AsmInst { operands = (quarter:$c); asm = "skip $c"; encoding = "$c[1:0] 0x0000 0000000 0001011"; }
    };
}
