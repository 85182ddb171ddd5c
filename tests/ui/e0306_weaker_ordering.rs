fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat acquire: (atomic_load<i32>[acquire] Addr:$at) => (LW $at);
    };
}
