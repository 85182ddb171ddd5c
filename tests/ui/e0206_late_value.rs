fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def ZERO : State { fields = (i1:$set); }
        def TEST : Inst {
            outs = (GPR:$d, ZERO:$z); ins = (GPR:$a); asm = "test $d, $a"; sem = { yield $a, (ZERO set = (eq $a, 0)); };
            pattern = false;
        }
        def BOTH : Inst {
            ins = (GPR:$a, ZERO:$z, Label:$to); asm = "both $a, $to"; sem = (brcond (and $a, (zext i1:$z.set)), $to);
        }
        pat twice [priority(1)]: (brcond $c, $to) => { (BNZ $c, $to); let $d, $z = (TEST $c); (BOTH $d, $z, $to); } if pic;
    };
}
