fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        hook is_cheap(factor: i64) -> bool;
        pat cheap: (mul $x, (const $c)) => (MUL $x, $c) if is_cheap($c);
    };
}
