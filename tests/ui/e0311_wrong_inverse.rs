fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        class Branch<op test, Inst opposite> : Inst {
            ins = (GPR:$a, Label:$to); asm = "b{test}z $a, $to"; sem = (brcond (test $a, 0), $to);
            inverse = opposite;
        }
        def BLTZ : Branch<slt, BGTZ>;
        def BGTZ : Branch<sgt, BLTZ>;
    };
}
