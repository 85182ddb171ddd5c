fn main() {
    isel::target! {
        language 1;
        target bare { endian = little; pointer = i32; }
    };
}
