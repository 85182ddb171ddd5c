fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat any_word [priority(-1)]: (load<i32>[unaligned] Addr:$at) => (LW $at);
    };
}
