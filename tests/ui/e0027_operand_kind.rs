fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat add: (add $x, $c) => (ADDI $x, $c);
        pat load: (load $p) => (LW $p);
        pat halve: (udiv $x, $d) => (SRL $x, 1) if $d == 2;
    };
}
