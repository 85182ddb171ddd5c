//! Rearranging lanes.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use smallvec::SmallVec;

use super::packed::Packed;
use crate::legalise::value::{Part, Val};
use crate::legalise::{Host, Legaliser};

/// For each lane of one register, where it comes from; `None` if that doesn't matter.
type Picks = SmallVec<[Option<u32>; 16]>;

/// Each register that lanes come from costs a shuffle. With more than this, moving the lanes one by one is cheaper.
const MOST_SHUFFLED_SOURCES: usize = 4;

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// Each lane of the result is the one that `pick` names among all the lanes of `sources`, which have one type.
    pub(crate) fn shuffle(
        &mut self,
        sources: &[Val],
        ty: ir::Type,
        pick: impl Fn(u32) -> Option<u32>,
    ) -> Val {
        if let Some(result) = self.shuffle_packed(sources, ty, &pick) {
            return result;
        }
        let count = self.lane_count(sources[0].ty);
        self.vector_by(ty, |builder, lane| match pick(lane) {
            Some(index) => builder.lane(&sources[(index / count) as usize], index % count),
            None => builder.zero(ty.scalar()),
        })
    }

    fn shuffle_packed(
        &mut self,
        sources: &[Val],
        ty: ir::Type,
        pick: impl Fn(u32) -> Option<u32>,
    ) -> Option<Val> {
        let Packed { ty: register, lanes: count, .. } = self.packed(&sources[0])?;
        let sources = sources.iter().map(|source| match super::packed::is_mask(ty) {
            true => self.mask_for(source, register),
            false => self.packed(source),
        });
        let sources: SmallVec<[Packed; 2]> = sources.collect::<Option<_>>()?;
        let (lanes, width) = (self.lane_count(ty), register.lanes());
        let parts = (0..lanes.div_ceil(width)).map(|part| {
            let wanted = (part * width..lanes.min((part + 1) * width)).map(|lane| {
                let index = pick(lane)?;
                let (source, lane) = (&sources[(index / count) as usize], index % count);
                Some((source.parts[(lane / width) as usize], lane % width))
            });
            self.collect_lanes(register, &wanted.collect::<SmallVec<[_; 16]>>())
        });
        let parts = parts.collect::<Option<_>>()?;
        self.unpacked(Packed { ty: register, lanes, parts }, ty)
    }

    /// One register from lanes of any number of others.
    fn collect_lanes(&mut self, ty: Ty, wanted: &[Option<(Part, u32)>]) -> Option<Part> {
        let Some(&(first, lane)) = wanted.iter().flatten().next() else { return Some(self.constant(ty, 0)) };
        let (origin, place) = self.origin_of(first, lane);
        if wanted.iter().flatten().all(|&other| other == (first, lane))
            && let Some(scalar) = self.scalar_in(origin, place)
        {
            return Some(self.splat_part(ty, scalar));
        }
        let is_in_place = |(index, pick): (u32, &Option<(Part, u32)>)| {
            pick.is_none_or(|(part, lane)| self.origin_of(part, lane) == (origin, index))
        };
        // A lane that picks nothing may stay like the others of a constant.
        let is_uniform =
            self.graph.as_uniform(origin).is_some() && wanted.iter().flatten().all(|pick| pick.0 == origin);
        if is_uniform || (0..).zip(wanted).all(is_in_place) {
            return Some(origin);
        }
        let mut sources: SmallVec<[Part; 16]> = wanted.iter().flatten().map(|pick| pick.0).collect();
        sources.sort_unstable_by_key(|source| (source.node(), source.result()));
        sources.dedup();
        if sources.len() > MOST_SHUFFLED_SOURCES {
            let picks = wanted.iter().map(|pick| pick.unwrap_or((first, lane)));
            let scalars: SmallVec<[Part; 16]> =
                picks.map(|(part, lane)| self.extract_lane(part, lane)).collect();
            return Some(self.pack(ty, &scalars));
        }
        let from =
            |source: Part, index: u32| wanted.get(index as usize).copied()?.filter(|pick| pick.0 == source);
        let mut picks: Picks = (0..ty.lanes()).map(|index| Some(from(first, index)?.1)).collect();
        let mut result = first;
        for (position, &pick) in wanted.iter().enumerate() {
            let Some((next, _)) = pick.filter(|_| picks[position].is_none()) else { continue };
            let both = |index: u32| picks[index as usize].or_else(|| Some(from(next, index)?.1 + ty.lanes()));
            result = self.shuffle_parts(result, next, both)?;
            picks = (0..ty.lanes()).map(|index| both(index).map(|_| index)).collect();
        }
        self.shuffle_parts(result, result, |index| picks[index as usize])
    }

    /// A shuffle of two registers, made with the widest lanes that express it.
    pub(super) fn shuffle_parts(
        &mut self,
        a: Part,
        b: Part,
        pick: impl Fn(u32) -> Option<u32>,
    ) -> Option<Part> {
        let ty = self.ty(a);
        let sources = if a == b { ty.lanes() } else { 2 * ty.lanes() };
        let mut picks: Picks = (0..ty.lanes()).map(|lane| Some(pick(lane)? % sources)).collect();
        // A lane that picks nothing is poison, so it may hold whatever the operand has there.
        let all = |holds: &dyn Fn(u32, u32) -> bool| {
            (0..).zip(&picks).all(|(lane, pick)| pick.is_none_or(|index| holds(lane, index)))
        };
        let is_splat = self.graph.op(a) == Op::Splat;
        if all(&|lane, index| index == lane) || is_splat && all(&|_, index| index < ty.lanes()) {
            return Some(a);
        }
        if all(&|lane, index| index == lane + ty.lanes()) {
            return Some(b);
        }
        let mut widest = ty;
        while let Some(pairs) = in_pairs(&picks)
            && let Some(wider) = self.vector_of(Ty::int(widest.lane_bits() * 2))
            && self.supports(Op::Shuffle, wider, Ty::VOID)
        {
            (picks, widest) = (pairs, wider);
        }
        let free = 2 * widest.lanes();
        self.supports(Op::Shuffle, widest, Ty::VOID).then_some(())?;
        let mask = self.constant_lanes(widest.as_int(), |lane| picks[lane as usize].unwrap_or(free).into());
        let operands = [self.reinterpret(a, widest)?, self.reinterpret(b, widest)?, mask];
        let shuffled = self.node(Op::Shuffle, widest, &operands);
        self.reinterpret(shuffled, ty)
    }
}

/// The same picks, if they keep neighbours together, as picks of lanes twice as wide.
fn in_pairs(picks: &[Option<u32>]) -> Option<Picks> {
    let pairs = picks.chunks(2).map(|pair| match *pair {
        [None, None] => Some(None),
        [Some(low), high] if low % 2 == 0 && high.is_none_or(|high| high == low + 1) => Some(Some(low / 2)),
        [None, Some(high)] if high % 2 == 1 => Some(Some(high / 2)),
        _ => None,
    });
    pairs.collect()
}
