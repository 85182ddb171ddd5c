#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Multiply : Runtime { name = "__mulsi"; symbol = "__toy_multiply"; }
    };
}
