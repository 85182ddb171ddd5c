//! Follows a lane back through the shuffles that moved it.

use dag_core::op::Op;
use dag_core::ty::low_mask;

use crate::legalise::value::Part;
use crate::legalise::{Host, Legaliser};

/// Enough for a register that was packed by halves, with a bitcast on each side of each shuffle.
const MAX_STEPS: usize = 12;

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The earliest register of the same type that has this lane, and where it has it.
    pub(super) fn origin_of(&self, mut part: Part, index: u32) -> (Part, u32) {
        let (ty, mut origin) = (self.ty(part), (part, index));
        // A shuffle may have wider lanes, so this counts in bits.
        let mut start = index * ty.lane_bits();
        for _ in 0..MAX_STEPS {
            let (width, lanes) = (self.ty(part).lane_bits(), self.ty(part).lanes());
            match (self.graph.op(part), self.graph.operands(part.node())) {
                (Op::Bitcast, &[source]) if self.ty(source).is_vector() => part = source,
                (Op::Shuffle, &[a, b, picks])
                    if width.is_multiple_of(ty.lane_bits())
                        && let Some(picks) = self.constant_of(picks) =>
                {
                    let pick = (picks >> (start - start % width) & low_mask(width)) as u32;
                    let Some(&source) = [a, b].get((pick / lanes) as usize) else { break };
                    (part, start) = (source, pick % lanes * width + start % width);
                }
                _ => break,
            }
            if self.ty(part) == ty {
                origin = (part, start / ty.lane_bits());
            }
        }
        origin
    }

    /// Where to extract a lane from. The first lane of a register costs least, unless the scalar itself is at hand.
    pub(super) fn cheapest_copy(&self, part: Part, index: u32) -> (Part, u32) {
        let (origin, place) = self.origin_of(part, index);
        if index == 0 && place != 0 && self.scalar_in(origin, place).is_none() {
            (part, 0)
        } else {
            (origin, place)
        }
    }
}
