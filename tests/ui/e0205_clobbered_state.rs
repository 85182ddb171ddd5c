fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Flags : State { fields = (i1:$zero); }
        def DEC : Inst {
          outs = (GPR:$d, Flags:$f); ins = (GPR:$a); asm = "dec $d, $a"; cost = 0;
          sem = { yield (add $a, -1), (Flags zero = (eq $a, 1)); };
        }
        def SELZ : Inst {
          outs = (GPR:$d); ins = (Flags:$f, GPR:$a, GPR:$b); asm = "selz $d, $a, $b"; sem = (select $f.zero, $a, $b);
        }

        pat count_down: (select (eq $a, 1), $b, (add $a, -2)) => {
          let $once, $flags = (DEC $a);
          yield (SELZ $flags, $b, (DEC $once));
        };
    };
}
