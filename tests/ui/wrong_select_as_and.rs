fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        combine select_as_and: (select<i32> $c, $x, 0) => (and $c, $x) if known_zero($c, ~1) && known_zero($x, ~1);
    };
}
