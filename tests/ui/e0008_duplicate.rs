fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def ADD : Binary<"plus", add>;
        foreach operation in [smin, smax] { def EXTREME : Binary<"{operation}", operation>; }
    };
}
