fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def Single : RegClass { types = [f32]; order = [r0..r7]; copy = ADD; spill = SW; reload = LW; }
    };
}
