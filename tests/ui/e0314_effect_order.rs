fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        pat call_twice [priority(1)]: (call $f) => { (CALL $f); (CALL $f); } if pic;
    };
}
