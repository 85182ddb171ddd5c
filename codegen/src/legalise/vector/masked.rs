//! Memory accesses of only some lanes. There are no branches: unless the target has such accesses, an inactive
//! lane goes to a spare stack slot.

use dag_core::graph::Role;
use dag_core::id::CustomId;
use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;

use crate::legalise::memory::Address;
use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// Where the lanes of a masked access lie.
#[derive(Clone, Debug)]
pub(crate) enum Places {
    /// This many bytes apart.
    Strided(Part, Part),
    /// The active ones follow each other.
    Compressed(Part),
    /// At the addresses in a vector.
    Scattered(Val),
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn masked_load(&mut self, places: &Places, align: u64, mask: &Val, otherwise: &Val) -> Val {
        if let Some((node, accesses)) = self.register_masks(places, mask, otherwise.ty, true) {
            let loads = accesses
                .iter()
                .map(|it| self.graph.custom_as(Role::Reads, self.description, node, it).value());
            let loads: Parts = loads.collect();
            if let Some(loaded) = self.vector_in(otherwise.ty, &loads) {
                let is_zero = otherwise.parts.iter().all(|&part| self.constant_of(part) == Some(0));
                return if is_zero { loaded } else { self.choose_lanes(mask, &loaded, otherwise) };
            }
        }
        let (ty, addresses) = (otherwise.ty, self.lane_addresses(places, align, mask, otherwise.ty));
        self.vector_by(ty, |builder, lane| {
            let otherwise = builder.lane(otherwise, lane);
            let Some(&Some((active, address))) = addresses.get(lane as usize) else { return otherwise };
            let loaded = builder.load(ty.scalar(), address);
            builder.select(active, &loaded, &otherwise)
        })
    }

    pub(crate) fn masked_store(&mut self, places: &Places, align: u64, mask: &Val, vector: &Val) {
        if let Some((node, accesses)) = self.register_masks(places, mask, vector.ty, false)
            && let Some(values) = self.registers_of(vector, self.ty(accesses[0][1]))
        {
            for (&[address, mask], value) in accesses.iter().zip(values) {
                self.graph.custom(self.description, node, &[address, mask, value]);
            }
            return;
        }
        for (lane, place) in (0..).zip(self.lane_addresses(places, align, mask, vector.ty)) {
            if let Some((_, address)) = place {
                let value = self.lane(vector, lane);
                self.store(&value, address);
            }
        }
    }

    /// The target's node for a masked load or store of whole registers, and the address and the mask of each register.
    fn register_masks(
        &mut self,
        places: &Places,
        mask: &Val,
        ty: ir::Type,
        loads: bool,
    ) -> Option<(CustomId, Vec<[Part; 2]>)> {
        let (&Places::Strided(start, stride), register) = (places, self.shape(ty).part.as_int()) else {
            return None;
        };
        let is_adjacent = self.constant_of(stride) == Some(register.lane().bytes().into());
        (is_adjacent && register.is_vector() && self.width_of(ty).is_multiple_of(register.bits().into()))
            .then_some(())?;
        let node = self.target.digest.masked_accesses.iter().copied().find(|&id| {
            let node = &self.description[id];
            node.results.is_empty() != loads
                && node.masked_type(self.pointer) == Some(register)
                && self.target.supports(Key::new(Op::Custom(id), Ty::VOID), self.mode)
        })?;
        let masks = self.mask_for(mask, register.block())?;
        let masks = self.vector_of_blocks(ty.with_scalar(ir::Type::int(register.lane_bits())), masks.parts);
        let offsets = (0..).step_by(register.bytes() as usize);
        Some((
            node,
            offsets.zip(masks.parts).map(|(offset, mask)| [self.offset_by(start, offset), mask]).collect(),
        ))
    }

    /// The active lanes of `vector`, moved down, and then the remaining lanes of `otherwise`.
    pub(crate) fn compress(&mut self, vector: &Val, mask: &Val, otherwise: &Val) -> Val {
        let size = u64::from(self.bits(vector.ty).div_ceil(8));
        let slot = self.temporary(size * u64::from(self.lane_count(vector.ty)), 1);
        self.store_vector(otherwise, slot);
        let start = self.pointer_to(slot);
        self.masked_store(&Places::Compressed(start), 1, mask, vector);
        self.load_vector(vector.ty, slot)
    }

    /// For each lane that may be active: whether it is, and an address that is safe to access either way.
    fn lane_addresses(
        &mut self,
        places: &Places,
        align: u64,
        mask: &Val,
        ty: ir::Type,
    ) -> Vec<Option<(Part, Address)>> {
        if !self.bits(ty).is_multiple_of(8) {
            self.unsupported("a masked access to lanes that are not whole bytes");
            return Vec::new();
        }
        let size = u64::from(self.bits(ty) / 8);
        let align = align.min(1 << size.trailing_zeros());
        let spare = self.temporary(size, align);
        let spare = self.pointer_to(spare);
        let mut offset = self.constant(self.pointer, 0);
        let lanes = (0..self.lane_count(ty)).map(|lane| {
            let active = self.lane(mask, lane);
            let active = self.as_condition(&active);
            let (start, step) = match *places {
                Places::Strided(start, stride) => (start, stride),
                Places::Compressed(start) => {
                    let count = self.resize(active, self.pointer, Upper::Zero);
                    (start, self.op_imm(Op::Mul, count, size.into()))
                }
                Places::Scattered(ref pointers) => (self.lane(pointers, lane).part(), offset),
            };
            let own = self.op(Op::Add, start, offset);
            offset = self.op(Op::Add, offset, step);
            let address = Address::new(self.choose(active, own, spare), align);
            (self.constant_of(active) != Some(0)).then_some((active, address))
        });
        lanes.collect()
    }
}
