fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        class Slow { cost = 8; }
        def REM : Slow { asm = "rem"; }
        def Both : Register, Cursor;
    };
}
