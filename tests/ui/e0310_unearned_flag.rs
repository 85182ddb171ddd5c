fn main() {
    isel::target! {
        language 1;
        include "../../targets/mips.isel";

        combine twice: (fmul<f32> $x, 2.0) => (fadd[reassoc] $x, $x);
    };
}
