fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat byte: (load<i8> Addr:$at) => { let $b = (LB $at); yield (view<i8> $b); };
    };
}
