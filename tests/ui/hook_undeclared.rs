fn main() {
    isel::target! {
        hooks { is_cheap = i64::is_positive }

        language 1;
        include "toy.isel";
    };
}
