fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        let ones = #mask(128);
    };
}
