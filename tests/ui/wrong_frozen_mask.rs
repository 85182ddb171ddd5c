fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat needless_mask: (and (freeze $x), 0xff) => (view<i32> $x) if known_zero($x, ~0xff);
    };
}
