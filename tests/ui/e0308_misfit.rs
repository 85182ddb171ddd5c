fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat subtract_constant: (sub $x, simm16:$c) => (ADDI $x, #(-$c));
    };
}
