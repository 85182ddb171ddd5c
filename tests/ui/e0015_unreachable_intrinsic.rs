fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Ticket : Node { intrinsic = "ticket"; outs = (i32:$d); sem = (unknown); }
    };
}
