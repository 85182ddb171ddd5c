fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def SUB2 : Binary<"sub2", sub> { outs = (GPR:$d = $a); untied = ADD; pattern = false; }
    };
}
