//! The arithmetic may admit more than a circuit does, but never less.

use dag_core::meaning::{Domain, Primitive};
use isel_dsl::refute::circuit::{Circuit, Shape, Wire};
use isel_dsl::refute::sampler::Sampler;
use isel_dsl::refute::search::complete;

use super::{Arithmetic, Theory};
use crate::prove::Solver;
use crate::prove::solver::Answer;

const CIRCUITS: u64 = 300;
const STEPS: usize = 4;

fn random_gate<'c>(sampler: &mut Sampler, wires: &[Wire<'c>]) -> Wire<'c> {
    use Primitive::*;
    let operations =
        [Add, Sub, Mul, MulHighUnsigned, MulHighSigned, UDiv, URem, SDiv, SRem, And, Or, Xor, Shl, Srl, Sra];
    let (a, width) = (wires[wires.len() - 1], wires[0].width);
    let b = match sampler.below(3) {
        0 => wires[sampler.below(wires.len() as u32) as usize],
        1 => a.like(sampler.below(width + 2).into()),
        _ => a.like(sampler.value(Shape::Integer, width, 0)),
    };
    let cut = 1 + sampler.below(width - 1);
    match sampler.below(12) {
        0 => (a.ult(b) & !a.is(0) | a.is_negative()).select(!a, b),
        1 => (a.equals(b) ^ b.is_negative()).resize_signed(width) & a,
        2 => a.extract(width - cut, cut).resize_signed(width),
        3 => a.extract(cut, width - cut).below(b.extract(0, cut)),
        _ => a.binary(operations[sampler.below(operations.len() as u32) as usize], b),
    }
}

#[test]
fn what_a_circuit_can_compute_is_never_called_impossible() {
    let solver = Solver::new("z3", 1).unwrap();
    for seed in 0..CIRCUITS {
        let (circuit, mut sampler) = (&Circuit::default(), Sampler::new(seed));
        let width = [3, 8, 32, 64][sampler.below(4) as usize];
        let inputs =
            [(); 2].map(|()| (circuit.input(width, Shape::Integer), sampler.value(Shape::Integer, width, 0)));
        let mut wires = Vec::from(inputs.map(|(wire, _)| wire));
        for _ in 0..STEPS {
            wires.push(random_gate(&mut sampler, &wires));
        }
        let mut values = vec![0; circuit.end() as usize];
        inputs.iter().for_each(|&(wire, value)| values[wire.raw as usize] = value);
        let values = complete(&circuit.gates(), values);
        let goal =
            wires.iter().fold(circuit.truth(true), |all, wire| all & wire.is(values[wire.raw as usize]));

        // Narrow bounds on an input let more of the gates be read exactly.
        let (wire, value) = inputs[0];
        let case = sampler.one_in(2).then_some((wire.raw, value & !3..=value | 3));
        let gates = circuit.gates();
        let arithmetic = Arithmetic::new(&gates, goal.raw, case.as_ref());
        assert!(!arithmetic.is_impossible(), "seed {seed}");
        for theory in [Theory::Linear, Theory::Real] {
            let answer = solver.solve(&arithmetic.script(theory), &gates, goal.raw, solver.steps() / 100);
            assert!(!matches!(answer.unwrap(), Answer::Impossible), "seed {seed}, {theory:?}");
        }
    }
}
