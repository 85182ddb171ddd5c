fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat store_negation: (store (sub 0, $x), Addr:$at) => (SW (XOR $x, -1), $at);
    };
}
