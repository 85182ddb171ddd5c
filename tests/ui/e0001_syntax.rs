fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat double: (add $x $x) => (SHL $x, 1);
        pat negate: (sub, 0, $x) => (SUB zero, $x);
        pat complement: (xor $x, -1) => (SUB -1, $x)
        pattern clear: (and $x, 0) => zero;
        def NOP : Inst { asm = "nop" sem = {}; }
        let top = 32 - 1;
        pat triple: (mul $x, 3) -> (ADD $x, (ADD $x, $x));
    };
}
