fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Flags : State { fields = (i1:$zero, i1:$carry); }
        def TEST : Inst { outs = (Flags:$f); ins = (GPR:$a); asm = "test $a"; sem = (Flags zero = (eq $a, 0)); }
        def BC : Inst { ins = (Flags:$f, Label:$to); asm = "bc $to"; sem = (brcond $f.carry, $to); }

        pat branch_if_zero: (brcond (eq $a, 0), $to) => (BC (TEST $a), $to);
    };
}
