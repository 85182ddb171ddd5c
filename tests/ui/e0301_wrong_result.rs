fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat negate_sum: (sub 0, (add $a, $b)) => (SUB (SUB zero, $a), (SUB zero, $b));
    };
}
