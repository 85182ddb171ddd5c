//! States when what the right side does, besides giving results, isn't what the left does.

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::meaning::{Atomicity, Domain, Place, Unmodelled};
use dag_core::op::Op;
use dag_core::rule::Term;
use dag_core::ty::Ty;

use super::circuit::{Circuit, FALSE, Wire};
use super::claim::{Assumption, Fault, Model, ShownValue};
use super::memory::{contains, misaligned};
use super::refinement::Refinement;
use super::trace::{Action, Atomic, Effect, Event, Exit, Symbolic, Trace};

impl<'c> Refinement<'c> {
    /// The faults are listed so that a cause comes before what follows from it.
    pub(super) fn compare_traces(&mut self, left: &Trace<'c>, right: &Trace<'c>) -> Result<(), Unmodelled> {
        self.count_effects(left, right);
        self.compare_accesses(left, right);
        self.compare_spaces(left, right);
        for ((_, wanted), (position, given)) in left.effects().zip(right.effects()) {
            self.compare_effect(wanted, given, right, position)?;
        }
        self.compare_exits(left.exit, right.exit);
        self.faults.push((Fault::SkippedEffect, right.skips));
        for event in left.events.iter().filter(|event| event.is_plain_write()) {
            let Some(place) = event.plain() else { continue };
            let [expected, given] =
                [left, right].map(|side| self.evaluator.machine.contents(place, event.epoch, &side.events));
            self.compare_stored(place, &expected, &given)?;
        }
        Ok(())
    }

    /// The right side must make each effect of the left, once and in order. It may add only fences.
    fn count_effects(&mut self, left: &Trace<'c>, right: &Trace<'c>) {
        let missing = left.effects().nth(right.epoch).map(|(_, effect)| match effect {
            Effect::Atomic(atomic) => Fault::NotAtomic(atomic.place.access.ordering),
            Effect::Fence(ordering) => Fault::NoFence(*ordering),
            effect => Fault::MissingEffect(operation(effect)),
        });
        let extra = right.events.iter().filter_map(|event| match &event.action {
            Action::Extra(Effect::Fence(_)) => None,
            Action::Extra(effect) => Some(Fault::ExtraEffect(operation(effect))),
            _ => None,
        });
        let always = self.evaluator.domain.truth(true);
        self.faults.extend(missing.into_iter().chain(extra).map(|fault| (fault, always)));
    }

    /// Within an epoch, the right side may read what the left reads or writes, and write what it writes.
    fn compare_accesses(&mut self, left: &Trace<'c>, right: &Trace<'c>) {
        for event in &right.events {
            let Some(place) = event.place() else { continue };
            let (address, bytes, writes) = (place.address.raw, place.ty.bytes(), event.is_plain_write());
            if event.plain().is_some() {
                let permits = |theirs: &&Event| theirs.is_plain_write() || !writes;
                let (now, at_other_times): (Vec<_>, Vec<_>) =
                    left.events.iter().filter(permits).partition(|theirs| theirs.epoch == event.epoch);
                let outside =
                    self.is_outside(place, writes, now.into_iter().filter_map(Event::plain).collect());
                for atomic in left.events.iter().filter_map(Event::atomic) {
                    self.faults.push((
                        Fault::ExtraAccess { address, writes },
                        outside & contains(atomic.place, place),
                    ));
                }
                for theirs in at_other_times.into_iter().filter_map(Event::plain) {
                    self.faults
                        .push((Fault::MovedAccess { address, writes }, outside & contains(theirs, place)));
                }
                self.faults.push((Fault::NewBytes { address, bytes, writes }, outside));
            }
            let alignment = bytes.next_power_of_two();
            self.faults.push((Fault::Misaligned { address, alignment }, misaligned(place)));
        }
    }

    /// The memory of each address space is modelled apart, but two may well be views of the same bytes. Where that
    /// could matter, both sides must go through the spaces in the same order.
    fn compare_spaces(&mut self, left: &Trace<'c>, right: &Trace<'c>) {
        let machine = &self.evaluator.machine;
        let [wanted, given] = [left, right].map(|side| {
            let accesses = side.events.iter().filter_map(|event| {
                let place = event.plain().filter(|&place| !machine.is_read_only(place))?;
                Some((event.epoch, place.access.space, event.is_plain_write()))
            });
            let mut accesses = Vec::from_iter(accesses);
            accesses.dedup();
            accesses
        });
        let may_matter = |accesses: &[(usize, _, bool)]| {
            accesses.iter().enumerate().any(|(position, &(epoch, space, writes))| {
                writes && accesses[position..].iter().any(|later| later.0 == epoch && later.1 != space)
            })
        };
        if machine.model == Model::Strict && wanted != given && (may_matter(&wanted) || may_matter(&given)) {
            self.assumption = Some(Assumption::SeparateSpaces);
            self.faults.push((Fault::ReorderedSpaces, self.evaluator.domain.truth(true)));
        }
    }

