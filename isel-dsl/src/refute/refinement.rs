//! Runs two sides on the same unknown inputs, and states when the right one fails to refine the left.

use dag_core::description::Description;
use dag_core::meaning::{Domain, Evaluator, Lane, Unmodelled, Value};
use dag_core::rule::{Var, VarKind};

use super::circuit::{Circuit, FALSE, GateId, Shape, Wire};
use super::claim::{Assumption, Claim, Fault, Model, ShownValue};
use super::machine::SymbolicMachine;
use super::memory::misaligned;
use super::trace::{Action, Cell, Event, Symbolic, Trace};
use super::witness::WitnessSearch;

/// Builds the claim that the right side refines the left. Make the inputs, evaluate the left side, call
/// `end_left_side`, evaluate the right side, and call `finish`.
pub struct Refinement<'c> {
    pub evaluator: Evaluator<'c, &'c Circuit, SymbolicMachine<'c>>,
    circuit: &'c Circuit,
    inputs: Vec<(String, Symbolic<'c>)>,
    /// The first gate made after the left side.
    left_end: GateId,
    pub(super) faults: Vec<(Fault, Wire<'c>)>,
    /// The lanes that are compared, left and right.
    pub(super) compared: Vec<[GateId; 2]>,
    pub(super) assumption: Option<Assumption>,
}

impl<'c> Refinement<'c> {
    /// `is_machine` says that the right side is made of instructions.
    pub fn new(description: &'c Description, circuit: &'c Circuit, model: Model, is_machine: bool) -> Self {
        let machine = SymbolicMachine::new(description, circuit, model, is_machine);
        Refinement {
            evaluator: Evaluator::new(description, circuit, machine),
            circuit,
            inputs: Vec::new(),
            left_end: FALSE,
            faults: Vec::new(),
            compared: Vec::new(),
            assumption: None,
        }
    }

    pub fn assume(&mut self, condition: Wire<'c>) {
        self.evaluator.applies = self.evaluator.applies & condition;
    }

    /// Any value that the variable can stand for.
    pub fn input(&mut self, var: &Var) -> Result<Symbolic<'c>, Unmodelled> {
        let (ty, machine) = (var.ty, &self.evaluator.machine);
        let value = match (var.kind, ty.as_state()) {
            (_, Some(state)) => {
                let fields = self.evaluator.description[state].fields.iter();
                Value { ty, lanes: fields.map(|&(_, field)| machine.fresh(field).whole()).collect() }
            }
            (VarKind::Label | VarKind::Condition, _) => {
                Value::scalar(ty, Lane::defined(self.circuit.input(8, Shape::Integer)))
            }
            (VarKind::Value | VarKind::Operand(_), _) => machine.fresh(ty),
            (VarKind::ConstBits, _) if ty.is_vector() => Value::from_bits(
                ty,
                self.circuit.input(ty.block().bits(), Shape::Lanes(ty.lane_bits() as u8)),
            ),
            _ => {
                let lane = Lane::defined(machine.fresh_bits(ty));
                Value::from_fn(ty, |_| lane)
            }
        };
        self.bind(var, value)
    }

    /// A variable that stands for a constant with these bits, which for a `const` are those of one lane.
    pub fn constant(&mut self, var: &Var, bits: u128) -> Result<Symbolic<'c>, Unmodelled> {
        let bits = if var.kind == VarKind::ConstBits { bits } else { var.ty.repeat(bits) };
        self.bind(var, Value::constant(self.circuit, var.ty, bits))
    }

    fn bind(&mut self, var: &Var, value: Symbolic<'c>) -> Result<Symbolic<'c>, Unmodelled> {
        if let VarKind::Const(Some(imm)) = var.kind {
            let accepted = self.evaluator.accepts(imm, value.lanes[0].bits)?;
            self.assume(accepted);
        }
        self.inputs.push((var.name.clone(), value.clone()));
        Ok(value)
    }

    /// Keeps what the left side did, and assumes that its immediates were accepted.
    pub fn end_left_side(&mut self) {
        let left = self.take_trace();
        self.left_end = self.circuit.end();
        left.immediates.iter().for_each(|immediate| self.assume(immediate.accepted));
        self.evaluator.machine.left = Some(left);
    }

    pub fn finish(mut self, left: &[Symbolic<'c>], right: &[Symbolic<'c>]) -> Result<Claim, Unmodelled> {
        let before = self.evaluator.machine.left.take().filter(|left| left.skips.raw == FALSE);
        let (before, after) = (before.ok_or(Unmodelled::Malformed)?, self.take_trace());
        for immediate in &after.immediates {
            let fault =
                Fault::Misfit { user: immediate.user, imm: immediate.imm, value: immediate.value.raw };
            self.faults.push((fault, !immediate.accepted));
        }
        let misfits = self.faults.len();
        self.faults.push((Fault::Undefined, after.undefined));
        self.compare_traces(&before, &after)?;
        if left.len() > right.len() {
            return Err(Unmodelled::Malformed);
        }
        for (index, (expected, given)) in left.iter().zip(right).enumerate() {
            let position = (left.len() > 1).then_some(index);
            let differs = self.differs(expected, given)?;
            self.faults.push((
                Fault::Result { position, left: ShownValue::of(expected), right: ShownValue::of(given) },
                differs,
            ));
        }

        let places = before.events.iter().filter_map(Event::place);
        let excused = places.fold(before.undefined, |excused, place| excused | misaligned(place));
        // An immediate that doesn't fit stops the assembler, even in code that never runs.
        self.faults[misfits..].iter_mut().for_each(|(_, when)| *when = *when & !excused);
        let fails = self.faults.iter().fold(self.circuit.truth(false), |fails, &(_, when)| fails | when);
        let applies = self.evaluator.applies;
        let [wrong, suspect] = self.witness_search(&after).failures(fails).map(|fails| applies & fails);

        if self.circuit.is_full() {
            return Err(Unmodelled::TooLarge);
        }
        let machine = self.evaluator.machine;
        let big_endian = self.evaluator.description.big_endian;
        let loaded = before.events.iter().filter(|event| matches!(event.action, Action::Read(_))).count();
        let atomics = before.events.iter().filter_map(Event::atomic);
        let found =
            atomics.filter_map(|atomic| Some(Cell { place: atomic.place, value: atomic.found.clone()? }));
        let memory = machine.memory.cells.into_iter().take(loaded).map(|(_, cell)| cell).chain(found);
        let hook = machine.hooks.first().map(|call| Assumption::Hook(call.hook));
        Ok(Claim {
            applies: applies.raw,
            wrong: wrong.raw,
            suspect: suspect.raw,
            inputs: self.inputs.into_iter().map(|(name, value)| (name, ShownValue::of(&value))).collect(),
            memory: memory
                .map(|cell| {
                    (
                        cell.place.address.raw,
                        ShownValue::of(&cell.value.reinterpret(cell.place.ty).in_memory_order(big_endian)),
                    )
                })
                .collect(),
            faults: self.faults.into_iter().map(|(fault, when)| (fault, when.raw)).collect(),
            assumption: machine.opaque.map(Assumption::Opaque).or(self.assumption).or(hook),
            hooks: machine.hooks,
            gates: self.circuit.gates(),
        })
    }

    fn take_trace(&mut self) -> Trace<'c> {
        std::mem::replace(&mut self.evaluator.machine.trace, Trace::new(self.circuit))
    }

    fn witness_search(&self, right: &Trace<'c>) -> WitnessSearch<'_, 'c> {
        let mut fixed = vec![self.evaluator.applies.raw, right.undefined.raw];
        fixed.extend(right.events.iter().filter_map(Event::place).map(|place| place.address.raw));
        WitnessSearch {
            circuit: self.circuit,
            left_end: self.left_end,
            fixed,
            compared: &self.compared,
            inputs: self.inputs.iter().map(|(_, value)| value).collect(),
        }
    }

    /// Whether `given` is not among the values that `expected` allows.
    pub(super) fn differs(
        &mut self,
        expected: &Symbolic<'c>,
        given: &Symbolic<'c>,
    ) -> Result<Wire<'c>, Unmodelled> {
        let recut;
        let given = match expected.ty == given.ty {
            true => given,
            false if expected.ty.bits() != given.ty.bits() => return Err(Unmodelled::Malformed),
            false => {
                recut = given.reinterpret(expected.ty);
                &recut
            }
        };
        let mut differs = self.circuit.truth(false);
        for (expected, given) in expected.lanes.iter().zip(&given.lanes) {
            self.compared.push([expected.bits.raw, given.bits.raw]);
            differs = differs | !expected.poison & (given.poison | !expected.bits.equals(given.bits));
        }
        Ok(differs)
    }
}
