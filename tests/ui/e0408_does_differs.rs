fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def DIVU : Binary<"divu", (udiv $s, $t)> {
            encoding = "0000001 $t $s 101 $d 0110011";
            does = (set $d, (select $t, (urem $s, (umax $t, 1)), -1));
        }
    };
}
