fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        if big_endian { } else { include "little.isel"; }
    };
}
