fn main() {
    isel::target! {
        language 1;
        include "../../src/command/template.isel";

        def Page : Relocation { type = i32; asm = "%page($s)"; sem = (sext_inreg<i12> $s); }
        pat low_bits: (shl (symbol $s), 20) => (SLLI (ADDI x0, (Page $s)), 20);
    };
}
