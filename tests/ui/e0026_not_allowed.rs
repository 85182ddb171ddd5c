fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat negate: (sub 0, $x) => (sub zero, $x);
        lower absolute: (abs $x) => (smax $x, (SUB zero, $x));
        pat anything: $x => (MOV $x);
    };
}
