fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat sign_only: (and $x, (const $c)) => (SHL (SRL $x, 31), 31) if $c == 0x80000000;
    };
}
