fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def HIGH : Unary<"high", (trunc (srl (mul (zext $a), (zext $a)), 32))>;
    };
}
