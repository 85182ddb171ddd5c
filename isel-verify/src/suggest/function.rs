//! A meaning as a flat list of primitives, which runs far quicker than its terms do.

use dag_core::meaning::Primitive;
use dag_core::ty::low_mask;
use isel_dsl::refute::circuit::{Circuit, GateKind, Wire, cone};

/// The widest value that the search handles.
pub const MOST_BITS: u32 = u64::BITS;

struct Gate {
    primitive: Primitive,
    width: u32,
    /// The width of the first operand.
    from: u32,
    operands: [usize; 3],
    result: usize,
}

pub struct Function {
    gates: Vec<Gate>,
    /// Where the inputs go, and the bits that each keeps.
    inputs: Vec<(usize, u128)>,
    /// The same for the values that the meaning leaves open.
    unknowns: Vec<(usize, u128)>,
    result: usize,
    undefined: usize,
    /// The value of each wire. Those of the constants never change.
    wires: Vec<u128>,
}

impl Function {
    pub fn new(circuit: &Circuit, inputs: &[Wire], result: Wire, undefined: Wire) -> Function {
        let all = circuit.gates();
        let place = |wire: &Wire| (wire.raw as usize, low_mask(wire.width));
        let (mut gates, mut unknowns, mut wires) = (Vec::new(), Vec::new(), vec![0; all.len()]);
        let needed = cone(&all, &[result.raw, undefined.raw]);
        for (id, gate) in all.iter().enumerate().filter(|&(id, _)| needed[id]) {
            match gate.kind {
                GateKind::Constant(value) => wires[id] = value,
                _ if gate.is_choice() => unknowns.push((id, low_mask(gate.width))),
                GateKind::Input(_) => {}
                GateKind::Apply(primitive) => {
                    let operands = gate.operands.map(|operand| operand as usize);
                    let from = all[operands[0]].width;
                    gates.push(Gate { primitive, width: gate.width, from, operands, result: id });
                }
            }
        }
        let (result, undefined) = (result.raw as usize, undefined.raw as usize);
        Function { gates, inputs: inputs.iter().map(place).collect(), unknowns, result, undefined, wires }
    }

    /// The result, unless it is undefined. What the meaning leaves open takes its bits from `unknown`.
    #[inline]
    pub fn run(&mut self, input: impl Fn(usize) -> u64, unknown: u64) -> Option<u64> {
        let wires = &mut self.wires[..];
        for (position, &(wire, mask)) in self.inputs.iter().enumerate() {
            wires[wire] = u128::from(input(position)) & mask;
        }
        for &(wire, mask) in &self.unknowns {
            wires[wire] = u128::from(unknown) & mask;
        }
        for &Gate { primitive, width, from, operands: [a, b, c], result } in &self.gates {
            wires[result] = primitive.evaluate(width, from, wires[a], wires[b], wires[c]);
        }
        (wires[self.undefined] == 0).then_some(wires[self.result] as u64)
    }
}
