//! The machine on which both sides of a rule run: one symbolic memory, and a trace of what each side does.

use dag_core::attrs::Ordering;
use dag_core::expr::{Builtin, Query};
use dag_core::id::{HookId, ImmId};
use dag_core::meaning::{Ambient, Domain, Exact, Lane, Machine, Place, Value};
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::circuit::{Circuit, Shape, Wire};

pub type Symbolic<'c> = Value<&'c Circuit>;

/// The first choice number that stands for a fact about a value.
const FACTS: u8 = 200;
const TARGET_BITS: u32 = 64;

#[derive(Clone)]
pub struct Cell<'c> {
    pub place: Place<&'c Circuit>,
    pub value: Symbolic<'c>,
}

pub enum Event<'c> {
    Read(Place<&'c Circuit>),
    Write(Cell<'c>),
    Fence(Ordering),
}

impl<'c> Event<'c> {
    pub fn place(&self) -> Option<Place<&'c Circuit>> {
        match self {
            Event::Read(place) | Event::Write(Cell { place, .. }) => Some(*place),
            Event::Fence(_) => None,
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self, Event::Write(_))
    }
}

/// The first transfer of control that happens.
#[derive(Clone, Copy)]
pub struct Exit<'c> {
    pub taken: Wire<'c>,
    /// The operation's position in `Op::GENERIC`.
    pub kind: Wire<'c>,
    pub target: Wire<'c>,
}

pub struct Immediate<'c> {
    pub user: Op,
    pub imm: ImmId,
    pub value: Wire<'c>,
    pub accepted: Wire<'c>,
}

/// What one side does besides giving results.
pub struct Trace<'c> {
    pub undefined: Wire<'c>,
    pub events: Vec<Event<'c>>,
    pub exit: Option<Exit<'c>>,
    pub immediates: Vec<Immediate<'c>>,
}

impl<'c> Trace<'c> {
    pub fn new(circuit: &'c Circuit) -> Self {
        Trace { undefined: circuit.truth(false), events: Vec::new(), exit: None, immediates: Vec::new() }
    }
}

pub struct SymbolicMachine<'c> {
    circuit: &'c Circuit,
    /// Registers and memory hold no poison.
    pub is_machine: bool,
    /// The address spaces that nothing writes, and so that hold no poison either.
    pub read_only: &'c [u8],
    /// What has been read of the memory that both sides start with.
    pub memory: Vec<Cell<'c>>,
    ambient: Vec<(Ambient, Wire<'c>)>,
    pub hook: Option<HookId>,
    pub trace: Trace<'c>,
}

impl<'c> SymbolicMachine<'c> {
    pub fn new(circuit: &'c Circuit, is_machine: bool, read_only: &'c [u8]) -> Self {
        SymbolicMachine {
            circuit,
            is_machine,
            read_only,
            memory: Vec::new(),
            ambient: Vec::new(),
            hook: None,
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
        Value::from_fn(ty, |_| {
            let bits = self.fresh_bits(ty);
            if self.is_machine {
                Lane::defined(bits)
            } else {
                Lane { bits, poison: self.circuit.input(1, Shape::Poison) }
            }
        })
    }

    /// What `place` holds after `events`.
    pub fn contents(&mut self, place: Place<&'c Circuit>, events: &[Event<'c>]) -> Symbolic<'c> {
        let holds_all = |cell: &&Cell<'c>| contains(cell.place, place).known() == Some(1);
        let mut fresh = self.fresh(place.ty);
        if self.read_only.contains(&place.access.space) {
            fresh.lanes.iter_mut().for_each(|lane| *lane = Lane::defined(lane.bits));
        }
        let initial = match self.memory.iter().find(holds_all) {
            Some(cell) => overlay(fresh, place, cell),
            None => {
                let value = self.memory.iter().fold(fresh, |value, cell| overlay(value, place, cell));
                self.memory.push(Cell { place, value: value.clone() });
                value
            }
        };
        let current = events.iter().fold(initial, |value, event| match event {
            Event::Write(cell) => overlay(value, place, cell),
            _ => value,
        });
        current.reinterpret(place.ty)
    }
}

/// Whether every byte of `inner` is one of `outer`.
pub fn contains<'c>(outer: Place<&'c Circuit>, inner: Place<&'c Circuit>) -> Wire<'c> {
    match outer.ty.bytes().checked_sub(inner.ty.bytes()) {
        Some(room) if outer.access.space == inner.access.space => {
            (inner.address - outer.address).is_below(room + 1)
        }
        _ => outer.address.domain.truth(false),
    }
}

/// `value`, which is at `place`, with the bytes that it shares with `cell` taken from there. It may come
/// back cut into bytes, so that the poison of one can be overwritten without a trace.
fn overlay<'c>(value: Symbolic<'c>, place: Place<&'c Circuit>, cell: &Cell<'c>) -> Symbolic<'c> {
    let offset = place.address - cell.place.address;
    if place.access.space != cell.place.access.space {
        return value;
    }
    if offset.known() == Some(0) && place.ty.bytes() <= cell.place.ty.bytes() {
        return cell.value.reinterpret(place.ty);
    }
    let bytes = |value: &Symbolic<'c>| value.reinterpret(Ty::I8.with_lanes(value.ty.bytes()));
    let (mut ours, theirs) = (bytes(&value), bytes(&cell.value));
    for (index, byte) in ours.lanes.iter_mut().enumerate() {
        let position = offset + offset.like(index as u128);
        let inside = position.is_below(cell.place.ty.bytes());
        let shared = match position.known() {
            Some(position) => *theirs.lanes.get(position as usize).unwrap_or(byte),
            None => theirs.whole().map(|all| (all >> (position.resize(all.width) << all.like(3))).resize(8)),
        };
        *byte = Lane::select(inside, shared, *byte);
    }
    ours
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

    fn read(&mut self, place: Place<&'c Circuit>) -> Symbolic<'c> {
        let mut events = std::mem::take(&mut self.trace.events);
        let value = self.contents(place, &events);
        events.push(Event::Read(place));
        self.trace.events = events;
        value
    }

    fn write(&mut self, place: Place<&'c Circuit>, value: Symbolic<'c>) {
        self.trace.events.push(Event::Write(Cell { place, value }));
    }

    fn fence(&mut self, ordering: Ordering) {
        self.trace.events.push(Event::Fence(ordering));
    }

    fn transfer(&mut self, op: Op, taken: Wire<'c>, target: Option<Wire<'c>>) {
        let kind = self.circuit.bits(8, op.generic_index().unwrap_or(0) as u128);
        let target = target.map_or(self.circuit.bits(TARGET_BITS, 0), |target| target.resize(TARGET_BITS));
        self.trace.exit = Some(match self.trace.exit {
            Some(first) => Exit {
                taken: first.taken | taken,
                kind: first.taken.select(first.kind, kind),
                target: first.taken.select(first.target, target),
            },
            None => Exit { taken, kind, target },
        });
    }

    fn undefined_if(&mut self, condition: Wire<'c>) {
        self.trace.undefined = self.trace.undefined | condition;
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

    fn hook(&mut self, hook: HookId, _: &[Exact<&'c Circuit>]) -> Exact<&'c Circuit> {
        self.hook = Some(hook);
        Exact::signed(self.circuit.input(128, Shape::Integer))
    }
}
