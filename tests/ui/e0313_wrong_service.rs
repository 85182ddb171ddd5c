fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def f0 : Register { asm = "f0"; dwarf = 11; }
        def Spare : RegClass { types = [i32]; order = [f0]; copy = COPY; spill = SAVE; reload = RESTORE; }

        def COPY : Inst { outs = (Spare:$d); ins = (Spare:$a); asm = "copy $d, $a"; sem = $a; }
        def SAVE : Store<"save", (truncstore<i16> $a, $at)> { ins = (Spare:$a, Addr:$at); pattern = false; }
        def RESTORE : Load<"restore", (load $at)> { outs = (Spare:$d); pattern = false; }
    };
}
