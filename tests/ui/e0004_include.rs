fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        include "tyo.isel";
    };
}