    fn is_outside(
        &self,
        place: Place<&'c Circuit>,
        writes: bool,
        allowed: Vec<Place<&'c Circuit>>,
    ) -> Wire<'c> {
        let never = self.evaluator.domain.truth(false);
        let within = |part| allowed.iter().fold(never, |within, &whole| within | contains(whole, part));
        let mut outside = !within(place);
        if allowed.len() > 1 && outside.raw != FALSE {
            let byte = |offset: u32| Place {
                address: place.address + place.address.like(offset.into()),
                ty: Ty::I8,
                ..place
            };
            outside = (0..place.ty.bytes()).fold(never, |outside, offset| outside | !within(byte(offset)));
        }
        if !writes && self.is_harmless_to_widen_to(place) {
            outside = allowed.iter().fold(outside, |outside, &part| outside & !contains(place, part));
        }
        outside
    }

    /// An aligned word can't fault unless each of its bytes does, and where nothing writes there is no race.
    fn is_harmless_to_widen_to(&self, place: Place<&Circuit>) -> bool {
        self.evaluator.machine.is_read_only(place)
            && !place.access.unaligned
            && place.ty.bits() <= self.evaluator.description.pointer.bits()
    }

    /// `given` is of the same kind as `wanted`, and is at `position` among the events of `right`.
    fn compare_effect(
        &mut self,
        wanted: &Effect<'c>,
        given: &Effect<'c>,
        right: &Trace<'c>,
        position: usize,
    ) -> Result<(), Unmodelled> {
        match (wanted, given) {
            (Effect::Atomic(wanted), Effect::Atomic(given)) => {
                let is_ordered =
                    self.is_ordered(wanted, given.place.access.ordering, &right.events, position);
                let is_kept = given.place.address.equals(wanted.place.address)
                    & self.evaluator.domain.truth(is_ordered);
                self.faults.push((Fault::NotAtomic(wanted.place.access.ordering), !is_kept));
                if let (Some(expected), Some(given)) = (&wanted.stored, &given.stored) {
                    self.compare_stored(wanted.place, expected, given)?;
                }
            }
            (&Effect::Call(wanted), &Effect::Call(given)) => {
                let circuit = self.evaluator.domain;
                let kind = circuit.bits(8, Op::Call.generic_index().unwrap_or(0) as u128);
                let call = |target| Some(Exit { taken: circuit.truth(true), kind, target });
                self.compare_exits(call(wanted), call(given));
            }
            (Effect::Opaque(op, wanted), Effect::Opaque(_, given)) => {
                for (wanted, given) in wanted.iter().zip(given) {
                    let differs = self.differs(wanted, given)?;
                    self.faults.push((Fault::MissingEffect(*op), differs));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the access at `position`, which has the ordering `own`, is as ordered as `wanted`. Only the fences next
    /// to it count, since another would leave out the accesses in between.
    fn is_ordered(&mut self, wanted: &Atomic, own: Ordering, events: &[Event], position: usize) -> bool {
        let ordering = wanted.place.access.ordering;
        if own.includes(ordering) {
            return true;
        }
        let before = |least| {
            events[..position].iter().rev().map_while(Event::fence).any(|given| given.includes(least))
        };
        let after =
            |least| events[position + 1..].iter().map_while(Event::fence).any(|given| given.includes(least));
        let (reads, writes) = (wanted.found.is_some(), wanted.stored.is_some());
        let acquires = !(reads && ordering.acquires()) || own.acquires() || after(Ordering::Acquire);
        let releases = !(writes && ordering.releases()) || own.releases() || before(Ordering::Release);
        if !(acquires && releases) || ordering != Ordering::SeqCst {
            return acquires && releases;
        }
        if !(after(ordering) || !writes && before(ordering)) {
            return false;
        }
        // A `seq_cst` read must not pass an earlier `seq_cst` write. With no fence before the read, that is up to the
        // write, and one that is a single instruction need not hold back a weaker read.
        let is_strict = self.evaluator.machine.model == Model::Strict;
        if reads && !before(ordering) && is_strict && has_unfenced_write(self.evaluator.description) {
            self.assumption = Some(Assumption::FencedWrites);
            return false;
        }
        true
    }

    fn compare_stored(
        &mut self,
        place: Place<&'c Circuit>,
        expected: &Symbolic<'c>,
        given: &Symbolic<'c>,
    ) -> Result<(), Unmodelled> {
        let big_endian = self.evaluator.description.big_endian;
        let [expected, given] =
            [expected, given].map(|value| value.reinterpret(place.ty).in_memory_order(big_endian));
        let differs = self.differs(&expected, &given)?;
        let (left, right) = (ShownValue::of(&expected), ShownValue::of(&given));
        self.faults.push((Fault::Stored { address: place.address.raw, left, right }, differs));
        Ok(())
    }

    fn compare_exits(&mut self, left: Option<Exit<'c>>, right: Option<Exit<'c>>) {
        let Some(either) = left.or(right) else { return };
        let stays = Exit { taken: self.evaluator.domain.truth(false), ..either };
        let (left, right) = (left.unwrap_or(stays), right.unwrap_or(stays));
        let is_same = left.kind.equals(right.kind) & left.target.equals(right.target);
        let differs = !left.taken.equals(right.taken) | left.taken & !is_same;
        self.compared.extend([[left.taken.raw, right.taken.raw], [left.target.raw, right.target.raw]]);
        let [left, right] = [left, right].map(|exit| [exit.taken.raw, exit.kind.raw, exit.target.raw]);
        self.faults.push((Fault::Control { left, right }, differs));
    }
}

/// The operation by which to name an effect.
fn operation(effect: &Effect) -> Op {
    match effect {
        Effect::Atomic(Atomic { place, .. }) if place.atomicity == Atomicity::Update => Op::AtomicSwap,
        Effect::Atomic(Atomic { stored: None, .. }) => Op::AtomicLoad,
        Effect::Atomic(_) => Op::AtomicStore,
        Effect::Fence(_) => Op::Fence,
        Effect::Call(_) => Op::Call,
        Effect::DebugTrap => Op::DebugTrap,
        Effect::Opaque(op, _) => *op,
    }
}

/// Whether some instruction is a `seq_cst` store in itself.
fn has_unfenced_write(description: &Description) -> bool {
    let mut found = false;
    for inst in &description.insts {
        inst.sem.body.walk(&mut |term| {
            found |= matches!(term, Term::Node(node)
                if node.op == Op::AtomicStore && node.access.ordering == Ordering::SeqCst);
        });
    }
    found
}
