//! What one side of a rule does besides giving results.
//!
//! Its effects are what the rest of the world can see happen, one by one: calls, atomic accesses and the like. Each
//! ends an epoch. Of the plain accesses within an epoch, only the bytes that they touch and leave can be seen.

use dag_core::attrs::Ordering;
use dag_core::id::ImmId;
use dag_core::meaning::{Domain, Place, Value};
use dag_core::op::Op;

use super::circuit::{Circuit, Wire};

pub type Symbolic<'c> = Value<&'c Circuit>;

#[derive(Clone)]
pub struct Cell<'c> {
    pub place: Place<&'c Circuit>,
    pub value: Symbolic<'c>,
}

#[derive(Clone)]
pub struct Atomic<'c> {
    pub place: Place<&'c Circuit>,
    /// What it reads. Another thread may just have written that, so it is unrelated to every other value.
    pub found: Option<Symbolic<'c>>,
    pub stored: Option<Symbolic<'c>>,
}

#[derive(Clone)]
pub enum Effect<'c> {
    Atomic(Atomic<'c>),
    Fence(Ordering),
    Call(Wire<'c>),
    DebugTrap,
    /// A `Node` or an instruction whose effect no `sem` describes, with its inputs.
    Opaque(Op, Vec<Symbolic<'c>>),
}

pub enum Action<'c> {
    Read(Place<&'c Circuit>),
    Write(Cell<'c>),
    /// On the right side, this stands for the effect that ends the same epoch of the left.
    Effect(Effect<'c>),
    /// An effect of the right side that isn't the next one of the left. It ends no epoch.
    Extra(Effect<'c>),
}

pub struct Event<'c> {
    pub epoch: usize,
    pub action: Action<'c>,
}

impl<'c> Event<'c> {
    /// The place of a plain access.
    pub fn plain(&self) -> Option<Place<&'c Circuit>> {
        match self.action {
            Action::Read(place) | Action::Write(Cell { place, .. }) => Some(place),
            _ => None,
        }
    }

    pub fn atomic(&self) -> Option<&Atomic<'c>> {
        if let Action::Effect(Effect::Atomic(atomic)) = &self.action { Some(atomic) } else { None }
    }

    pub fn place(&self) -> Option<Place<&'c Circuit>> {
        self.plain().or(self.atomic().map(|atomic| atomic.place))
    }

    pub fn is_plain_write(&self) -> bool {
        matches!(self.action, Action::Write(_))
    }

    pub fn fence(&self) -> Option<Ordering> {
        match self.action {
            Action::Effect(Effect::Fence(ordering)) | Action::Extra(Effect::Fence(ordering)) => {
                Some(ordering)
            }
            _ => None,
        }
    }
}

/// The first branch, return or trap that happens. Nothing after it does.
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

pub struct Trace<'c> {
    pub undefined: Wire<'c>,
    pub events: Vec<Event<'c>>,
    /// How many epochs have ended.
    pub epoch: usize,
    pub exit: Option<Exit<'c>>,
    /// Set where control has left, or a trap has stood for a `debug_trap`.
    pub has_left: Wire<'c>,
    /// Set where a conditional branch is taken before a write or an effect among the events.
    pub skips: Wire<'c>,
    pub immediates: Vec<Immediate<'c>>,
}

impl<'c> Trace<'c> {
    pub fn new(circuit: &'c Circuit) -> Self {
        let never = circuit.truth(false);
        Trace {
            undefined: never,
            events: Vec::new(),
            epoch: 0,
            exit: None,
            has_left: never,
            skips: never,
            immediates: Vec::new(),
        }
    }

    pub fn record(&mut self, action: Action<'c>) {
        if self.has_left.known() == Some(1) {
            return;
        }
        if matches!(action, Action::Write(_) | Action::Effect(_)) {
            self.skips = self.skips | self.has_left;
        }
        let epoch = self.epoch;
        self.epoch += usize::from(matches!(action, Action::Effect(_)));
        self.events.push(Event { epoch, action });
    }

    /// Its effects in order, each with its position among the events.
    pub fn effects(&self) -> impl Iterator<Item = (usize, &Effect<'c>)> {
        self.events.iter().enumerate().filter_map(|(position, event)| match &event.action {
            Action::Effect(effect) => Some((position, effect)),
            _ => None,
        })
    }
}
