fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        lower both: (sdivrem $a, $b) => (sdiv $a, $b);
        def PUT : Inst { outs = (GPR:$d); ins = (Addr:$at); asm = "put $d, $at"; sem = (store i32:0, $at); }
    };
}
