fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def MSUB : Inst {
            outs = (GPR:$d); ins = (GPR:$acc, GPR:$a, GPR:$b); asm = "msub $d, $acc, $a, $b";
            sem = (sub $acc, (mul $a, $b));
            pattern = false;
        }
        pat multiply_subtract: (sub (mul $a, $b), $acc) => (MSUB $acc, $a, $b);
    };
}
