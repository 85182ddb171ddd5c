fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        combine compare_pieces<T: int>: (eq (shl<T> $x, (const $c)), (and $x, (const $mask))) => (eq (rotl $x, $c), $x)
            if is_power_of_two($c) && $c < width(T) && $mask == -(1 << $c);
    };
}
