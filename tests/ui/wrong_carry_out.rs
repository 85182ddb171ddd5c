fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        combine absorb_sum: (addcarry<i32> (add $x, $y), 0, $carry) => (addcarry $x, $y, $carry);
    };
}
