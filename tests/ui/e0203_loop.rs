fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        lower left_by_right: (rotl<i32> $x, $n) => (rotr $x, (sub 0, $n));
        lower right_by_left: (rotr<i32> $x, $n) => (rotl $x, (sub 0, $n));
    };
}
