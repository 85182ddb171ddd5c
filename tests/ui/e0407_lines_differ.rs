fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def NAND : Binary<"nand", (xor (and $s, $t), -1)> { asm = ["and $d, $s, $t", "xori $d, $d, 1"]; }
    };
}
