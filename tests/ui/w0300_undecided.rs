#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        lower count: (ctpop<i32> $x) => (runtime<i32> "count_bits", $x);
    };
}
