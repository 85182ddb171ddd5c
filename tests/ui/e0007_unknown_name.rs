fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat double: (add $x, $x) => (Shl $x, 1);
        pat narrow: (and $x, sim16:$c) => (ANDI $x, $c);
        lower absolute: (abs $x) => (smaxx $x, (sub 0, $x));
        pat small: (const $c) => (ADDI zero, $c) if fits_sined($c, 16);
        pat negate: (sub 0, $x) => (SUB zero, x);
        def NOP : Instr { asm = "nop"; sem = {}; }
        disable rotate_lef;
    };
}
