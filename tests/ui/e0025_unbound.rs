fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat double: (add $x, $x) => (SHL $y, 1);
        pat small: (add $x, (const $amount)) => (ADDI $x, $amount) if $amuont == 1;
    };
}
