fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        combine negate_divisor: (sub<i32> 0, (sdiv $x, $y)) => (sdiv $x, (sub 0, $y));
    };
}
