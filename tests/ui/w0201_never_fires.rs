#![deny(warnings)]

fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat subtract_constant: (sub $x, simm16:$c) => (SUB $x, $c);
        pat large [priority(2)]: (or $x, (const $c)) => (OR $x, $c) if $c > 5;
        pat larger [priority(1)]: (or $x, (const $c)) => (OR $c, $x) if $c > 10;
    };
}
