fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Cold : Convention {
            names = ["coldcc"];
            results = [Place { cursor = Words; }];
            saved = [r1..r7];
        }
    };
}
