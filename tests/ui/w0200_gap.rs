#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Scale : Node { outs = (i32:$d); ins = (i32:$a, i32:$b); sem = (mul $a, $b); }
        def MULI : Immediate<"muli", Scale, simm16>;
        combine scale [early]: (mul $x, (const $c)) => (Scale $x, $c);
    };
}
