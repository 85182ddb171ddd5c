fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        lower short_shift: (shl_parts<i32> $low, $high, $n)
            => { yield (shl $low, $n), (or (shl $high, $n), (srl (srl $low, 1), (xor $n, -1))); }
            if known_zero($n, ~31);
    };
}
