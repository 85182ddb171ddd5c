fn main() {
    isel::target! {
        language 2;
        include "toy.isel";
    };
}
