fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def ROL : Binary<"rol", rotl> { asm = "rol $d, $a, $c"; }
        def ROR : Binary<"ror", rotr> { asm = "ror $d, $a"; }
    };
}
