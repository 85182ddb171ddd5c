fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        /// Works on 16 bytes, of which the register keeps the first four.
        def VAND : Inst {
            outs = (GPR:$d); ins = (GPR:$a, Addr:$at); asm = "vand $d, $a, $at";
            sem = (and $a, (trunc (load<i128> $at)));
        }
        pat copy_sign: (or (and (load Addr:$at), 0x7fffffff), (and $y, -0x80000000))
            => (OR (VAND 0x7fffffff, $at), (AND $y, -0x80000000));
    };
}
