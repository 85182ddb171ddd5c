fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat any_difference [priority(1)]: (sub $a, $b) => (SUB $a, $b);
        pat negation: (sub 0, $b) => (MUL $b, -1);
    };
}
