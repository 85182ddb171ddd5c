fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Equal : Condition { asm = "eq"; }
    };
}
