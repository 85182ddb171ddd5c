//! Values: bits and a poison bit for each lane.

use smallvec::{SmallVec, smallvec};

use super::{Bits, Domain, Primitive};
use crate::ty::Ty;

#[derive(Clone, Copy, Debug)]
pub struct Lane<D: Domain> {
    pub bits: Bits<D>,
    /// Where this bit is set, the lane is poison and `bits` is ignored.
    pub poison: Bits<D>,
}

impl<D: Domain> Lane<D> {
    #[inline]
    pub fn defined(bits: Bits<D>) -> Self {
        Lane { bits, poison: bits.domain.truth(false) }
    }

    #[inline]
    pub fn map(self, change: impl FnOnce(Bits<D>) -> Bits<D>) -> Self {
        Lane { bits: change(self.bits), poison: self.poison }
    }

    #[inline]
    pub fn poison_if(self, condition: Bits<D>) -> Self {
        Lane { bits: self.bits, poison: self.poison | condition }
    }

    /// `yes` where the one bit of `test` is set.
    pub fn select(test: Bits<D>, yes: Self, no: Self) -> Self {
        Lane { bits: test.select(yes.bits, no.bits), poison: test.select(yes.poison, no.poison) }
    }
}

/// A state has a lane for each field. A label or a condition has one lane, which numbers it.
#[derive(Clone, Debug)]
pub struct Value<D: Domain> {
    pub ty: Ty,
    pub lanes: SmallVec<[Lane<D>; 1]>,
}

impl<D: Domain> Value<D> {
    #[inline]
    pub fn scalar(ty: Ty, lane: Lane<D>) -> Self {
        Value { ty, lanes: smallvec![lane] }
    }

    pub fn from_fn(ty: Ty, lane: impl FnMut(u32) -> Lane<D>) -> Self {
        Value { ty, lanes: (0..ty.lanes()).map(lane).collect() }
    }

    /// Cuts `whole` into lanes, lane 0 lowest. For a wide vector it is one block, which is repeated.
    pub fn from_whole(ty: Ty, whole: Lane<D>) -> Self {
        if !ty.is_vector() {
            return Self::scalar(ty, whole);
        }
        let start = |index: u32| index * ty.lane_bits() % Ty::MAX_BITS;
        Self::from_fn(ty, |index| whole.map(|bits| bits.extract(start(index), ty.lane_bits())))
    }

    pub fn from_bits(ty: Ty, bits: Bits<D>) -> Self {
        Self::from_whole(ty, Lane::defined(bits))
    }

    pub fn constant(domain: D, ty: Ty, bits: u128) -> Self {
        Self::from_bits(ty, domain.bits(ty.block().bits(), bits))
    }

    /// All lanes as one, lane 0 lowest; poison if any of them is. A wide vector has to be taken by `blocks`.
    pub fn whole(&self) -> Lane<D> {
        join(&self.lanes)
    }

    /// The two blocks of a wide vector, or else the value itself.
    pub fn blocks(&self) -> impl Iterator<Item = Self> {
        let lanes = self.lanes.len() / if self.ty.is_wide() { 2 } else { 1 };
        self.lanes.chunks(lanes).map(|lanes| Value { ty: self.ty.block(), lanes: lanes.into() })
    }

    /// Any bits in place of poison, but the same ones each time.
    pub fn frozen(&self) -> Self {
        let freeze = |(index, &Lane { bits, poison }): (usize, &Lane<D>)| match poison.known() {
            Some(0) => Lane { bits, poison },
            _ => {
                let any = Bits::apply(Primitive::Choice(index as u8), bits.width, &[bits, poison]);
                Lane::defined(poison.select(any, bits))
            }
        };
        Value { ty: self.ty, lanes: self.lanes.iter().enumerate().map(freeze).collect() }
    }

    /// The value as it lies in memory, read as little-endian; and the reverse.
    pub fn in_memory_order(&self, big_endian: bool) -> Self {
        if !big_endian || !self.ty.lane_bits().is_multiple_of(8) {
            return self.clone();
        }
        Value { ty: self.ty, lanes: self.lanes.iter().map(|lane| lane.map(Bits::swap_bytes)).collect() }
    }

    /// The same bits in lanes of another type. Bits past the end are any value.
    pub fn reinterpret(&self, ty: Ty) -> Self {
        let (from, to) = (self.lanes[0].bits.width, ty.lane_bits());
        Self::from_fn(ty, |index| {
            let (first, end) = (index * to / from, ((index + 1) * to).div_ceil(from));
            if first as usize >= self.lanes.len() {
                return Lane::defined(self.lanes[0].bits.choice(index as u8, to));
            }
            let low = index * to - first * from;
            join(&self.lanes[first as usize..self.lanes.len().min(end as usize)])
                .map(|bits| bits.extract(low, bits.width - low).resize_any(to))
        })
    }
}

fn join<D: Domain>(lanes: &[Lane<D>]) -> Lane<D> {
    lanes[1..].iter().fold(lanes[0], |low, high| low.map(|bits| bits.below(high.bits)).poison_if(high.poison))
}
