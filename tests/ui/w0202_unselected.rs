#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def CLEAR : Unary<"clear", 0>;
    };
}
