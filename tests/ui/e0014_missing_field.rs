fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def NOP : Inst { asm = "nop"; }
    };
}
