//! Loading and storing vectors. Lanes lie in memory without gaps, and padding never gets there.

use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use smallvec::SmallVec;

use crate::legalise::memory::Address;
use crate::legalise::shape::Shape;
use crate::legalise::value::{Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// The offsets below this fit in the loads and stores of most processors.
const SHORT_REACH: u32 = 2048;

/// One access: a register of this type, or this lane of it, and where it lies.
type Piece = (Ty, Option<u32>, Address);

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn load_vector(&mut self, ty: ir::Type, address: Address) -> Val {
        let bits = self.bits(ty);
        if !bits.is_multiple_of(8) {
            let whole = self.load(self.integer_like(ty), address);
            return self.vector_bitcast(&whole, ty);
        }
        let Some(register) = self.register_for(ty) else {
            return self.vector_by(ty, |builder, lane| {
                let place = builder.lane_address(address, lane * (bits / 8));
                builder.load(ty.scalar(), place)
            });
        };
        let Shape { part: wide, count } = self.vector_shape(ty);
        if wide.is_wide() && self.can_access(Op::Load, wide, address) {
            let load = |index: u32| {
                self.load_part(wide, wide, Upper::Any, address.at((index * wide.bytes()).into()))
            };
            return Val::new(ty, (0..count).map(load).collect(), Upper::Any);
        }
        self.load_blocks(ty, register, address)
    }

    /// A vector of wide registers, with a load for each block.
    pub(crate) fn load_blocks_of_wide(&mut self, ty: ir::Type, address: Address) -> Option<Val> {
        let register = self.register_for(ty).filter(|_| self.bits(ty).is_multiple_of(8))?;
        self.vector_shape(ty).part.is_wide().then(|| self.load_blocks(ty, register, address))
    }

    fn load_blocks(&mut self, ty: ir::Type, register: Ty, address: Address) -> Val {
        let mut parts = Parts::new();
        for index in 0..self.lane_count(ty).div_ceil(register.lanes()) {
            let mut part = self.constant(register, 0);
            for (view, lane, at) in self.register_accesses(Op::Load, ty, register, index, address) {
                part = match lane {
                    None => self.load_part(view, view, Upper::Any, at),
                    Some(lane) => {
                        let scalar = self.load(lane_type(view), at).part();
                        let rest = self.reinterpret(part, view).unwrap_or(part);
                        self.insert_lane(rest, scalar, lane)
                    }
                };
            }
            parts.push(self.reinterpret(part, register).unwrap_or(part));
        }
        self.vector_of_blocks(ty, parts)
    }

    pub(crate) fn store_vector(&mut self, vector: &Val, address: Address) {
        let (ty, bits) = (vector.ty, self.bits(vector.ty));
        if !bits.is_multiple_of(8) {
            let whole = self.lanes_as_integer(vector, self.integer_like(ty));
            return self.store(&whole, address);
        }
        let Some(register) = self.register_for(ty) else {
            for (index, lane) in (0u32..).zip(self.lanes(vector)) {
                let place = self.lane_address(address, index * (bits / 8));
                self.store(&lane, place);
            }
            return;
        };
        let wide = self.ty(vector.parts[0]);
        if wide.is_wide() && self.can_access(Op::Store, wide, address) {
            for (offset, &part) in (0..).step_by(wide.bytes() as usize).zip(&vector.parts) {
                self.store_part(part, wide, address.at(offset));
            }
            return;
        }
        for (index, part) in (0..).zip(self.blocks_of(&vector.parts)) {
            for (view, lane, at) in self.register_accesses(Op::Store, ty, register, index, address) {
                let Some(lane) = lane else {
                    self.store_part(part, view, at);
                    continue;
                };
                let viewed = self.reinterpret(part, view).unwrap_or(part);
                let scalar = self.extract_lane(viewed, lane);
                self.store(&Val::single(lane_type(view), scalar, Upper::Any), at);
            }
        }
    }

    /// The lanes of a long vector share a new base every so often, so that each is a short offset away.
    fn lane_address(&mut self, vector: Address, bytes: u32) -> Address {
        let lane = vector.at(bytes.into());
        if bytes < SHORT_REACH {
            return lane;
        }
        let base = self.pointer_to(vector.at((bytes - bytes % SHORT_REACH).into()));
        // A `freeze` needs no code, and keeps the two offsets from being added up again.
        Address { base: self.graph.unary(Op::Freeze, base), offset: (bytes % SHORT_REACH).into(), ..lane }
    }

    /// Whether the target has a `Load` or a `Store` of a whole vector register for such an address.
    pub(crate) fn can_access(&self, op: Op, ty: Ty, address: Address) -> bool {
        self.target.supports(Key::new(op, ty).with_access(self.memory(ty, address).access), self.mode)
    }

    /// The fewest accesses that cover the lanes of register `index`.
    fn register_accesses(
        &self,
        op: Op,
        ty: ir::Type,
        register: Ty,
        index: u32,
        address: Address,
    ) -> SmallVec<[Piece; 4]> {
        let start = address.at((index * register.bytes()).into());
        let size =
            (self.lane_count(ty) - index * register.lanes()).min(register.lanes()) * register.lane().bytes();
        if size == register.bytes() && self.can_access(op, register, start) {
            return SmallVec::from_slice(&[(register, None, start)]);
        }
        let (mut pieces, mut done) = (SmallVec::new(), 0);
        while done < size {
            let views = [8, 4, 2]
                .into_iter()
                .filter(|&bytes| bytes <= size - done && bytes >= register.lane().bytes());
            let view = views
                .filter_map(|bytes| self.vector_of(Ty::int(bytes * 8)))
                .find(|&view| {
                    self.supports(Op::Bitcast, view, register) && self.supports(Op::Bitcast, register, view)
                })
                .filter(|view| view.lane_bits() > register.lane_bits() || done == 0)
                .unwrap_or(register);
            pieces.push((view, Some(done / view.lane().bytes()), start.at(done.into())));
            done += view.lane().bytes();
        }
        pieces
    }
}

fn lane_type(ty: Ty) -> ir::Type {
    let floats = [ir::FloatKind::Half, ir::FloatKind::Float, ir::FloatKind::Double];
    let kind = floats.into_iter().find(|kind| ty.is_float() && kind.bits() == ty.lane_bits());
    kind.map_or(ir::Type::int(ty.lane_bits()), ir::Type::float)
}
