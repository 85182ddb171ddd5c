fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def MUL : Binary<"mul", (mul $s, $t)> { encoding = "0100000 $t $s 000 $d 0110011"; }
    };
}
