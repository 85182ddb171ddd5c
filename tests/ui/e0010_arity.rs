fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat negate: (sub 0, $x) => (SUB $x);
        lower absolute: (abs $x, $y) => (smax $x, (sub 0, $x));
        def ROL : Binary<"rol">;
    };
}
