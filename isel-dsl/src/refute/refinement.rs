//! Runs two sides on the same unknown inputs, and states when the right one fails to refine the left.

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::meaning::{Atomicity, Domain, Evaluator, Lane, Place, Unmodelled, Value};
use dag_core::op::Op;
use dag_core::rule::{Var, VarKind};
use dag_core::ty::Ty;

use super::circuit::{Circuit, FALSE, GateId, Shape, Wire};
use super::claim::{Claim, Fault, ShownValue};
use super::machine::{Event, Exit, Symbolic, SymbolicMachine, Trace, contains};
use super::witness::WitnessSearch;

/// Builds the claim that the right side refines the left. Make the inputs, evaluate the left side, call
/// `end_left_side`, evaluate the right side, and call `finish`.
pub struct Refinement<'c> {
    pub evaluator: Evaluator<'c, &'c Circuit, SymbolicMachine<'c>>,
    pub left: Trace<'c>,
    circuit: &'c Circuit,
    inputs: Vec<(String, Symbolic<'c>)>,
    /// The first gate made after the left side.
    left_end: GateId,
    faults: Vec<(Fault, Wire<'c>)>,
    /// The lanes that are compared, left and right.
    compared: Vec<[GateId; 2]>,
}

impl<'c> Refinement<'c> {
    /// `is_machine` says that the right side is made of instructions.
    pub fn new(description: &'c Description, circuit: &'c Circuit, is_machine: bool) -> Self {
        let read_only = &description.capabilities.read_only_spaces[..];
        Refinement {
            evaluator: Evaluator::new(
                description,
                circuit,
                SymbolicMachine::new(circuit, is_machine, read_only),
            ),
            left: Trace::new(circuit),
            circuit,
            inputs: Vec::new(),
            left_end: FALSE,
            faults: Vec::new(),
            compared: Vec::new(),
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
            (VarKind::ConstBits, _) if ty.is_vector() => {
                Value::from_bits(ty, self.circuit.input(ty.bits(), Shape::Lanes(ty.lane_bits() as u8)))
            }
            _ => {
                let lane = Lane::defined(machine.fresh_bits(ty));
                Value::from_fn(ty, |_| lane)
            }
        };
        if let VarKind::Const(Some(imm)) = var.kind {
            let accepted = self.evaluator.accepts(imm, value.lanes[0].bits)?;
            self.assume(accepted);
        }
        self.inputs.push((var.name.clone(), value.clone()));
        Ok(value)
    }

    /// Keeps what the left side did, and assumes that its immediates were accepted.
    pub fn end_left_side(&mut self) {
        self.left = self.take_trace();
        self.left_end = self.circuit.end();
        for immediate in std::mem::take(&mut self.left.immediates) {
            self.assume(immediate.accepted);
        }
    }

    pub fn finish(mut self, left: &[Symbolic<'c>], right: &[Symbolic<'c>]) -> Result<Claim, Unmodelled> {
        let (before, after) =
            (std::mem::replace(&mut self.left, Trace::new(self.circuit)), self.take_trace());
        for immediate in &after.immediates {
            let fault =
                Fault::Misfit { user: immediate.user, imm: immediate.imm, value: immediate.value.raw };
            self.faults.push((fault, !immediate.accepted));
        }
        let misfits = self.faults.len();
        self.faults.push((Fault::Undefined, after.undefined));
        self.compare_accesses(&before, &after);
        self.compare_ordering(&before, &after);
        self.compare_control(before.exit, after.exit);
        self.compare_memory(&before, &after)?;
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
        let wrong = applies & self.witness_search(&after).fails_for_every_witness(fails);

        if self.circuit.is_full() {
            return Err(Unmodelled::TooLarge);
        }
        let machine = &self.evaluator.machine;
        let big_endian = self.evaluator.description.big_endian;
        let loaded = before.events.iter().filter(|event| matches!(event, Event::Read(_))).count();
        let memory = machine.memory.iter().take(loaded);
        Ok(Claim {
            applies: applies.raw,
            wrong: wrong.raw,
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
            hook: machine.hook,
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
    fn differs(&mut self, expected: &Symbolic<'c>, given: &Symbolic<'c>) -> Result<Wire<'c>, Unmodelled> {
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

    /// The right side may read what the left reads or writes, and write what it writes.
    fn compare_accesses(&mut self, left: &Trace<'c>, right: &Trace<'c>) {
        let never = self.circuit.truth(false);
        for event in &right.events {
            let Some(place) = event.place() else { continue };
            let allowed = left.events.iter().filter(|theirs| theirs.writes() || !event.writes());
            let allowed: Vec<_> = allowed.filter_map(Event::place).collect();
            let within = |part| allowed.iter().fold(never, |within, &whole| within | contains(whole, part));
            let mut outside = !within(place);
            if allowed.len() > 1 && outside.raw != FALSE {
                let byte = |offset: u32| Place {
                    address: place.address + place.address.like(offset.into()),
                    ty: Ty::I8,
                    ..place
                };
                outside =
                    (0..place.ty.bytes()).fold(never, |outside, offset| outside | !within(byte(offset)));
            }
            if !event.writes() && self.is_harmless_to_widen_to(place) {
                outside = allowed.iter().fold(outside, |outside, &part| outside & !contains(place, part));
            }
            let (address, bytes) = (place.address.raw, place.ty.bytes());
            self.faults.push((Fault::NewBytes { address, bytes, writes: event.writes() }, outside));
            self.faults.push((
                Fault::Misaligned { address, alignment: bytes.next_power_of_two() },
                misaligned(place),
            ));
        }
    }

    /// An aligned word can't fault unless each of its bytes does, and where nothing writes there is no race.
    fn is_harmless_to_widen_to(&self, place: Place<&Circuit>) -> bool {
        self.evaluator.machine.read_only.contains(&place.access.space)
            && !place.access.unaligned
            && place.ty.bits() <= self.evaluator.description.pointer.bits()
    }

    fn compare_ordering(&mut self, left: &Trace<'c>, right: &Trace<'c>) {
        for event in &left.events {
            match (event, event.place()) {
                (&Event::Fence(ordering), _) if !has_fence(&right.events, ordering) => {
                    self.faults.push((Fault::NoFence(ordering), self.circuit.truth(true)));
                }
                (_, Some(place))
                    if place.atomicity != Atomicity::Plain || place.access.ordering != Ordering::Relaxed =>
                {
                    let kept = (0..right.events.len())
                        .filter_map(|index| self.stands_for(&right.events, index, event))
                        .fold(self.circuit.truth(false), |kept, same_address| kept | same_address);
                    self.faults.push((Fault::NotAtomic(place.access.ordering), !kept));
                }
                _ => {}
            }
        }
    }

    /// If `events[index]` is as indivisible and as ordered as `wanted`, whether it has the same address.
    fn stands_for(&self, events: &[Event<'c>], index: usize, wanted: &Event<'c>) -> Option<Wire<'c>> {
        let (given, place) = (events[index].place()?, wanted.place()?);
        // One aligned access by one instruction is indivisible.
        let least = if self.evaluator.machine.is_machine { Atomicity::Atomic } else { Atomicity::Plain };
        let (ordering, own) = (place.access.ordering, given.access.ordering);
        let (before, after) = (&events[..index], &events[index + 1..]);
        let (acquires, releases) =
            (ordering.acquires() && !wanted.writes(), ordering.releases() && wanted.writes());
        let ordered = own.includes(ordering)
            || (!acquires || own.acquires() || has_fence(after, Ordering::Acquire))
                && (!releases || own.releases() || has_fence(before, Ordering::Release))
                && (ordering != Ordering::SeqCst
                    || has_fence(if wanted.writes() { after } else { events }, ordering));
        let same = events[index].writes() == wanted.writes() && given.ty.bytes() == place.ty.bytes();
        (same && ordered && given.atomicity.max(least) >= place.atomicity)
            .then(|| given.address.equals(place.address))
    }

    fn compare_control(&mut self, left: Option<Exit<'c>>, right: Option<Exit<'c>>) {
        let Some(either) = left.or(right) else { return };
        let stays = Exit { taken: self.circuit.truth(false), ..either };
        let (left, right) = (left.unwrap_or(stays), right.unwrap_or(stays));
        let is = |exit: Exit<'c>, op: Op| exit.kind.is(op.generic_index().unwrap_or(0) as u128);
        let same_kind = left.kind.equals(right.kind) | is(left, Op::DebugTrap) & is(right, Op::Trap);
        let differs =
            !left.taken.equals(right.taken) | left.taken & !(same_kind & left.target.equals(right.target));
        self.compared.extend([[left.taken.raw, right.taken.raw], [left.target.raw, right.target.raw]]);
        let [left, right] = [left, right].map(|exit| [exit.taken.raw, exit.kind.raw, exit.target.raw]);
        self.faults.push((Fault::Control { left, right }, differs));
    }

    fn compare_memory(&mut self, left: &Trace<'c>, right: &Trace<'c>) -> Result<(), Unmodelled> {
        let big_endian = self.evaluator.description.big_endian;
        for place in left.events.iter().filter(|event| event.writes()).filter_map(Event::place) {
            let [expected, given] = [left, right]
                .map(|side| self.evaluator.machine.contents(place, &side.events).in_memory_order(big_endian));
            let differs = self.differs(&expected, &given)?;
            let fault = Fault::Stored {
                address: place.address.raw,
                left: ShownValue::of(&expected),
                right: ShownValue::of(&given),
            };
            self.faults.push((fault, differs));
        }
        Ok(())
    }
}

fn has_fence(events: &[Event], ordering: Ordering) -> bool {
    events.iter().any(|event| matches!(event, Event::Fence(given) if given.includes(ordering)))
}

fn misaligned(place: Place<&Circuit>) -> Wire<'_> {
    let low_bits = place.ty.bytes().next_power_of_two().trailing_zeros();
    if place.access.unaligned || low_bits == 0 {
        return place.address.domain.truth(false);
    }
    !place.address.extract(0, low_bits).is(0)
}
