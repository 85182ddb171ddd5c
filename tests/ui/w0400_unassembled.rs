#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def MUL : Binary<"mul", (mul $s, $t)>;
    };
}
