fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def ROL : Binary<"rol", rotl> { delay_slot = true; }
        def Fast : Convention { names = ["fastcc"]; slot = 6; }
    };
}
