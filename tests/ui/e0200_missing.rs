fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def fr0 : Register { asm = "f0"; dwarf = 16; }
        def FPR : RegClass { types = [f32]; order = [fr0]; copy = FMOV; spill = FST; reload = FLD; }
        def FMOV : Inst { outs = (FPR:$d); ins = (FPR:$a); asm = "fmov $d, $a"; sem = $a; }
        def FLD : Inst { outs = (FPR:$d); ins = (Addr:$at); asm = "fld $d, $at"; sem = (load $at); }
        def FST : Inst { ins = (FPR:$a, Addr:$at); asm = "fst $a, $at"; sem = (store $a, $at); }
    };
}
