//! How lanes lie in vector registers.

use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader as ir;
use rustc_hash::FxHashMap;

use super::resize::Resize;
use crate::legalise::shape::Shape;
use crate::legalise::value::{Part, Parts, Val};
use crate::legalise::{Host, Legaliser};

/// `lanes` lanes in blocks of type `ty`. A vector of `i1` is a *mask*, with lanes of 0 or all ones.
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

pub(super) fn is_mask(ty: ir::Type) -> bool {
    ty.scalar() == ir::Type::BOOL
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn vector_shape(&self, ty: ir::Type) -> Shape {
        let lanes = self.lane_count(ty);
        match self.register_for(ty) {
            Some(block) => {
                let part = self.wide_for(block, lanes).unwrap_or(block);
                Shape { part, count: lanes.div_ceil(part.lanes()) }
            }
            None => {
                let Shape { part, count } = self.scalar_shape(ty.scalar());
                Shape { part, count: count * lanes }
            }
        }
    }

    /// The type of the blocks, if vectors of type `ty` are packed.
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

    /// The blocks of a packed vector; for a mask, with the lanes that it was made with.
    pub(super) fn packed(&mut self, value: &Val) -> Option<Packed> {
        let (ty, lanes) = (self.register_for(value.ty)?, self.lane_count(value.ty));
        let made = is_mask(value.ty).then(|| self.masks.0.get(&(value.parts.clone(), lanes))).flatten();
        let made = made.cloned();
        Some(made.unwrap_or_else(|| Packed { ty, lanes, parts: self.blocks_of(&value.parts) }))
    }

    /// The reverse of `packed`.
    pub(super) fn unpacked(&mut self, packed: Packed, ty: ir::Type) -> Option<Val> {
        let register = self.register_for(ty)?;
        if packed.ty == register {
            return Some(self.vector_of_blocks(ty, packed.parts));
        }
        let blocks = self.resize_lanes(packed.clone(), register, Resize::Mask)?.parts;
        let mask = self.vector_of_blocks(ty, blocks);
        self.masks.0.insert((mask.parts.clone(), packed.lanes), packed);
        Some(mask)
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

    /// A wide one has the same lanes in both blocks.
    pub(super) fn constant_lanes(&mut self, ty: Ty, lane: impl Fn(u32) -> u128) -> Part {
        let bits = ty.lane_bits();
        self.constant(
            ty,
            (0..ty.block().lanes()).fold(0, |all, i| all | (lane(i) & low_mask(bits)) << (i * bits)),
        )
    }
}
