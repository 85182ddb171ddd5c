//! Changing the width of lanes.

use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::packed::Packed;
use crate::legalise::value::{Part, Parts};
use crate::legalise::{Host, Legaliser};

/// What happens to a lane that changes its width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resize {
    Unsigned,
    Signed,
    /// It gets narrower, and is poison unless it fits. A signed one saturates, if the target can do that.
    InRange {
        signed: bool,
    },
    Mask,
    Float,
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// Doubles or halves the width of the lanes until they are those of `to`.
    pub(super) fn resize_lanes(&mut self, mut packed: Packed, to: Ty, how: Resize) -> Option<Packed> {
        let lane = if how == Resize::Float { Ty::float } else { Ty::int };
        while packed.ty.lane_bits() < to.lane_bits() {
            let wider = self.vector_of(lane(packed.ty.lane_bits() * 2))?;
            packed = Packed { ty: wider, parts: self.widen(&packed, wider, how)?, ..packed };
        }
        while packed.ty.lane_bits() > to.lane_bits() {
            let narrower = self.vector_of(lane(packed.ty.lane_bits() / 2))?;
            // An unsigned number has room for a sign until the last step.
            let how = if matches!(how, Resize::InRange { .. }) && narrower != to {
                Resize::InRange { signed: true }
            } else {
                how
            };
            packed = Packed { ty: narrower, parts: self.narrow(&packed, narrower, how)?, ..packed };
        }
        Some(packed)
    }

    fn widen(&mut self, packed: &Packed, wider: Ty, how: Resize) -> Option<Parts> {
        let op = match how {
            Resize::Unsigned | Resize::InRange { .. } => Op::Zext,
            Resize::Signed | Resize::Mask => Op::Sext,
            Resize::Float => Op::FpExt,
        };
        self.blocks_to_wide(op, packed, wider).or_else(|| {
            let halves = 0..packed.lanes.div_ceil(wider.lanes()) as usize;
            halves.map(|half| self.widen_half(packed.parts[half / 2], half % 2 == 1, wider, how)).collect()
        })
    }

    /// A conversion of each block into a wide register, whose blocks are of type `to`.
    pub(super) fn blocks_to_wide(&mut self, op: Op, packed: &Packed, to: Ty) -> Option<Parts> {
        let wide = self.wide_for(to, packed.lanes).filter(|&wide| self.supports(op, wide, packed.ty))?;
        let registers: Parts = packed.parts.iter().map(|&block| self.node(op, wide, &[block])).collect();
        Some(self.blocks_of(&registers))
    }

    /// A conversion of each wide register into a block of type `to`.
    pub(super) fn wide_to_blocks(&mut self, op: Op, packed: &Packed, to: Ty) -> Option<Parts> {
        self.wide_for(packed.ty, packed.lanes).filter(|&wide| self.supports(op, to, wide))?;
        let blocks = packed.parts.chunks(2).map(|pair| {
            let whole = self.graph.concat(pair[0], pair[1]);
            self.node(op, to, &[whole])
        });
        Some(blocks.collect())
    }

    fn narrow(&mut self, packed: &Packed, narrower: Ty, how: Resize) -> Option<Parts> {
        let op = match how {
            Resize::Float if let Some(blocks) = self.wide_to_blocks(Op::FpTrunc, packed, narrower) => {
                return Some(blocks);
            }
            Resize::Float => Op::FpNarrow,
            Resize::Mask | Resize::InRange { signed: true }
                if self.supports(Op::NarrowSat, narrower, packed.ty) =>
            {
                Op::NarrowSat
            }
            _ => Op::Narrow,
        };
        self.narrow_wide(op, packed, narrower).or_else(|| {
            let pairs = packed.parts.chunks(2).map(|pair| [pair[0], pair[pair.len() - 1]]);
            pairs.map(|pair| self.vector_node(op, narrower, packed.ty, &pair)).collect()
        })
    }

    /// Narrowing stays within blocks, which leaves the middle two quarters of each register exchanged.
    fn narrow_wide(&mut self, op: Op, packed: &Packed, narrower: Ty) -> Option<Parts> {
        let (from, to) = (self.wide_for(packed.ty, packed.lanes)?, self.wide_for(narrower, packed.lanes)?);
        let mut blocks = Parts::new();
        for four in packed.parts.chunks(4) {
            let sources = [self.graph.concat(four[0], four[1]), self.graph.concat(four[2], four[3])];
            let mixed = self.vector_node(op, to, from, &sources)?;
            let sorted = self.permute(mixed, &[0, 2, 1, 3].map(Some))?;
            blocks.extend(self.blocks_in(sorted));
        }
        Some(blocks)
    }

    fn widen_half(&mut self, mut part: Part, high: bool, wider: Ty, how: Resize) -> Option<Part> {
        let ty = self.ty(part);
        let first = if high { wider.lanes() } else { 0 };
        let op = match (how, high) {
            (Resize::Unsigned | Resize::InRange { .. }, false) => Op::ZextLow,
            (Resize::Unsigned | Resize::InRange { .. }, true) => Op::ZextHigh,
            (Resize::Signed, false) => Op::SextLow,
            (Resize::Signed, true) => Op::SextHigh,
            (Resize::Mask, false) if self.target.covers(Key::pair(Op::SextLow, wider, ty), self.mode) => {
                Op::SextLow
            }
            (Resize::Mask, _) => {
                let twice = self.shuffle_parts(part, part, |i| Some(first + i / 2))?;
                return self.reinterpret(twice, wider);
            }
            (Resize::Float, _) => {
                part = self.shuffle_parts(part, part, |i| (i < wider.lanes()).then_some(first + i))?;
                Op::FpExtLow
            }
        };
        self.vector_node(op, wider, ty, &[part])
    }
}
