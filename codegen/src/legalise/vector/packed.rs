//! How lanes lie in vector registers, and changing their width.

use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader as ir;
use rustc_hash::FxHashMap;

use crate::legalise::shape::Shape;
use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// `lanes` lanes in registers of type `ty`. A vector of `i1` is a *mask*, with lanes of 0 or all ones.
#[derive(Clone, Debug)]
pub(super) struct Packed {
    pub ty: Ty,
    pub lanes: u32,
    pub parts: Parts,
}

/// The type of a mask gives its lanes one width, but a comparison makes, and a select wants, the width of the
/// data. This remembers how each mask of the current block was made, so that it need not go there and back.
/// The key is the mask's parts and its length.
#[derive(Debug, Default)]
pub(crate) struct Masks(FxHashMap<(Parts, u32), Packed>);

impl Masks {
    pub fn forget(&mut self) {
        if !self.0.is_empty() {
            *self = Masks::default();
        }
    }
}

/// What happens to a lane that changes its width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resize {
    Unsigned,
    Signed,
    Mask,
    Float,
}

pub(super) fn is_mask(ty: ir::Type) -> bool {
    ty.scalar() == ir::Type::BOOL
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn vector_shape(&self, ty: ir::Type) -> Shape {
        let lanes = self.lane_count(ty);
        match self.register_for(ty) {
            Some(part) => Shape { part, count: lanes.div_ceil(part.lanes()) },
            None => {
                let Shape { part, count } = self.scalar_shape(ty.scalar());
                Shape { part, count: count * lanes }
            }
        }
    }

    /// The type of the registers, if vectors of type `ty` are packed.
    pub(crate) fn register_for(&self, ty: ir::Type) -> Option<Ty> {
        let lanes = self.lane_count(ty);
        if lanes == 1 {
            return None;
        }
        if is_mask(ty) {
            let candidates = || [8, 16, 32, 64].into_iter().filter_map(|bits| self.vector_of(Ty::int(bits)));
            return candidates().rfind(|part| part.lanes() >= lanes).or_else(|| candidates().next());
        }
        match self.bits(ty) {
            _ if ty.has_floats() => self.vector_of(self.float_type(ty.scalar())?),
            bits @ (8 | 16 | 32 | 64) => self.vector_of(Ty::int(bits)),
            _ => None,
        }
    }

    /// The full-size vector type with this lane, if it has registers that lanes can enter and leave. Lane 0 is
    /// always lowest in a graph, which agrees with memory only on a little-endian target.
    pub(crate) fn vector_of(&self, lane: Ty) -> Option<Ty> {
        let legal = self.description.legal.iter().map(|&(ty, _)| ty);
        let ty = legal.clone().find(|ty| ty.lane() == lane && ty.is_vector() && ty.bits() == Ty::MAX_BITS)?;
        let scalar = self.scalar_for(ty);
        let usable = !self.description.big_endian
            && scalar.bits() >= lane.bits()
            && self.supports(Op::InsertLane, ty, scalar)
            && self.supports(Op::ExtractLane, scalar, ty);
        usable.then_some(ty)
    }

    /// The type in which a lane of `ty` is held on its own.
    pub(super) fn scalar_for(&self, ty: Ty) -> Ty {
        if ty.is_float() { ty.lane() } else { self.int_shape(ty.lane_bits()).part }
    }

    /// The registers of a packed vector; for a mask, with the lanes that it was made with.
    pub(super) fn packed(&self, value: &Val) -> Option<Packed> {
        let (ty, lanes) = (self.register_for(value.ty)?, self.lane_count(value.ty));
        let made = is_mask(value.ty).then(|| self.masks.0.get(&(value.parts.clone(), lanes))).flatten();
        Some(made.cloned().unwrap_or_else(|| Packed { ty, lanes, parts: value.parts.clone() }))
    }

    /// The reverse of `packed`.
    pub(super) fn unpacked(&mut self, packed: Packed, ty: ir::Type) -> Option<Val> {
        let register = self.register_for(ty)?;
        if packed.ty == register {
            return Some(Val::new(ty, packed.parts, Upper::Any));
        }
        let parts = self.resize_lanes(packed.clone(), register, Resize::Mask)?.parts;
        self.masks.0.insert((parts.clone(), packed.lanes), packed);
        Some(Val::new(ty, parts, Upper::Any))
    }

    /// A mask, with lanes as wide as those of `like`.
    pub(super) fn mask_for(&mut self, mask: &Val, like: Ty) -> Option<Packed> {
        let packed = self.packed(mask)?;
        self.resize_lanes(packed, like.as_int(), Resize::Mask)
    }

    /// A node, if the target can do it. `from` is the operation's second type, or void.
    pub(super) fn vector_node(&mut self, op: Op, ty: Ty, from: Ty, operands: &[Part]) -> Option<Part> {
        self.supports(op, ty, from).then(|| self.node(op, ty, operands))
    }

    /// An operation whose operands and result have one type.
    pub(super) fn vector_math(&mut self, op: Op, operands: &[Part]) -> Option<Part> {
        self.vector_node(op, self.ty(operands[0]), Ty::VOID, operands)
    }

    pub(super) fn reinterpret(&mut self, part: Part, to: Ty) -> Option<Part> {
        match self.ty(part) {
            from if from == to => Some(part),
            from => self.vector_node(Op::Bitcast, to, from, &[part]),
        }
    }

    pub(super) fn constant_lanes(&mut self, ty: Ty, lane: impl Fn(u32) -> u128) -> Part {
        let bits = ty.lane_bits();
        self.constant(ty, (0..ty.lanes()).fold(0, |all, i| all | (lane(i) & low_mask(bits)) << (i * bits)))
    }

    /// Applies `make` to each register.
    pub(super) fn map_parts(
        &mut self,
        source: &Packed,
        ty: Ty,
        mut make: impl FnMut(&mut Self, usize, Part) -> Option<Part>,
    ) -> Option<Packed> {
        let parts = source.parts.iter().enumerate().map(|(index, &part)| make(self, index, part));
        Some(Packed { ty, lanes: source.lanes, parts: parts.collect::<Option<_>>()? })
    }

    /// Doubles or halves the width of the lanes until they are those of `to`.
    pub(super) fn resize_lanes(&mut self, mut packed: Packed, to: Ty, how: Resize) -> Option<Packed> {
        let lane = if how == Resize::Float { Ty::float } else { Ty::int };
        while packed.ty.lane_bits() < to.lane_bits() {
            let wider = self.vector_of(lane(packed.ty.lane_bits() * 2))?;
            let halves = 0..packed.lanes.div_ceil(wider.lanes()) as usize;
            let parts = halves.map(|half| self.widen_half(packed.parts[half / 2], half % 2 == 1, wider, how));
            packed = Packed { ty: wider, parts: parts.collect::<Option<_>>()?, ..packed };
        }
        while packed.ty.lane_bits() > to.lane_bits() {
            let narrower = self.vector_of(lane(packed.ty.lane_bits() / 2))?;
            let op = match how {
                Resize::Float => Op::FpNarrow,
                Resize::Mask if self.supports(Op::NarrowSat, narrower, packed.ty) => Op::NarrowSat,
                _ => Op::Narrow,
            };
            let pairs = packed.parts.chunks(2).map(|pair| [pair[0], pair[pair.len() - 1]]);
            let parts = pairs.map(|pair| self.vector_node(op, narrower, packed.ty, &pair));
            packed = Packed { ty: narrower, parts: parts.collect::<Option<_>>()?, ..packed };
        }
        Some(packed)
    }

    fn widen_half(&mut self, mut part: Part, high: bool, wider: Ty, how: Resize) -> Option<Part> {
        let ty = self.ty(part);
        let first = if high { wider.lanes() } else { 0 };
        let op = match (how, high) {
            (Resize::Unsigned, false) => Op::ZextLow,
            (Resize::Unsigned, true) => Op::ZextHigh,
            (Resize::Signed, false) => Op::SextLow,
            (Resize::Signed, true) => Op::SextHigh,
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
