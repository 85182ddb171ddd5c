fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat double_by_adding: (shl $a, 1) => (ADD $a, $a);
        def TWICE : Unary<"twice", (shl $a, 1)>;
    };
}
