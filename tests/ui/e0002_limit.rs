fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        foreach n in 0..1000000 { def x{n} : Register { asm = "x{n}"; } }
    };
}
