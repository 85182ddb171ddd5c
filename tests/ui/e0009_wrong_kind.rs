fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def ROL : Binary<rol, rotl>;
        def ORI : Immediate<"ori", or, GPR>;
        def MULH : Binary<"mulh", mulhs> { clobbers = ra; }
    };
}
