fn is_cheap(factor: u8) -> bool {
    factor < 4
}

fn main() {
    isel::target! {
        hooks { is_cheap = is_cheap }

        language 1;
        include "toy.isel";

        hook is_cheap(factor: i64) -> bool;
    };
}
