//! The machine on which both sides of a rule run, first the left and then the right.

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::expr::{Builtin, Query};
use dag_core::id::{HookId, ImmId};
use dag_core::meaning::{Ambient, Atomicity, Domain, Exact, Lane, Machine, NodeUnknown, Place, Value};
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::circuit::{Circuit, Shape, Wire};
use super::claim::{HookCall, Model};
use super::memory::Memory;
use super::opaque::{self, Circumstances, OpaqueValues};
use super::trace::{Action, Atomic, Cell, Effect, Event, Exit, Immediate, Symbolic, Trace};

/// The first choice number that stands for a fact about a value.
const FACTS: u8 = 200;
const TARGET_BITS: u32 = 64;

pub struct SymbolicMachine<'c> {
    description: &'c Description,
    circuit: &'c Circuit,
    pub model: Model,
    /// The right side is made of instructions.
    pub is_machine: bool,
    /// Whether an input, or memory that can be written, may hold poison.
    pub has_poison: bool,
    pub memory: Memory<'c>,
    ambient: Vec<(Ambient, Wire<'c>)>,
    pub hooks: Vec<HookCall>,
    opaque_values: OpaqueValues<'c>,
    /// The first node or instruction whose value or effect has been taken as opaque.
    pub opaque: Option<Op>,
    /// What the left side did, once the right is running.
    pub left: Option<Trace<'c>>,
    pub trace: Trace<'c>,
}

impl<'c> SymbolicMachine<'c> {
    pub fn new(description: &'c Description, circuit: &'c Circuit, model: Model, is_machine: bool) -> Self {
        SymbolicMachine {
            description,
            circuit,
            model,
            is_machine,
            has_poison: !is_machine,
            memory: Memory::default(),
            ambient: Vec::new(),
            hooks: Vec::new(),
            opaque_values: OpaqueValues::default(),
            opaque: None,
            left: None,
            trace: Trace::new(circuit),
        }
    }

