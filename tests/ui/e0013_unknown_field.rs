fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def NOP : Inst { asm = "nop"; sem = {}; costs = 1; }
        def Carry : State { fields = (i1:$set); }
        def GETC : Inst { outs = (GPR:$d); ins = (Carry:$c); asm = "getc $d"; sem = (zext $c.bit); }
    };
}
