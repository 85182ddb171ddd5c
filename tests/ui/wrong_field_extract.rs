fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def position : Imm<i32> { accepts(c) = c >= 0 && c < 32; }
        def size : Imm<i32> { accepts(c) = c >= 1 && c <= 32; }
        def EXT : Inst {
            outs = (GPR:$d); ins = (GPR:$a, position:$p, size:$n); asm = "ext $d, $a, $p, $n";
            sem = (and (srl $a, $p), (srl -1, (sub 32, $n)));
            pattern = false;
        }
        pat field: (sra (and $x, (const $m)), position:$p) => (EXT $x, $p, #popcount(unsigned($m)))
            if is_low_mask(unsigned($m) >> $p) && trailing_zeros($m) == $p;
    };
}
