fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        fragment negate($x) = (complement (add $x, -1));
        fragment complement($x) = (negate (add $x, 1));
        lower absolute: (abs $x) => (smax $x, (negate $x));

        let first = second;
        let second = first;
    };
}