    /// Any bits that one lane of `ty` can hold.
    pub fn fresh_bits(&self, ty: Ty) -> Wire<'c> {
        let bits = self.circuit.input(ty.lane_bits(), Shape::of(ty));
        if ty.lane() != Ty::F80 {
            return bits;
        }
        // Nothing makes the encodings whose stored integer bit disagrees with the exponent.
        bits.extract(0, 63).below(!bits.extract(64, 15).is(0)).below(bits.extract(64, 16))
    }

    pub fn fresh(&self, ty: Ty) -> Symbolic<'c> {
        Value::from_fn(ty, |_| match (self.fresh_bits(ty), self.has_poison) {
            (bits, true) => Lane { bits, poison: self.circuit.input(1, Shape::Poison) },
            (bits, false) => Lane::defined(bits),
        })
    }

    /// Whether nothing writes the address space, which therefore holds no poison either.
    pub fn is_read_only(&self, place: Place<&Circuit>) -> bool {
        self.description.capabilities.read_only_spaces.contains(&place.access.space)
    }

    /// What `place` holds after the writes of one epoch among `events`.
    pub fn contents(
        &mut self,
        place: Place<&'c Circuit>,
        epoch: usize,
        events: &[Event<'c>],
    ) -> Symbolic<'c> {
        let mut fresh = self.fresh(place.ty);
        if self.is_read_only(place) {
            fresh.lanes.iter_mut().for_each(|lane| *lane = Lane::defined(lane.bits));
        }
        self.memory.contents(place, epoch, events, fresh)
    }

    /// The effect that the right side has to make next.
    fn expected(&self) -> Option<&Effect<'c>> {
        self.left.as_ref()?.effects().nth(self.trace.epoch).map(|(_, effect)| effect)
    }

    /// Records an effect, which on the right side ends an epoch only if it can stand for the one that is expected.
    fn perform(&mut self, effect: Effect<'c>) {
        let is_next = match (&effect, self.expected()) {
            (Effect::Fence(given), Some(Effect::Fence(wanted))) => given.includes(*wanted),
            (Effect::Call(_), Some(Effect::Call(_))) | (Effect::DebugTrap, Some(Effect::DebugTrap)) => true,
            (Effect::Opaque(given, _), Some(Effect::Opaque(wanted, _))) => given == wanted,
            _ => self.left.is_none(),
        };
        self.trace.record(if is_next { Action::Effect(effect) } else { Action::Extra(effect) });
    }

    /// The atomic access that is expected next, if one at `place` can be meant for it.
    fn expected_at(&self, place: Place<&'c Circuit>) -> Option<&Atomic<'c>> {
        let (Some(left), Some(Effect::Atomic(wanted))) = (&self.left, self.expected()) else { return None };
        let is_same_size =
            place.ty.bytes() == wanted.place.ty.bytes() && place.access.space == wanted.place.access.space;
        // One aligned access by one instruction is indivisible, but it may be meant for a plain one of the left side.
        let is_meant = place.address.raw == wanted.place.address.raw
            || left.events.iter().all(|event| event.plain().is_none());
        (is_same_size && (is_atomic(place) || self.is_machine && is_meant)).then_some(wanted)
    }

    /// What a read finds, if it is an effect.
    fn read_atomically(&self, place: Place<&'c Circuit>) -> Option<Symbolic<'c>> {
        if self.left.is_none() {
            return is_atomic(place).then(|| self.fresh(place.ty));
        }
        // An update can stand for a store, but only an update can stand for an update.
        let is_update = place.atomicity == Atomicity::Update;
        let wanted = self.expected_at(place).filter(|wanted| wanted.stored.is_some() == is_update)?;
        Some(wanted.found.as_ref().map_or_else(|| self.fresh(place.ty), |found| found.reinterpret(place.ty)))
    }
}

fn is_atomic(place: Place<&Circuit>) -> bool {
    place.atomicity != Atomicity::Plain || place.access.ordering != Ordering::Relaxed
}

/// The bits of one of a hook's Rust types, and whether it is signed.
fn rust_type(name: &str) -> (u32, bool) {
    (name[1..].parse().unwrap_or(1), name.starts_with('i'))
}

impl<'c> Machine<&'c Circuit> for SymbolicMachine<'c> {
    fn ambient(&mut self, what: Ambient, width: u32) -> Wire<'c> {
        if let Some(&(_, bits)) =
            self.ambient.iter().find(|(known, bits)| *known == what && bits.width == width)
        {
            return bits;
        }
        let bits = self.circuit.input(width, Shape::Integer);
        self.ambient.push((what, bits));
        bits
    }

    fn unknown(&mut self, width: u32) -> Wire<'c> {
        self.circuit.unknown(width)
    }

    fn opaque_value(&mut self, unknown: NodeUnknown<&'c Circuit>) -> Option<Symbolic<'c>> {
        let is_opaque = self.model == Model::Strict
            && unknown.ty.as_state().is_none()
            && opaque::has_opaque_values(self.description, unknown.node);
        if !is_opaque {
            return None;
        }
        self.opaque.get_or_insert(Op::Custom(unknown.node));
        let fresh = Value::from_fn(unknown.ty, |_| Lane::defined(self.fresh_bits(unknown.ty)));
        let circumstances = Circumstances::of(self.description, unknown.node, &self.trace);
        Some(self.opaque_values.apply(unknown, circumstances, self.left.is_none(), fresh))
    }

    fn enter(&mut self, op: Op, inputs: &[Symbolic<'c>]) {
        if self.model == Model::Strict && opaque::has_opaque_effect(self.description, op) {
            self.opaque.get_or_insert(op);
            self.perform(Effect::Opaque(op, inputs.to_vec()));
        }
    }

    fn read(&mut self, place: Place<&'c Circuit>) -> Symbolic<'c> {
        if let Some(found) = self.read_atomically(place) {
            let atomic = Atomic { place, found: Some(found.clone()), stored: None };
            self.trace.record(Action::Effect(Effect::Atomic(atomic)));
            return found;
        }
        let events = std::mem::take(&mut self.trace.events);
        let value = self.contents(place, self.trace.epoch, &events);
        self.trace.events = events;
        self.trace.record(Action::Read(place));
        value
    }

    fn write(&mut self, place: Place<&'c Circuit>, value: Symbolic<'c>) {
        let is_update = |place: Place<&Circuit>| place.atomicity == Atomicity::Update;
        if let Some(Event { action: Action::Effect(Effect::Atomic(last)), .. }) = self.trace.events.last_mut()
            && is_update(last.place)
            && last.stored.is_none()
        {
            return last.stored = Some(value);
        }
        let is_effect = match self.left {
            None => is_atomic(place),
            Some(_) => {
                !is_update(place) && self.expected_at(place).is_some_and(|wanted| wanted.found.is_none())
            }
        };
        self.trace.record(match is_effect {
            true => Action::Effect(Effect::Atomic(Atomic { place, found: None, stored: Some(value) })),
            false => Action::Write(Cell { place, value }),
        });
    }

    fn fence(&mut self, ordering: Ordering) {
        self.perform(Effect::Fence(ordering));
    }

    fn transfer(&mut self, op: Op, taken: Wire<'c>, target: Option<Wire<'c>>) {
        let target = target.map_or(self.circuit.bits(TARGET_BITS, 0), |target| target.resize(TARGET_BITS));
        match op {
            Op::Call => return self.perform(Effect::Call(target)),
            Op::DebugTrap => return self.perform(Effect::DebugTrap),
            Op::Trap if matches!(self.expected(), Some(Effect::DebugTrap)) => self.perform(Effect::DebugTrap),
            _ => {
                let kind = self.circuit.bits(8, op.generic_index().unwrap_or(0) as u128);
                let taken = taken & !self.trace.has_left;
                self.trace.exit = Some(match self.trace.exit {
                    Some(first) => Exit {
                        taken: first.taken | taken,
                        kind: first.taken.select(first.kind, kind),
                        target: first.taken.select(first.target, target),
                    },
                    None => Exit { taken, kind, target },
                });
            }
        }
        self.trace.has_left = self.trace.has_left | taken;
    }

    fn undefined_if(&mut self, condition: Wire<'c>) {
        // The scheduler may compute a value of the right side before a branch that the rule puts first.
        let is_reached = if self.left.is_some() { self.circuit.truth(true) } else { !self.trace.has_left };
        self.trace.undefined = self.trace.undefined | condition & is_reached;
    }

    fn immediate(&mut self, user: Op, imm: ImmId, value: Wire<'c>, accepted: Wire<'c>) {
        self.trace.immediates.push(Immediate { user, imm, value, accepted });
    }

    /// An analysis may say no to what is true, but says yes only to what is true or poison.
    fn query(
        &mut self,
        query: Query,
        value: &Symbolic<'c>,
        argument: Exact<&'c Circuit>,
    ) -> Exact<&'c Circuit> {
        let fact = |width| Exact::unsigned(value.lanes[0].bits.choice(FACTS + query as u8, width));
        let of_every_lane = |test: &dyn Fn(Wire<'c>) -> Wire<'c>| {
            let misses = self.circuit.input(1, Shape::Poison);
            Exact::unsigned(
                value.lanes.iter().fold(!misses, |all, lane| all & (lane.poison | test(lane.bits))),
            )
        };
        match query {
            Query::KnownZero => of_every_lane(&|bits| (bits & argument.wrapped(bits.width)).is(0)),
            Query::KnownOne => of_every_lane(&|bits| (!bits & argument.wrapped(bits.width)).is(0)),
            Query::SignBits => of_every_lane(&|bits| {
                let rest = Exact::apply(
                    Builtin::Sub,
                    &[Exact::constant(self.circuit, (bits.width + 1).into()), argument],
                );
                Exact::apply(
                    Builtin::Eq,
                    &[Exact::apply(Builtin::Sext, &[Exact::signed(bits), rest]), Exact::signed(bits)],
                )
                .holds()
            }),
            Query::TlsModel => fact(2),
            _ => fact(1),
        }
    }

    /// Any value of the hook's type, and the same one whenever it is asked the same thing.
    fn hook(&mut self, hook: HookId, arguments: &[Exact<&'c Circuit>]) -> Exact<&'c Circuit> {
        let (declared, circuit) = (&self.description[hook], self.circuit);
        let (width, is_signed) = rust_type(&declared.result);
        let given: Vec<_> = arguments.iter().map(|argument| argument.wrapped(128).raw).collect();
        let earlier = self.hooks.iter().find(|call| call.hook == hook && call.arguments == given);
        let answer = earlier.map(|call| circuit.wire(call.answer)).unwrap_or_else(|| {
            let answer = circuit.input(width, Shape::Integer);
            self.hooks.push(HookCall { hook, arguments: given, answer: answer.raw });
            answer
        });
        let answer = if is_signed { Exact::signed(answer) } else { Exact::unsigned(answer) };
        // It has no value for an argument that its parameter can't hold.
        let integers = declared.parameters.iter().zip(arguments).filter(|(ty, _)| *ty != "bool");
        integers.fold(answer, |answer, (ty, &argument)| {
            let (width, is_signed) = rust_type(ty);
            let test = if is_signed { Builtin::FitsSigned } else { Builtin::FitsUnsigned };
            answer.undefined_if(
                !Exact::apply(test, &[argument, Exact::constant(circuit, width.into())]).holds(),
            )
        })
    }
}
