fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def RORI : Immediate<"rori", rotr, uimm5> { encoding = "01100000 $c[3:0] $s 101 $d 0010011"; }
    };
}
