//! The memory that both sides of a rule find in each epoch. A call or another thread may change all of it in between.

use dag_core::meaning::{Domain, Lane, Place};
use dag_core::ty::Ty;

use super::circuit::{Circuit, Wire};
use super::trace::{Action, Cell, Event, Symbolic};

#[derive(Default)]
pub struct Memory<'c> {
    /// What has been read so far of the contents at the start of each epoch.
    pub cells: Vec<(usize, Cell<'c>)>,
}

impl<'c> Memory<'c> {
    /// What `place` holds after the writes of one epoch among `events`. Bytes not seen before come from `fresh`.
    pub fn contents(
        &mut self,
        place: Place<&'c Circuit>,
        epoch: usize,
        events: &[Event<'c>],
        fresh: Symbolic<'c>,
    ) -> Symbolic<'c> {
        let seen = || self.cells.iter().filter(|(when, _)| *when == epoch).map(|(_, cell)| cell);
        let initial = match seen().find(|cell| contains(cell.place, place).known() == Some(1)) {
            Some(cell) => overlay(fresh, place, cell),
            None => {
                let value = seen().fold(fresh, |value, cell| overlay(value, place, cell));
                self.cells.push((epoch, Cell { place, value: value.clone() }));
                value
            }
        };
        let current = events.iter().fold(initial, |value, event| match &event.action {
            Action::Write(cell) if event.epoch == epoch => overlay(value, place, cell),
            _ => value,
        });
        current.reinterpret(place.ty)
    }
}

pub fn misaligned(place: Place<&Circuit>) -> Wire<'_> {
    let low_bits = place.ty.bytes().next_power_of_two().trailing_zeros();
    if place.access.unaligned || low_bits == 0 {
        return place.address.domain.truth(false);
    }
    !place.address.extract(0, low_bits).is(0)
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
            None if theirs.ty.is_wide() => (0..)
                .zip(&theirs.lanes)
                .fold(*byte, |other, (at, &lane)| Lane::select(position.is(at), lane, other)),
            None => theirs.whole().map(|all| (all >> (position.resize(all.width) << all.like(3))).resize(8)),
        };
        *byte = Lane::select(inside, shared, *byte);
    }
    ours
}
