fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def NEG : Unary<"neg", (sub 0, $a)> { outs = (GPR:$d = $x); }
        def NOT : Unary<"not", (xor $a, -1)> { outs = (simm16:$d); }
        def ABS : Unary<"abs", (abs $a)> { ins = (GPR:$a in sp); }
    };
}
