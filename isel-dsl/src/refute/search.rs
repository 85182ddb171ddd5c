//! Looks for inputs that set one bit of a circuit: all of them if there are few, and else steered samples.

use dag_core::meaning::{Format, Primitive};
use dag_core::ty::sign_extend;

use super::circuit::{Gate, GateId, GateKind, Shape, cone};
use super::sampler::Sampler;

/// How many times the inputs are steered towards the goal after each fresh sample.
const MOVES: u32 = 3;

/// A value for each gate.
pub type Assignment = Vec<u128>;

pub enum Finding {
    Found(Assignment),
    /// Every input was tried.
    Impossible,
    NotFound,
}

struct ComputedGate {
    primitive: Primitive,
    width: u32,
    from: u32,
    operands: [usize; 3],
    result: usize,
    /// The inputs that it depends on; see `Search::dependencies`.
    inputs: u64,
}

struct InputGate {
    id: usize,
    width: u32,
    shape: Shape,
    guarded: bool,
}

pub struct Search<'g> {
    pub(super) gates: &'g [Gate],
    pub(super) values: Assignment,
    pub(super) sampler: Sampler,
    /// For each gate, a bit for each input that it depends on. Past 64 inputs, they share bits.
    dependencies: Vec<u64>,
    changed: u64,
    steps: Vec<ComputedGate>,
    inputs: Vec<InputGate>,
    /// The latest values of inputs that satisfied the guard.
    accepted: Vec<(usize, u128)>,
    guard: GateId,
    goal: GateId,
    /// Whether any sample has satisfied the guard.
    pub guard_met: bool,
}

impl<'g> Search<'g> {
    /// `goal` can only be set where `guard` is.
    pub fn new(gates: &'g [Gate], guard: GateId, goal: GateId) -> Self {
        let (needed, guarded) = (cone(gates, &[guard, goal]), cone(gates, &[guard]));
        let (mut values, mut dependencies) = (vec![0; gates.len()], vec![0; gates.len()]);
        let (mut steps, mut inputs, mut sampler) = (Vec::new(), Vec::new(), Sampler::new(1));
        for (id, gate) in gates.iter().enumerate().filter(|&(id, _)| needed[id]) {
            let width = gate.width;
            match gate.kind {
                GateKind::Constant(value) => {
                    values[id] = value;
                    if width > 1 {
                        let value = sign_extend(value, width) as u128;
                        sampler.constants.extend([value, value, value.wrapping_neg()]);
                    }
                }
                GateKind::Apply(primitive) if !gate.is_choice() => {
                    let [a, b, c] = gate.operands;
                    let operands = [a as usize, b as usize, c as usize];
                    dependencies[id] =
                        dependencies[operands[0]] | dependencies[operands[1]] | dependencies[operands[2]];
                    let from = gates[operands[0]].width;
                    steps.push(ComputedGate {
                        primitive,
                        width,
                        from,
                        operands,
                        result: id,
                        inputs: dependencies[id],
                    });
                    if matches!(primitive, Primitive::Extract(0)) && width > 2 {
                        sampler.constants.extend([1 << (width - 1), 1 << width, u128::MAX << (width - 1)]);
                    }
                }
                kind => {
                    dependencies[id] = 1 << (inputs.len() % 64);
                    let shape = if let GateKind::Input(shape) = kind { shape } else { Shape::Integer };
                    inputs.push(InputGate { id, width, shape, guarded: guarded[id] });
                }
            }
        }
        Search {
            gates,
            values,
            sampler,
            dependencies,
            changed: u64::MAX,
            steps,
            inputs,
            accepted: Vec::new(),
            guard,
            goal,
            guard_met: false,
        }
    }

    /// `work` is how many gates to evaluate, roughly, and `least` how many samples to try whatever that costs.
    pub fn run(&mut self, work: usize, least: usize) -> Finding {
        let samples = (work / (self.steps.len() + 4 * self.inputs.len() + 16)).max(least);
        let bits: u32 = self.inputs.iter().map(|input| input.width).sum();
        if bits < 24 && 1 << bits <= 8 * samples {
            return self.try_all(bits);
        }
        self.sample(samples)
    }

    /// Takes inputs that are known to satisfy the guard.
    pub fn start_from(&mut self, values: &[u128]) {
        let guarded = self.inputs.iter().filter(|input| input.guarded);
        self.accepted = guarded.map(|input| (input.id, values[input.id])).collect();
    }

