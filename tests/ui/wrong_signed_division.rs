fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        combine divide_by_power<T: int>: (sdiv<T> $x, (const $c))
            => (sra (add $x, (srl (sra $x, #(width(T) - 1)), #(width(T) - trailing_zeros($c)))), #trailing_zeros($c))
            if popcount(unsigned($c)) == 1 && trailing_zeros($c) > 0;
    };
}
