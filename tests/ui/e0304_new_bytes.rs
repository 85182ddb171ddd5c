fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat signed_byte: (sextload<i8> Addr:$at) => (SRA (SHL (LW $at), 24), 24);
    };
}