    pub fn sample(&mut self, samples: usize) -> Finding {
        for _ in 0..samples.div_ceil(1 + MOVES as usize) {
            self.redraw();
            for _ in 0..MOVES {
                if self.evaluate() {
                    return self.found();
                }
                self.steer(if self.values[self.guard as usize] == 1 { self.goal } else { self.guard });
            }
            if self.evaluate() {
                return self.found();
            }
            self.keep_or_restore();
        }
        Finding::NotFound
    }

    pub(super) fn set(&mut self, input: usize, value: u128) {
        self.values[input] = value;
        self.changed |= self.dependencies[input];
    }

    fn try_all(&mut self, bits: u32) -> Finding {
        for number in 0..1u128 << bits {
            let mut rest = number;
            for index in 0..self.inputs.len() {
                let InputGate { id, width, .. } = self.inputs[index];
                if self.values[id] != rest % (1 << width) {
                    self.set(id, rest % (1 << width));
                }
                rest >>= width;
            }
            if self.evaluate() {
                return self.found();
            }
        }
        Finding::Impossible
    }

    /// Draws some inputs afresh, leaving alone more of those that a guard constrains.
    fn redraw(&mut self) {
        let (all, count) = (self.sampler.one_in(4), self.inputs.len() as u32);
        let draw = if self.sampler.one_in(4) { Sampler::extreme } else { Sampler::value };
        for index in 0..count as usize {
            let InputGate { id, width, shape, guarded } = self.inputs[index];
            if all || self.sampler.below(4) < if guarded { 2 } else { 3 } {
                let other = self.values[self.inputs[self.sampler.below(count) as usize].id];
                let value = draw(&mut self.sampler, shape, width, other);
                self.set(id, value);
            }
        }
    }

    /// Remembers constants that satisfy the guard, and often goes back to them if these don't.
    fn keep_or_restore(&mut self) {
        let mut accepted = std::mem::take(&mut self.accepted);
        if self.values[self.guard as usize] == 1 {
            accepted.clear();
            let guarded = self.inputs.iter().filter(|input| input.guarded);
            accepted.extend(guarded.map(|input| (input.id, self.values[input.id])));
        } else if !self.sampler.one_in(4) {
            accepted.iter().for_each(|&(id, value)| self.set(id, value));
        }
        self.accepted = accepted;
    }

    /// Whether the goal is met. This is the hot loop, written for a build that inlines nothing.
    fn evaluate(&mut self) -> bool {
        let (steps, values) = (&self.steps[..], &mut self.values[..]);
        let mut index = 0;
        while index < steps.len() {
            let step = &steps[index];
            if step.inputs & self.changed != 0 {
                let [a, b, c] = step.operands;
                values[step.result] =
                    step.primitive.evaluate(step.width, step.from, values[a], values[b], values[c]);
            }
            index += 1;
        }
        self.changed = 0;
        self.guard_met |= values[self.guard as usize] == 1;
        values[self.goal as usize] == 1
    }

    /// Shrinks the counterexample: makes each input as simple as it can be while the goal is still met.
    fn found(&mut self) -> Finding {
        for index in 0..self.inputs.len() {
            let InputGate { id, width, shape, .. } = self.inputs[index];
            let original = self.values[id];
            let small = if shape == Shape::Float { Format(width).power_of_two(0) } else { 1 };
            let candidates = [0, small, 2, original & 0xff, original & 0xffff, original & 0xffff_ffff];
            let mut plainer = candidates.into_iter().take(if shape == Shape::Float { 2 } else { 6 });
            let kept = plainer.any(|value| {
                (value < original || shape == Shape::Float && original != 0) && {
                    self.set(id, value);
                    self.evaluate()
                }
            });
            if !kept {
                self.set(id, original);
            }
        }
        Finding::Found(complete(self.gates, self.values.clone()))
    }
}

/// Computes every gate from the inputs and choices among `values`.
pub fn complete(gates: &[Gate], mut values: Assignment) -> Assignment {
    for (id, gate) in gates.iter().enumerate() {
        let [a, b, c] = gate.operands.map(|operand| values[operand as usize]);
        values[id] = match gate.kind {
            GateKind::Constant(value) => value,
            GateKind::Apply(primitive) if !gate.is_choice() => {
                primitive.evaluate(gate.width, gates[gate.operands[0] as usize].width, a, b, c)
            }
            _ => values[id],
        };
    }
    values
}
