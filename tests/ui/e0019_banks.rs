fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Low : RegClass { types = [f32]; order = [r0..r3]; copy = MOV; spill = SW; reload = LW; }
    };
}
