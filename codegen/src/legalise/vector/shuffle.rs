//! Rearranging lanes.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use smallvec::SmallVec;

use super::packed::Packed;
use crate::legalise::value::{Part, Parts, Val};
use crate::legalise::{Host, Legaliser};

/// For each lane of one register, where it comes from; `None` if that doesn't matter.
type Picks = SmallVec<[Option<u32>; 16]>;

/// The block and the lane that a lane comes from, if that matters.
type Wanted = Option<(Part, u32)>;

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
        let step = self.wide_for(register, lanes).map_or(width, Ty::lanes);
        let mut parts = Parts::new();
        for first in (0..lanes).step_by(step as usize) {
            let wanted = (first..lanes.min(first + step)).map(|lane| {
                let index = pick(lane)?;
                let (source, lane) = (&sources[(index / count) as usize], index % count);
                Some((source.parts[(lane / width) as usize], lane % width))
            });
            let wanted: SmallVec<[Wanted; 16]> = wanted.collect();
            if let Some(whole) = (step > width).then(|| self.collect_wide(&wanted)).flatten() {
                parts.extend(self.blocks_in(whole));
                continue;
            }
            for block in wanted.chunks(width as usize) {
                parts.push(self.collect_lanes(register, block)?);
            }
        }
        self.unpacked(Packed { ty: register, lanes, parts }, ty)
    }

    /// A wide register in one step, unless its blocks are better made one by one.
    fn collect_wide(&mut self, wanted: &[Wanted]) -> Option<Part> {
        let (low, high) = wanted.split_at(wanted.len() / 2);
        let is_used =
            |block: &[Wanted]| block.iter().flatten().any(|&(part, _)| self.constant_of(part).is_none());
        (low != high && is_used(low) && is_used(high)).then_some(())?;
        self.shuffle_both_blocks(low, high).or_else(|| self.permute_one_register(wanted))
    }

    /// Each block must come from at most two others, and both in the same way.
    fn shuffle_both_blocks(&mut self, low: &[Wanted], high: &[Wanted]) -> Option<Part> {
        let ([a, b], [c, d]) = (two_sources(low)?, two_sources(high)?);
        let count = low.len() as u32;
        let index = |wanted: Wanted, first: Part| {
            wanted.map(|(part, lane)| if part == first { lane } else { lane + count })
        };
        let merged = |first: Part| -> Option<Picks> {
            let both = low.iter().zip(high).map(|(&low, &high)| match (index(low, a), index(high, first)) {
                (Some(low), Some(high)) if low != high => None,
                (low, high) => Some(low.or(high)),
            });
            both.collect()
        };
        let (picks, c, d) = merged(c).map(|picks| (picks, c, d)).or_else(|| Some((merged(d)?, d, c)))?;
        let (first, second) = (self.graph.concat(a, c), self.graph.concat(b, d));
        self.shuffle_parts(first, second, |lane| picks[lane as usize])
    }

    fn permute_one_register(&mut self, wanted: &[Wanted]) -> Option<Part> {
        let [a, b] = two_sources(wanted)?;
        let [low, high] = if self.graph.op(a) == Op::HighBlock { [b, a] } else { [a, b] };
        let count = self.ty(a).lanes();
        let picks: Picks = wanted
            .iter()
            .map(|it| it.map(|(part, lane)| if part == low { lane } else { lane + count }))
            .collect();
        // Two blocks from one take two shuffles, which are quicker.
        let whole = (low != high).then(|| self.graph.concat(low, high))?;
        self.permute(whole, &picks)
    }

    /// Cuts a wide register into as many pieces as there are picks, and puts those in any order.
    pub(super) fn permute(&mut self, wide: Part, picks: &[Option<u32>]) -> Option<Part> {
        let (ty, mut picks) = (self.ty(wide), Picks::from_slice(picks));
        while let Some(pairs) = in_pairs(&picks).filter(|pairs| pairs.len() > 1) {
            picks = pairs;
        }
        let piece = ty.bits() / picks.len() as u32;
        let mut views = [64, 32, 16, 8]
            .into_iter()
            .filter(|&bits| bits <= piece)
            .filter_map(|bits| self.vector_of(Ty::int(bits)));
        let block = views.find(|block| self.supports(Op::Permute, block.doubled(), Ty::VOID))?;
        let step = piece / block.lane_bits();
        let index = |lane: u32| (picks[(lane / step) as usize].unwrap_or(0) * step + lane % step).into();
        let [low, high] =
            [0, block.lanes()].map(|first| self.constant_lanes(block, |lane| index(first + lane)));
        let operands = [self.reinterpret(wide, block.doubled())?, self.graph.concat(low, high)];
        let permuted = self.node(Op::Permute, block.doubled(), &operands);
        self.reinterpret(permuted, ty)
    }

    /// One register from lanes of any number of others.
    fn collect_lanes(&mut self, ty: Ty, wanted: &[Wanted]) -> Option<Part> {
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
        if sources.len() > 2
            && let Some(joined) = self.collect_by_halves(ty, wanted)
        {
            return Some(joined);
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

    /// Where the halves come from different registers, collects each in the first lanes of its own, and joins the two. With
    /// a steady stride, all the registers are then shuffled alike, and the joins move wide lanes, which is cheap.
    fn collect_by_halves(&mut self, ty: Ty, wanted: &[Wanted]) -> Option<Part> {
        let (low, high) = wanted.split_at(wanted.len() / 2);
        let is_in_high = |pick: &(Part, u32)| high.iter().flatten().any(|other| other.0 == pick.0);
        let are_apart = wanted.len().is_power_of_two() && !low.iter().flatten().any(is_in_high);
        (are_apart && low.len() as u32 * ty.lane_bits() >= 32).then_some(())?;
        let [a, b] =
            [low, high].map(|half| self.collect_by_halves(ty, half).or_else(|| self.collect_lanes(ty, half)));
        let count = low.len() as u32;
        self.shuffle_parts(a?, b?, |lane| {
            (lane < 2 * count).then_some(lane % count + lane / count * ty.lanes())
        })
    }

    /// A shuffle of two registers, made with the widest lanes that express it. `pick` is about one block.
    pub(super) fn shuffle_parts(
        &mut self,
        a: Part,
        b: Part,
        pick: impl Fn(u32) -> Option<u32>,
    ) -> Option<Part> {
        let (whole, ty) = (self.ty(a), self.ty(a).block());
        let sized = |block: Ty| if whole.is_wide() { block.doubled() } else { block };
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
            && self.supports(Op::Shuffle, sized(wider), Ty::VOID)
        {
            (picks, widest) = (pairs, wider);
        }
        let (free, widest) = (2 * widest.lanes(), sized(widest));
        self.supports(Op::Shuffle, widest, Ty::VOID).then_some(())?;
        let mask = self.constant_lanes(widest.as_int(), |lane| picks[lane as usize].unwrap_or(free).into());
        let operands = [self.reinterpret(a, widest)?, self.reinterpret(b, widest)?, mask];
        let shuffled = self.node(Op::Shuffle, widest, &operands);
        self.reinterpret(shuffled, whole)
    }
}

/// The blocks that the lanes come from, if those are two, or one twice.
fn two_sources(wanted: &[Wanted]) -> Option<[Part; 2]> {
    let mut parts = wanted.iter().flatten().map(|&(part, _)| part);
    let first = parts.next()?;
    let second = parts.find(|&part| part != first).unwrap_or(first);
    parts.all(|part| part == first || part == second).then_some([first, second])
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
