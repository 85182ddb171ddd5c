fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat low: (and $x, 0xffffffffff) => $x;
    };
}
