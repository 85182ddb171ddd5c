fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat mask: (and[nsw] $x, $x) => $x;
        pat double [early]: (add $x, $x) => (SHL $x, 1);
    };
}
