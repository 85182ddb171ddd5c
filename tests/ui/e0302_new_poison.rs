fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        combine double<T: int>: (shl<T> $x, 1) => (add[nsw] $x, $x);
    };
}
