fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat large_constant [priority(1)]: (const $c) => (ADDI #($c - 1), 1) if !fits_signed($c, 16);
    };
}
